// Package git asks git about a folder without letting that folder start a
// process. A repository's config can name programs in many ways, and plain
// "git status" runs several of them.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/copane/copane/internal/proc"
)

// harmless overrides the settings that name a program. An empty fsmonitor is
// off in every version of git; older ones would run a program called "false".
var harmless = []string{
	"core.fsmonitor=",
	"core.hooksPath=" + os.DevNull,
	"diff.external=",
	"submodule.recurse=false",
	"status.submoduleSummary=false",
}

// A partial clone fetches missing objects, through a transport that it chooses.
var offline = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_TERMINAL_PROMPT=0"}

// These are set when copane is started by a hook. They would point git at
// another repository, or have it list another config than the one it obeys.
var redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_EXTERNAL_DIFF"}

// run returns the output of a command that reads no file of the work tree,
// unless settings holds those from withoutDrivers.
func run(ctx context.Context, dir string, settings []string, args ...string) (string, error) {
	line := []string{"--no-pager", "--no-optional-locks"}
	for _, setting := range slices.Concat(harmless, settings) {
		line = append(line, "-c", setting)
	}
	cmd := proc.Command(ctx, "git", append(line, args...)...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirections, name)
	}), offline...)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(string(exit.Stderr), "\n")
		err = fmt.Errorf("git %s: %s (%w)", args[0], reason, err)
	}
	return string(out), err
}

// withoutDrivers returns the settings that turn off each filter and diff
// driver. Git has no switch for all of them, so they are listed first.
func withoutDrivers(ctx context.Context, dir string) ([]string, error) {
	names, err := run(ctx, dir, nil, "config", "--null", "--name-only", "--list")
	if err != nil {
		return nil, err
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
