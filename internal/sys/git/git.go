// Package git asks git about a folder without letting that folder start a
// process. A repository's config can name programs in many ways, and plain
// "git status" runs several of them.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/proc"
)

// safeSettings overrides the settings that name a program. An empty fsmonitor is
// off in every version of git; older ones would run a program called "false".
var safeSettings = []string{
	"core.fsmonitor=",
	"core.hooksPath=" + os.DevNull,
	"diff.external=",
	"log.showSignature=false",
	"submodule.recurse=false",
	"status.submoduleSummary=false",
}

// A partial clone fetches missing objects, through a transport that it chooses.
var offline = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0"}

// These are set when copane is started by a hook. They would point git at
// another repository, or have it list another config than the one it obeys.
var redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_EXTERNAL_DIFF"}

// configBytes bounds the names of a repository's settings.
const configBytes = 4 << 20

// A Runner runs commands that only read, in one folder. The drivers that it
// turns off are those configured when it was made, so keep it for one job.
type Runner struct {
	dir string
	// Without drivers, a command must read no file of the work tree.
	drivers []string
}

// In returns a Runner for dir.
func In(ctx context.Context, dir string) (Runner, error) {
	drivers, err := withoutDrivers(ctx, dir)
	return Runner{dir, drivers}, err
}

// Output returns at most limit bytes of a command's output. If there is more,
// git is ended and cut is set.
func (r Runner) Output(ctx context.Context, limit int, args ...string) (out string, cut bool, err error) {
	line := []string{"--no-pager", "--no-optional-locks", "--no-literal-pathspecs"}
	for _, setting := range slices.Concat(safeSettings, r.drivers, []string{"core.quotePath=false"}) {
		line = append(line, "-c", setting)
	}
	var stderr strings.Builder
	cmd := proc.Command(ctx, "git", append(line, args...)...)
	cmd.Dir, cmd.Stderr = r.dir, &stderr
	cmd.Env = append(slices.DeleteFunc(cmd.Env, redirects), offline...)
	data, err := proc.Output(cmd, int64(limit))
	switch {
	case err == nil:
		return string(data[:min(len(data), limit)]), len(data) > limit, nil
	case cmd.Process == nil:
		return "", false, err
	case ctx.Err() != nil:
		return "", false, ctx.Err()
	}
	reason, _, _ := strings.Cut(stderr.String(), "\n")
	return "", false, fmt.Errorf("git %s: %s (%w)", args[0], reason, err)
}

func redirects(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(redirections, name)
}

// withoutDrivers returns the settings that turn off each filter and diff
// driver. Git has no switch for all of them, so they are listed first.
func withoutDrivers(ctx context.Context, dir string) ([]string, error) {
	names, cut, err := Runner{dir: dir}.Output(ctx, configBytes, "config", "--null", "--name-only", "--list")
	if err != nil {
		return nil, err
	}
	if cut {
		return nil, errors.New("git is not run here, as it has too many settings to check")
	}
	var settings []string
	for name := range strings.SplitSeq(names, "\x00") {
		section, _, _ := strings.Cut(name, ".")
		switch section + name[max(strings.LastIndexByte(name, '.'), 0):] {
		case "filter.clean", "filter.smudge", "filter.process", "filter.required", "diff.textconv", "diff.command":
			if strings.Contains(name, "=") {
				return nil, fmt.Errorf("git is not run here, as the setting %q cannot be turned off", name)
			}
			settings = append(settings, name+"=")
		}
	}
	return settings, nil
}
