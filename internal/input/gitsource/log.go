package gitsource

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	timeout    = 15 * time.Second
	logCommits = 2000
	logBytes   = 1 << 20
	lineBytes  = 8 << 10
)

var errNoRepository = errors.New("this folder is not in a git repository, or git is not installed")

// A repository is the one that holds the workspace.
type repository struct {
	git.Runner
	nested bool // the workspace is a folder inside it
}

func open(ctx context.Context, dir string) (repository, error) {
	runner, err := git.In(ctx, dir)
	if errors.Is(err, exec.ErrNotFound) {
		return repository{}, errNoRepository
	} else if err != nil {
		return repository{}, err
	}
	out, _, err := runner.Output(ctx, lineBytes, "rev-parse", "--is-inside-work-tree", "--show-prefix")
	prefix, inside := strings.CutPrefix(out, "true\n")
	if ctx.Err() != nil {
		return repository{}, ctx.Err()
	} else if err != nil || !inside {
		return repository{}, errNoRepository
	}
	return repository{runner, strings.TrimSpace(prefix) != ""}, nil
}

// find returns the full hash of a commit, or "" if there is none.
func (r repository) find(ctx context.Context, revision string) string {
	out, _, _ := r.Output(ctx, lineBytes, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	return strings.TrimSpace(out)
}

type commit struct {
	hash, subject string
	words         []string
	time          time.Time
}

// commits lists up to count commits from tip back. In a folder of the
// repository, they are those that touch it.
func (r repository) commits(ctx context.Context, tip string, count int) ([]commit, error) {
	args := []string{"log", "-z", "--no-follow", "--no-color", "--encoding=UTF-8", "--format=%H %at %s", "-n", strconv.Itoa(count), tip, "--"}
	if r.nested {
		args = append(args, ".")
	}
	out, _, err := r.Output(ctx, logBytes, args...)
	return parseLog(out), err
}

func parseLog(out string) (commits []commit) {
	for _, record := range records(out) {
		hash, rest, _ := strings.Cut(record, " ")
		stamp, subject, _ := strings.Cut(rest, " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64) // git leaves a broken date empty
		if len(hash) >= shortHash && isHash(hash) {
			subject = termtext.Line(subject)
			commits = append(commits, commit{hash, subject, wordsOf(subject), time.Unix(seconds, 0)})
		}
	}
	return commits
}

// records splits output that ends each record with a zero, and drops one that was cut.
func records(out string) []string {
	all := strings.Split(out, "\x00")
	return all[:len(all)-1]
}

// findOlder looks for a commit that is beyond the cached log, or on another branch.
func findOlder(ctx context.Context, dir, hash string) (commits []commit) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if repo, err := open(ctx, dir); err == nil {
		commits, _ = repo.commits(ctx, hash, 1) // it need not be a hash at all
	}
	return commits
}

type history struct {
	inRepository bool
	commits      []commit
}

func readHistory(ctx context.Context, dir string) (history, error) {
	repo, err := open(ctx, dir)
	if errors.Is(err, errNoRepository) {
		return history{}, nil
	} else if err != nil {
		return history{}, err
	}
	head := repo.find(ctx, "HEAD")
	if head == "" {
		return history{inRepository: true}, ctx.Err()
	}
	commits, err := repo.commits(ctx, head, logCommits)
	return history{true, commits}, err
}

// A logCache shares one read of the log. The read outlives the query that started it, as each keystroke cancels the
// previous query.
type logCache struct {
	mu     sync.Mutex
	latest *logRead
}

type logRead struct {
	done chan struct{}
	// The rest is set before done closes.
	history history
	err     error
	at      time.Time
}

func (r *logRead) olderThan(age time.Duration) bool {
	return channel.Closed(r.done) && time.Since(r.at) > age
}

func (c *logCache) get(ctx context.Context, dir string, age time.Duration) (history, error) {
	c.mu.Lock()
	r := c.latest
	if r == nil || r.olderThan(age) {
		r = &logRead{done: make(chan struct{})}
		c.latest = r
		crash.Go(func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
			defer cancel()
			r.history, r.err = readHistory(ctx, dir)
			r.at = time.Now()
			close(r.done)
		})
	}
	c.mu.Unlock()
	select {
	case <-r.done:
		return r.history, r.err
	case <-ctx.Done():
		return history{}, ctx.Err()
	}
}
