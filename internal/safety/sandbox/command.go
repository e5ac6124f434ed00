package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/proc"
)

// Only these variables pass into a sandbox, as any other may hold a credential.
const plainVariables = `TERM COLORTERM NO_COLOR LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES TZ USER LOGNAME CI
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GOFLAGS GOTOOLCHAIN CGO_ENABLED`

// A provider is a program that confines commands.
type provider struct {
	name    config.SandboxProvider
	program string
	// install and remedy are the next step when it is missing, and when it fails.
	install, remedy string
	// image says that it brings its own toolchain, and bridged that it uses our proxy.
	image, bridged bool
	// own lists the folders that it needs to read from inside.
	own func(program string) []string
	// check refuses what it cannot enforce.
	check func(*Sandbox) error
	// wrap fills in the arguments and environment that run a launch.
	wrap func(*launch) error
}

func providerOf(name config.SandboxProvider) provider {
	switch {
	case name == config.Docker:
		return docker()
	case name == config.SRT, name == "" && runtime.GOOS != "linux":
		return srt()
	}
	return bubblewrap()
}

// A launch is a command that is being prepared for a sandbox.
type launch struct {
	*survey
	argv, env []string
	cmd       *exec.Cmd
	cleanups  []func()
}

// Shell is Command for a shell line.
func (s *Sandbox) Shell(ctx context.Context, line string, env ...string) (cmd *exec.Cmd, done func(), err error) {
	cmd = proc.Shell(ctx, line)
	switch {
	case s == nil:
		cmd.Env = append(cmd.Env, env...)
		return cmd, func() {}, nil
	case s.provider.image:
		cmd.Args[0] = "bash"
	}
	return s.Command(ctx, cmd.Args, env...)
}

// Command is [proc.Command] inside the sandbox, if there is one, with more
// variables. done must be called once the command has ended.
func (s *Sandbox) Command(ctx context.Context, argv []string, env ...string) (cmd *exec.Cmd, done func(), err error) {
	if s == nil {
		cmd = proc.Command(ctx, argv[0], argv[1:]...)
		cmd.Env = append(cmd.Env, env...)
		return cmd, func() {}, nil
	}
	v, err := s.survey()
	if err != nil {
		return nil, nil, err
	}
	l := &launch{survey: v, argv: argv, env: append(s.environment(), env...), cmd: proc.Command(ctx, s.program)}
	l.cmd.Dir = s.dir
	done = sync.OnceFunc(func() {
		for _, cleanup := range l.cleanups {
			cleanup()
		}
		s.leave(l.cmd)
	})
	if err = l.prepare(); err == nil {
		err = s.enter(l.cmd, done)
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return l.cmd, done, nil
}

func (l *launch) prepare() error {
	l.layout[l.scratch.home()], l.layout[l.scratch.temp()] = writable, writable
	if l.proxy != nil {
		self, err := os.Executable()
		if err != nil {
			return fmt.Errorf("cannot find copane itself, which leads to the proxy: %w", err)
		}
		self = resolved(self)
		l.layout.grant(self, readable)
		l.layout[l.scratch.socket()] = readable
		l.argv = append([]string{self, bridgeArgument, l.scratch.socket()}, l.argv...)
	}
	return l.provider.wrap(l)
}

// holdPlaceholders puts a placeholder at each guarded path that is missing.
func (l *launch) holdPlaceholders(more ...string) error {
	for _, path := range slices.Concat(l.guarded, more) {
		file, err := holdPlaceholder(path, slices.Contains(l.includes, path))
		if err != nil {
			return fmt.Errorf("cannot keep %s read-only: %w", path, err)
		} else if file != nil {
			l.cleanups = append(l.cleanups, func() { releasePlaceholder(file) })
		}
	}
	return nil
}

// mounts lists the paths of the layout that need a mount, outermost first.
func (l *launch) mounts() []string {
	l.layout.pin()
	return slices.DeleteFunc(l.layout.paths(), func(path string) bool {
		_, err := os.Lstat(path) // after any other error the mount is tried, and the command fails with it
		return l.layout[path] != writable && l.layout[path] == l.layout.above(path) || errors.Is(err, fs.ErrNotExist)
	})
}

func (s *Sandbox) environment() []string {
	names := strings.Fields(plainVariables)
	env := []string{"HOME=" + s.scratch.home(), "TMPDIR=" + s.scratch.temp()}
	if !s.provider.image {
		names = append(names, strings.Fields(toolVariables)...)
		dirs := searchPath()
		for i, dir := range dirs {
			dirs[i] = resolved(dir)
		}
		env = append(env, "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
	}
	if len(s.spec.Network) > 0 {
		direct := "localhost,127.0.0.1,::1"
		if slices.Contains(s.spec.Network, "localhost") { // the host's, by way of the proxy
			direct = "127.0.0.1,::1"
		}
		env = append(env, "NO_PROXY="+direct, "no_proxy="+direct)
	}
	for _, entry := range proc.Environ() {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(names, name) {
			env = append(env, entry)
		}
	}
	return env
}

func (s *Sandbox) enter(cmd *exec.Cmd, done func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.retired {
		return errors.New("the sandbox has been closed")
	}
	s.running[cmd] = done
	return nil
}

func (s *Sandbox) leave(cmd *exec.Cmd) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.running[cmd]; ok {
		delete(s.running, cmd)
		s.removeIfIdle()
	}
}

// retire takes no more commands, and clears up when the last one is done.
func (s *Sandbox) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.retired {
		s.retired = true
		s.removeIfIdle()
	}
}

func (s *Sandbox) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.running) == 0
}

func (s *Sandbox) removeIfIdle() {
	if !s.retired || len(s.running) > 0 {
		return
	}
	if s.proxy != nil {
		s.proxy.close()
	}
	s.scratch.remove()
}

// close cleans up. Call it after its commands have ended.
func (s *Sandbox) close() {
	s.retire()
	s.mu.Lock()
	left := slices.Collect(maps.Values(s.running))
	s.mu.Unlock()
	for _, done := range left {
		done()
	}
}
