// Package canvas holds the widgets that the agent has shown in a conversation,
// and what the user has entered in them.
package canvas

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/workspace"
)

// Options are what a canvas needs from outside.
type Options struct {
	// OnRecord keeps the record of one widget, in place of the last under its
	// key. It must neither block nor call the canvas.
	OnRecord func(key string, value json.RawMessage)
}

// A Canvas is the state of the Canvas pane.
type Canvas struct {
	ws      *workspace.Workspace
	options Options

	updating sync.Mutex // orders updates of trees, which are worked out without mu

	mu      sync.Mutex
	widgets []*Widget // oldest first; replaced, never altered
	current string
	last    int // the number in the newest id
	// newer holds the ids whose records a newer copane wrote, which must not be written over.
	newer map[string]bool
}

// A Widget is one tree as it stands. A change makes a new one, so its address can key a cache.
type Widget struct {
	ID     string
	Tree   *widgetset.Tree
	State  widgetset.State
	Pinned bool

	source json.RawMessage // of the tree, kept so that a keystroke does not encode it again
}

// New returns an empty canvas.
func New(ws *workspace.Workspace, options Options) *Canvas { return &Canvas{ws: ws, options: options} }

// Widgets returns all of them, oldest first, and the index of the one that is open, or -1.
func (c *Canvas) Widgets() (widgets []*Widget, current int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.widgets, c.index(c.current)
}

// Widget returns the widget that has an id, or nil.
func (c *Canvas) Widget(id string) *Widget {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.index(id); i >= 0 {
		return c.widgets[i]
	}
	return nil
}

func (c *Canvas) index(id string) int {
	return slices.IndexFunc(c.widgets, func(w *Widget) bool { return w.ID == id })
}

// Plain returns a widget as text of at most width columns, or "" if there is none.
// With a width of 0, no line is wrapped.
func (c *Canvas) Plain(id string, width int) string {
	if w := c.Widget(id); w != nil {
		return widgetdraw.Plain(w.Tree, w.State, width)
	}
	return ""
}

// Open makes a widget the one that the pane shows large.
func (c *Canvas) Open(id string) {
	c.mu.Lock()
	if c.index(id) >= 0 {
		c.current = id
	}
	c.mu.Unlock()
	c.ws.Changed()
}

// Pin keeps a widget in view whichever is open, or ends that.
func (c *Canvas) Pin(id string, pinned bool) { c.change(id, func(w *Widget) { w.Pinned = pinned }) }

// Enter sets what the user has done to a node of w. If the agent has changed
// the tree since w was drawn, the entry is carried over to the new one.
func (c *Canvas) Enter(w *Widget, n *widgetset.Node, e widgetset.Entry) {
	c.change(w.ID, func(now *Widget) {
		if now.Tree == w.Tree {
			now.State = now.State.With(n, e)
		} else if e, ok := (widgetset.State{n.Key: e}).Carry(w.Tree, now.Tree)[n.Key]; ok {
			now.State = now.State.With(n, e)
		}
	})
}

// change replaces a widget with an edited copy, which it returns, or nil if there is none.
func (c *Canvas) change(id string, edit func(*Widget)) *Widget {
	defer c.ws.Changed()
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.index(id)
	if i < 0 {
		return nil
	}
	w := *c.widgets[i]
	edit(&w)
	c.widgets = slices.Clone(c.widgets)
	c.widgets[i] = &w
	c.record(&w)
	return &w
}
