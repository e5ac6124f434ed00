package app

import (
	"slices"
	"sync"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/session"
)

// An Event says that a chat has changed. With no field set, look at the session or the composer.
type Event struct {
	session.Event
	// Panes says that a pane needs drawing, and Draft that the draft or the queue was edited.
	Panes, Draft bool
}

// Subscribe has listen hear of every change, until stop is called. It is called on
// any goroutine, which waits for it, and must not take the ComposerLock.
func (c *Chat) Subscribe(listen func(Event)) (stop func()) {
	l := &c.listeners
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(slices.Clip(l.all), &listen)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.all = slices.DeleteFunc(slices.Clone(l.all), func(other *func(Event)) bool { return other == &listen })
	}
}

type listeners struct {
	mu  sync.Mutex
	all []*func(Event) // replaced, never changed
}

func (c *Chat) notify(event Event) {
	c.storage.changed(event)
	c.listeners.mu.Lock()
	all := c.listeners.all
	c.listeners.mu.Unlock()
	for _, listen := range all {
		(*listen)(event)
	}
}

func (c *Chat) sessionChanged(event session.Event) {
	if event.Result != nil {
		c.Panes.Files.Refresh()
		c.declined.noteResult(event.Result)
	}
	if event.Delta == nil {
		channel.Signal(c.tasks.Ready)
	}
	c.notify(Event{Event: event})
}

func (c *Chat) panesChanged() {
	c.Gate.Changed()
	c.notify(Event{Panes: true})
}

func (c *Chat) sandboxChanged(box *sandbox.Sandbox) {
	c.Panes.OfferFetch(box.Fetches())
	c.Workspace.Changed()
}
