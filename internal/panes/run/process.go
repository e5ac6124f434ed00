package run

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workspace"
)

const (
	readSize = 16 << 10
	// After a command exits, its output is awaited until the pipe closes or has
	// been quiet for drainTimeout, and at most maxDrainRounds times that.
	drainTimeout   = 200 * time.Millisecond
	maxDrainRounds = 8
	// childPollInterval is how often to check for children that have closed their output, as no event reports their exit.
	childPollInterval = time.Second
)

// A process is a started command, and the pipe that has both its outputs.
type process struct {
	cmd     *exec.Cmd
	pipe    *os.File
	exited  <-chan struct{}
	drained chan struct{}
	steps   atomic.Int64 // odd while what was read is being decoded
}

// start runs a command as a new job. A timeout of 0 is none.
func (r *Run) start(command string, byUser bool, timeout time.Duration, box *sandbox.Sandbox) (*job, error) {
	ctx, stop := context.WithCancel(context.Background())
	j := &job{
		Job: Job{Command: command, ByUser: byUser, State: Running, Started: time.Now()},
		log: newLog(0), guarded: guardedFiles(r.ws, command),
		stop: stop, done: make(chan struct{}), gone: make(chan struct{}),
	}
	if err := r.admit(j); err != nil {
		stop()
		return nil, err
	}
	crash.Go(func() {
		defer close(j.gone)
		defer stop()
		r.supervise(ctx, j, timeout, box)
	})
	return j, nil
}

func (r *Run) supervise(ctx context.Context, j *job, timeout time.Duration, box *sandbox.Sandbox) {
	const cannotExecute = 126
	// The supervisor ends the command itself, to know when that is done.
	cmd, done, err := box.Shell(context.Background(), j.Command, environment(j.Command)...)
	if err != nil {
		j.log.write(fmt.Appendf(nil, "Not run, as the sandbox could not hold it: %v\n", err))
		j.finish(Exited, cannotExecute, false)
		return
	}
	defer done()
	p, err := spawn(cmd, r.dirFor(box))
	if err != nil {
		j.log.write(fmt.Appendf(nil, "The shell could not start in %s: %v\n", r.dirFor(box), workspace.Cause(err)))
		j.finish(Exited, cannotExecute, false)
		return
	}
	crash.Go(func() { p.pump(j.log, func() { j.pane.Load().redrawSoon() }) })
	defer p.pipe.Close()

	state := p.await(ctx, timeout)
	if state != Exited {
		proc.End(p.cmd)
		p.drain()
		done()
		j.finish(state, 0, false)
		return
	}
	lingering := !p.drain() || p.outlives(drainTimeout)
	if !lingering {
		done() // before anyone looks at the folder again
	}
	j.finish(Exited, exitStatus(p.cmd.ProcessState), lingering)
	if !lingering {
		return
	}
	if !p.awaitChildren(ctx) {
		proc.End(p.cmd)
	}
	j.update(func() { j.Lingering = false })
}

func (j *job) finish(state State, exit int, lingering bool) {
	j.pane.Load().ws.Secrets.Rescan() // the command may have made a secret file
	j.update(func() { j.State, j.Exit, j.Lingering, j.Took = state, exit, lingering, time.Since(j.Started) })
	close(j.done)
}

func spawn(cmd *exec.Cmd, dir string) (*process, error) {
	pipe, output, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	exited, err := proc.Start(cmd)
	if err != nil {
		pipe.Close()
		return nil, err
	}
	return &process{cmd: cmd, pipe: pipe, exited: exited, drained: make(chan struct{})}, nil
}

func (p *process) pump(l *log, changed func()) {
	defer close(p.drained)
	defer l.close()
	buffer := make([]byte, readSize)
	for {
		n, err := p.pipe.Read(buffer)
		if err != nil {
			return
		}
		p.steps.Add(1)
		began := time.Now()
		l.write(buffer[:n])
		changed()
		if n == len(buffer) {
			// A flood gets half a core at most, and leaves the log free for drawing.
			<-time.After(time.Since(began))
		}
		p.steps.Add(1)
	}
}

func (p *process) await(ctx context.Context, timeout time.Duration) State {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	select {
	case <-p.exited:
		return Exited
	case <-expired:
		return TimedOut
	case <-ctx.Done():
		return Stopped
	}
}

// drain waits for the rest of the output, and reports whether the pipe closed.
func (p *process) drain() bool {
	for range maxDrainRounds {
		before := p.steps.Load()
		if channel.WaitFor(p.drained, drainTimeout) || before%2 == 0 && p.steps.Load() == before {
			break
		}
	}
	return channel.Closed(p.drained)
}

// outlives reports whether a child of the exited command is still there after a while.
func (p *process) outlives(while time.Duration) bool {
	if !proc.Left(p.cmd) {
		return false
	}
	<-time.After(while)
	return proc.Left(p.cmd)
}

// awaitChildren reports whether they all ended before ctx did.
func (p *process) awaitChildren(ctx context.Context) bool {
	waiting := channel.Wait(ctx, p.drained)
	for waiting && proc.Left(p.cmd) {
		waiting = channel.Sleep(ctx, childPollInterval)
	}
	return waiting
}

func exitStatus(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
