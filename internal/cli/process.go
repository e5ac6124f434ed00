package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/copane/copane/internal/cli/headroom"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/editor"
)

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
