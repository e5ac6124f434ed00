//go:build unix

package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// A User has a scratch home and a project folder, which all their runs share.
// Change its fields before a run to change that run.
type User struct {
	Home, Dir  string
	Env        []string // all of the environment: nothing but PATH is inherited
	Cols, Rows int
	Program    string // empty means copane

	t testing.TB
}

// NewUser makes a user with nothing configured, at a 140x40 terminal.
func NewUser(t testing.TB) *User {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	u := &User{Home: filepath.Join(root, "home"), Dir: filepath.Join(root, "project"), Cols: 140, Rows: 40, t: t}
	temp := filepath.Join(root, "tmp")
	for _, dir := range []string{u.Home, u.Dir, temp} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	u.Env = []string{
		"HOME=" + u.Home, "TMPDIR=" + temp, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh",
		"XDG_CONFIG_HOME=" + filepath.Join(u.Home, ".config"), "XDG_DATA_HOME=" + filepath.Join(u.Home, ".local", "share"),
		"TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	return u
}

// Path resolves a name in the project, or after "~/" in the home.
func (u *User) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(u.Home, rest)
	}
	return filepath.Join(u.Dir, name)
}

// WriteFile writes a file, and the folders above it; see [User.Path].
func (u *User) WriteFile(name, content string) {
	u.t.Helper()
	path := u.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		u.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		u.t.Fatal(err)
	}
}

// ReadFile reads a file; see [User.Path].
func (u *User) ReadFile(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.Path(name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(data)
}

// command gives the program a session of its own, and so no way to the terminal of the test.
func (u *User) command(args []string) *exec.Cmd {
	u.t.Helper()
	program := u.Program
	if program == "" {
		program = Program(u.t)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Dir, u.Env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// A Result is how a run without a terminal ended.
type Result struct {
	Stdout, Stderr string
	Code           int // 128+n if signal n killed it
}

// Run runs the program to its end without a terminal. Empty input means /dev/null.
func (u *User) Run(stdin string, args ...string) Result {
	u.t.Helper()
	return u.Spawn(stdin, args...).Wait()
}

// A Job is the program running without a terminal.
type Job struct {
	*process
	stdout, stderr strings.Builder
}

// Spawn is [User.Run] without the wait.
func (u *User) Spawn(stdin string, args ...string) *Job {
	u.t.Helper()
	cmd, job := u.command(args), &Job{}
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	cmd.Stdout, cmd.Stderr = &job.stdout, &job.stderr
	job.process = start(u.t, cmd)
	return job
}

// Wait waits for the program to end.
func (j *Job) Wait() Result {
	j.t.Helper()
	return j.WaitWithin(timeout)
}

// WaitWithin is [Job.Wait] for a program that may take that long.
func (j *Job) WaitWithin(limit time.Duration) Result {
	j.t.Helper()
	if !channel.WaitFor(j.exited, limit) {
		j.stop()
		j.t.Fatalf("the program did not end\nstdout: %s\nstderr: %s", &j.stdout, &j.stderr)
	}
	return Result{j.stdout.String(), j.stderr.String(), j.code()}
}

type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

func start(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	crash.Go(func() {
		_ = cmd.Wait() // code reads the outcome
		close(p.exited)
	})
	t.Cleanup(p.stop)
	return p
}

// Pid returns the id of the program's process.
func (p *process) Pid() int { return p.cmd.Process.Pid }

// Signal sends the program a signal.
func (p *process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("sending %v: %v", signal, err)
	}
}

// stop first gives the program the chance to end its own children.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	if !channel.WaitFor(p.exited, 3*time.Second) {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
}

func (p *process) code() int {
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}
