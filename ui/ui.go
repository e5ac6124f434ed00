// Package ui is copane's terminal interface. The root model here routes input
// and lays out the screen; each pane draws itself in a package under internal.
//
// Only copane's own command can fill in what [Run] needs. Its API may change in any release.
package ui

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/ui/internal/burst"
	"github.com/copane/copane/ui/internal/display"
)

// fps is how often Bubble Tea looks for modes and queries to write. Frames do not wait for it.
const fps = 30

// Run shows the interface until the user quits or ctx ends, and leaves the
// terminal as it found it.
func Run(ctx context.Context, options backend.Options) error {
	m, err := newModel(options)
	if err != nil {
		return err
	}
	defer m.close()
	screen := display.New(options.Output)
	defer screen.Restore()
	program := screen.Program(m, tea.WithFPS(fps), tea.WithoutSignalHandler(), tea.WithInput(burst.Reader(options.Input)))

	forget := crash.Before(func() {
		program.Kill()
		screen.Restore()
	})
	done := make(chan struct{})
	crash.Go(func() { m.waker.deliver(ctx, done, program) })
	_, err = program.Run()
	close(done)
	forget() // after a panic elsewhere, this waits for the report and the exit
	if err == nil && m.wantsTour {
		return backend.ErrTour
	}
	return err
}
