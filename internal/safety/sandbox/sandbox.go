// Package sandbox confines commands to the paths and domains that a
// [config.Sandbox] lists, and checks the file tools against the same paths.
// If it cannot enforce a rule, it fails. docs/sandbox.md has the rules.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/config"
)

const probeTimeout = 30 * time.Second

// A Host is where sandboxes are made.
type Host struct {
	// Dir is the workspace, with its links resolved.
	Dir string
	// Private holds copane's own folders, which no sandbox sees.
	Private []string
	// Denied reports whether the user's rules keep a path from the agent. It may be nil.
	Denied func(abs string) bool

	cwd string // of a branch that has its own, as it was written
}

// A Sandbox confines commands to a set of paths and domains. Nil means no sandbox.
type Sandbox struct {
	host     Host
	home     string
	dir      string         // where commands start, and listed paths too
	spec     config.Sandbox // narrowed by the outer sandbox; its paths are in reach and sockets
	reach    reach
	gitDirs  []string // those in reach by way of a linked worktree
	sockets  []string
	provider provider
	program  string
	scratch  scratch
	proxy    *proxy
	// guards is what the latest survey found must not be written.
	guards atomic.Pointer[[]string]

	mu      sync.Mutex
	running map[*exec.Cmd]func()
	retired bool
}

// open makes a sandbox that reaches no further than outer, and tries a command in it.
func open(host Host, spec config.Sandbox, outer *Sandbox) (_ *Sandbox, err error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("there is none for Windows; run copane in WSL 2")
	}
	s := &Sandbox{host: host, spec: spec, running: map[*exec.Cmd]func(){}}
	if s.home, err = os.UserHomeDir(); err != nil {
		return nil, errors.New("the home folder is unknown, so its credentials cannot be hidden; set HOME")
	}
	s.home = resolved(s.home)
	if err := s.choose(outer); err != nil {
		return nil, err
	}
	if err := s.resolve(); err != nil {
		return nil, err
	}
	if outer != nil {
		s.narrow(outer)
	}
	if s.reach.at(s.dir) == hidden {
		return nil, fmt.Errorf("its working folder %s is outside the sandbox that is in force", s.dir)
	}
	if err := s.provider.check(s); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.scratch, err = newScratch(s.home, s.reach); err != nil {
		return nil, fmt.Errorf("cannot make its temporary folder: %w; set TMPDIR to a folder that you can write", err)
	}
	if len(s.spec.Network) > 0 && s.provider.bridged {
		if s.proxy, err = listen(s.scratch.socket(), s.spec.Network); err != nil {
			return nil, fmt.Errorf("cannot start its proxy: %w; set TMPDIR to a short path", err)
		}
	}
	return s, s.probe()
}

func (s *Sandbox) choose(outer *Sandbox) (err error) {
	if outer != nil && outer.spec.Provider != "" {
		held := outer.spec
		if cmp.Or(s.spec.Provider, held.Provider) != held.Provider || cmp.Or(s.spec.Image, held.Image) != held.Image {
			return fmt.Errorf("it asks for %s, inside a sandbox that is set to %s; "+
				"take provider and image out of one of them",
				strings.TrimSpace(string(s.spec.Provider)+" "+s.spec.Image), strings.TrimSpace(string(held.Provider)+" "+held.Image))
		}
		s.spec.Provider, s.spec.Image = held.Provider, held.Image
	}
	s.provider = providerOf(s.spec.Provider)
	if s.program, err = exec.LookPath(s.provider.program); err != nil {
		return fmt.Errorf("%s is not on PATH; %s", s.provider.program, s.provider.install)
	}
	return nil
}

func (s *Sandbox) narrow(outer *Sandbox) {
	s.reach = s.reach.within(outer.reach)
	s.gitDirs = append(s.gitDirs, outer.gitDirs...)
	s.sockets = common(s.sockets, outer.sockets, contains)
	s.spec.Network = common(s.spec.Network, outer.spec.Network, covers)
	s.spec.WebSearch = s.spec.WebSearch && outer.spec.WebSearch
	s.spec.AllowLocalBinding = s.spec.AllowLocalBinding && outer.spec.AllowLocalBinding
	s.spec.AutoApprove = s.spec.AutoApprove && outer.spec.AutoApprove
}

// common returns the items of either list that the other one covers.
func common(a, b []string, covers func(wide, narrow string) bool) (both []string) {
	for _, item := range slices.Concat(a, b) {
		wide := func(other string) bool { return covers(other, item) }
		if slices.ContainsFunc(a, wide) && slices.ContainsFunc(b, wide) && !slices.Contains(both, item) {
			both = append(both, item)
		}
	}
	return both
}

func (s *Sandbox) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	cmd, done, err := s.Shell(ctx, "true")
	if err != nil {
		return err
	}
	defer done()
	if output, err := cmd.CombinedOutput(); err != nil {
		said := cmp.Or(strings.TrimSpace(string(output[:min(len(output), 600)])), err.Error())
		return fmt.Errorf("%s cannot run a command here: %s\n%s", s.provider.name, said, s.provider.remedy)
	}
	return nil
}

// Dir is the folder in which its commands start, or "" with no sandbox.
func (s *Sandbox) Dir() string {
	if s == nil {
		return ""
	}
	return s.dir
}

// Fetches reports whether an agent may use fetch_url.
func (s *Sandbox) Fetches() bool { return s == nil || s.spec.WebSearch }

// AutoApproves reports whether its commands run without asking.
func (s *Sandbox) AutoApproves() bool { return s != nil && s.spec.AutoApprove }

// Check says why a file tool may not read or write a resolved path, if it may not.
func (s *Sandbox) Check(abs string, write bool) error {
	if s == nil {
		return nil
	}
	// Case is ignored, as some file systems ignore it.
	lower := strings.ToLower(abs)
	overlaps := func(guard string) bool {
		guard = strings.ToLower(guard)
		return contains(guard, lower) || contains(lower, guard)
	}
	switch level := s.reach.at(abs); {
	case level == hidden:
		return errors.New("is outside the sandbox")
	case !write:
		return nil
	case level == readable || s.reach.narrowsBelow(abs):
		return errors.New("is read-only in the sandbox")
	case slices.Contains(strings.Split(lower, string(filepath.Separator)), ".git") ||
		slices.ContainsFunc(*s.guards.Load(), overlaps):
		return errors.New("is read-only in the sandbox, as a change there could run commands outside it")
	}
	return nil
}
