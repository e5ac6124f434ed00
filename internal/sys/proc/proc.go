// Package proc starts child processes that get none of copane's credentials,
// cannot reach its terminal, and can be ended with all that they started.
package proc

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

// Grace is how long a process has between being asked to end and being killed.
const Grace = 1500 * time.Millisecond

// Shell returns the command that runs a shell line: with bash if there is one,
// else sh, and cmd on Windows. It is set up as by [Command].
func Shell(ctx context.Context, line string) *exec.Cmd { return shell(ctx, line) }

// Command is exec.CommandContext with the environment of [Environ] and a
// session of its own, so that the program can neither prompt on our terminal
// nor write to it. When ctx ends, [End] is called in the background.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = Environ()
	cmd.SysProcAttr = detached()
	cmd.Cancel = func() error {
		crash.Go(func() { End(cmd) })
		return nil
	}
	// Without a delay, Wait lasts as long as any descendant holds the output open.
	cmd.WaitDelay = Grace + time.Second
	return cmd
}

// Self is [Command] for this very program, started again with the argument of a [Subcommand].
func Self(argument string) *exec.Cmd {
	// By this name it is found even after an upgrade, and is not ended along with every "copane".
	program := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		program, _ = os.Executable() // Start fails without one
	}
	cmd := Command(context.Background(), program, argument)
	cmd.Dir = string(os.PathSeparator)
	return cmd
}

// Start is cmd.Start for a [Command] that must not outlive copane, even if that is killed outright.
// It also waits for the command, and closes exited once cmd.ProcessState has the outcome.
func Start(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	if err := start(cmd); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	crash.Go(func() {
		_ = cmd.Wait()
		reaped(cmd.Process)
		close(done)
	})
	return done, nil
}

// Run is cmd.Run for a [Command] that must not outlive copane.
func Run(cmd *exec.Cmd) error {
	if err := start(cmd); err != nil {
		return err
	}
	defer reaped(cmd.Process)
	return cmd.Wait()
}

// IfKilled has a program run if copane ends before cancel is called. It does nothing on Windows.
func IfKilled(argv ...string) (cancel func()) { return ifKilled(argv) }

// End asks a started command and its descendants to end, and kills those that
// are left after [Grace]. It returns once they are gone or killed. A daemon
// that has made a session of its own is out of reach.
func End(cmd *exec.Cmd) { end(cmd.Process) }

// Left reports whether anything that End could reach is left of a command that has exited.
func Left(cmd *exec.Cmd) bool { return left(cmd.Process) }
