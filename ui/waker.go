package ui

import (
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// frameGap is the least time between frames for what streams: replies and
// command output. Keys and the end of a turn do not wait for it.
const frameGap = 33 * time.Millisecond

// A wakeMsg tells the model to look at what changed.
type wakeMsg struct{}

// An endMsg quits, after any switch and what was typed during it.
type endMsg struct{}

// A waker is how other goroutines reach the interface's. Requests merge, so no
// backlog forms and none of them ever blocks.
type waker struct {
	*channel.Tasks
	// suspended says that Bubble Tea is stopping the program, and will set the terminal up again itself.
	suspended atomic.Bool

	mu    sync.Mutex
	woke  time.Time
	timer *time.Timer
	due   time.Time // of the timer; zero when it is not set
}

func newWaker() *waker { return &waker{Tasks: channel.NewTasks()} }

// now asks for a frame at once.
func (w *waker) now() { channel.Signal(w.Ready) }

// soon asks for a frame as soon as frameGap allows.
func (w *waker) soon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.set(w.woke.Add(frameGap))
}

// at asks for a frame by a time. Any earlier frame cancels that, so whoever
// needs it asks again on each frame.
func (w *waker) at(when time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.set(when)
}

func (w *waker) set(when time.Time) {
	if !w.due.IsZero() && !when.Before(w.due) {
		return
	}
	w.due = when
	if w.timer == nil {
		w.timer = crash.After(time.Until(when), w.now)
	} else {
		w.timer.Reset(time.Until(when))
	}
}

// beginFrame cancels the timer, and returns what was posted.
func (w *waker) beginFrame() []func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.woke, w.due = time.Now(), time.Time{}
	return w.Take()
}

// Running nothing hands the terminal over and takes it back, which sets it up
// afresh after a shell has had it.
type nothing struct{}

func (nothing) Run() error          { return nil }
func (nothing) SetStdin(io.Reader)  {}
func (nothing) SetStdout(io.Writer) {}
func (nothing) SetStderr(io.Writer) {}

// deliver passes requests to the program until that is done.
func (w *waker) deliver(done <-chan struct{}, program *tea.Program) {
	resumed := make(chan os.Signal, 1)
	for _, resume := range resumeSignals {
		signal.Notify(resumed, resume)
	}
	defer signal.Stop(resumed)
	for {
		select {
		case <-resumed:
			if !w.suspended.Swap(false) {
				program.Send(tea.Exec(nothing{}, nil)())
			}
		case <-w.Ready:
			program.Send(wakeMsg{})
		case <-done:
			return
		}
	}
}
