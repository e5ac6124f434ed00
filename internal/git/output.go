package git

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/copane/copane/internal/proc"
)

// A Runner runs commands that only read, in one folder. The drivers that it
// turns off are those configured when it was made, so keep it for one job.
type Runner struct {
	dir     string
	options []string
}

// In returns a Runner for dir.
func In(ctx context.Context, dir string) (Runner, error) {
	drivers, err := withoutDrivers(ctx, dir)
	r := Runner{dir, []string{"--no-pager", "--no-optional-locks", "--no-literal-pathspecs"}}
	for _, setting := range slices.Concat(harmless, drivers, []string{"log.showSignature=false", "core.quotePath=false"}) {
		r.options = append(r.options, "-c", setting)
	}
	return r, err
}

// Output returns at most limit bytes of a command's output. If there is more,
// git is ended and cut is set.
func (r Runner) Output(ctx context.Context, limit int, args ...string) (out string, cut bool, err error) {
	var complaints strings.Builder
	cmd := proc.Command(ctx, "git", slices.Concat(r.options, args)...)
	cmd.Dir, cmd.Stderr = r.dir, &complaints
	cmd.Env = append(slices.DeleteFunc(cmd.Env, redirects), offline...)
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", false, err
	}
	data, _ := io.ReadAll(io.LimitReader(pipe, int64(limit)+1)) // Wait reports a failure
	if cut = len(data) > limit; cut {
		_ = cmd.Process.Kill() // it may have ended already
	}
	if err := cmd.Wait(); err != nil && !cut {
		if ctx.Err() != nil {
			return "", false, ctx.Err()
		}
		reason, _, _ := strings.Cut(complaints.String(), "\n")
		return "", false, fmt.Errorf("git %s: %s (%w)", args[0], reason, err)
	}
	return string(data[:min(len(data), limit)]), cut, nil
}

func redirects(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(redirections, name)
}
