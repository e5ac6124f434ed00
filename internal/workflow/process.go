package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow/pipe"
)

// checkTimeout bounds a top level, whose steps are counted but may each be slow.
const checkTimeout = 20 * time.Second

// stderrBytes holds the first line of a fatal error.
const stderrBytes = 500

// A process is where a script's code runs. Starlark cannot bound what one operation allocates, nor interrupt it, and
// Go cannot recover from running out of memory or stack. So the code is kept out of copane's own process.
type process struct {
	conn   *pipe.Conn
	cmd    *exec.Cmd
	stderr proc.Head
}

// startProcess has handle set the handlers before the first message is read.
func startProcess(handle func(*pipe.Conn)) (*process, error) {
	p := &process{cmd: proc.Self(processArgument), stderr: proc.Head{Limit: stderrBytes}}
	p.cmd.Stderr = &p.stderr
	output, outputErr := p.cmd.StdinPipe()
	input, inputErr := p.cmd.StdoutPipe()
	if err := cmp.Or(outputErr, inputErr, p.cmd.Start()); err != nil {
		return nil, fmt.Errorf("cannot start a process for the script: %w", err)
	}
	p.conn = pipe.New(input, output)
	handle(p.conn)
	crash.Go(p.conn.Serve)
	return p, nil
}

// end kills the process. If it had ended by itself, the error says why.
func (p *process) end() error {
	p.kill()
	err := p.cmd.Wait()
	said, _, _ := strings.Cut(string(p.stderr.Data), "\n")
	switch {
	case p.cmd.ProcessState.ExitCode() == exitOutOfMemory, strings.Contains(said, "out of memory"):
		return errOutOfMemory()
	case strings.Contains(said, "stack exceeds"):
		return errors.New("the script's values are nested too deep")
	}
	return fmt.Errorf("the script's process ended: %s", cmp.Or(said, fmt.Sprint(err)))
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
}

// check runs a script's top level, and returns the script with the meta that this set. After an error, the process
// has ended.
func (p *process) check(ctx context.Context, script *Script) (_ *Script, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, errors.New(topTooSlow))
	defer cancel()
	stopKill := context.AfterFunc(ctx, p.kill)
	checked := *script
	checked.Meta, err = callCheck.Call(context.WithoutCancel(ctx), p.conn, script.text())
	killed := !stopKill()
	if err == nil && !killed {
		return &checked, nil
	}
	switch why := p.end(); {
	case killed:
		return nil, fmt.Errorf("%s: %w", script.Path, context.Cause(ctx))
	case errors.Is(err, pipe.ErrClosed):
		return nil, fmt.Errorf("%s: %w", script.Path, why)
	}
	return nil, err
}

// Check runs the script's top level, which has no ctx and so no effects, and returns the meta that it sets.
func (s *Script) Check(ctx context.Context) (Meta, error) {
	p, err := startProcess(func(*pipe.Conn) {})
	if err != nil {
		return Meta{}, err
	}
	checked, err := p.check(ctx, s)
	if err != nil {
		return Meta{}, err
	}
	_ = p.end() // it was killed on purpose
	return checked.Meta, nil
}
