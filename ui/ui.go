// Package ui is copane's terminal interface: a window, and in it a view of a
// chat, which routes input and lays out the panes. Each pane draws itself in a
// package under internal.
//
// Only copane's own command can fill in what [Run] needs. Its API may change in any release.
package ui

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/burst"
	"github.com/copane/copane/ui/internal/display"
)

// fps is how often Bubble Tea looks for modes and queries to write. Frames do not wait for it.
const fps = 30

// ErrTour is what [Run] returns when the user asks for the tour.
var ErrTour = errors.New("the user asked for the tour")

// Options say what the interface shows at the start.
type Options struct {
	Settings *config.Settings
	// Chat is the first. The user may go on with others, of which the last is its project's current one.
	Chat *app.Chat
	// Attached files start out in the draft.
	Attached []session.Attachment
	// Banner stays at the top of the screen, as the tour's does. It may be nil.
	// It is given the keys as they are bound, and the length of the queue.
	Banner func(keyOf func(id string) string, queued int) string
	// Shown is called in the background, once the first frame is drawn. It may be nil.
	Shown func()
}

// Run shows the interface until the user quits or ctx ends, and leaves the
// terminal as it found it. Key bindings that cannot be used are an [app.InputError].
func Run(ctx context.Context, options Options) error {
	m, err := newModel(options)
	if err != nil {
		return err
	}
	defer m.close()
	screen := display.New(os.Stdout)
	defer screen.Restore()
	program := screen.Program(m, tea.WithFPS(fps), tea.WithoutSignalHandler(), tea.WithInput(burst.Reader(os.Stdin)))

	forget := crash.Before(func() {
		program.Kill()
		screen.Restore()
	})
	done := make(chan struct{})
	crash.Go(func() { m.window.waker.deliver(done, program) })
	defer context.AfterFunc(ctx, func() { program.Send(endMsg{}) })()
	_, err = program.Run()
	close(done)
	forget() // after a panic elsewhere, this waits for the report and the exit
	if err == nil && m.window.wantsTour {
		return ErrTour
	}
	return err
}
