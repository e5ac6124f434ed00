package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/copane/copane/internal/cli/headroom"
	"github.com/copane/copane/internal/input/attach"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/editor"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow"
)

// runHidden runs a subcommand that only copane itself starts, if this process is one, and then exits. These bypass
// cobra, so help and completion never show them, and they keep the system's default handling of signals.
func runHidden() {
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "--internal-") {
		headroom.Release()
		proc.RunSubcommand(proc.Watcher, sandbox.Bridge, attach.PDFReader, workflow.ScriptProcess)
	}
}

// exitTimeout is how long an orderly exit may take, as when nobody reads stdout.
const exitTimeout = 8 * time.Second

// untilSignal returns a context whose cause, once a signal ends it, holds the exit code.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	// With SIGPIPE heard, a closed stdout ends the turn and its jobs in order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	crash.Go(func() {
		number, _ := (<-signals).(syscall.Signal)
		for (number == syscall.SIGINT || number == syscall.SIGQUIT) && editor.HasTerminal() {
			number, _ = (<-signals).(syscall.Signal)
		}
		code := exitSignal + int(number)
		cancel(exit{code, context.Canceled})
		select {
		case <-signals:
		case <-time.After(exitTimeout):
		}
		crash.Exit(code)
	})
	return ctx
}

// startTime is how long start-up and the first indexing are given.
const startTime = 700 * time.Millisecond

// releaseBallastLater moves work off the way to the first frame, and gives start-up's garbage back afterwards.
func releaseBallastLater() {
	crash.After(startTime, func() {
		headroom.Release()
		debug.FreeOSMemory()
	})
}
