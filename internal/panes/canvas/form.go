package canvas

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/workspace"
)

const maxWaitingForms = 8

// The ids of a form's buttons.
const (
	acceptID  = "accept"
	declineID = "decline"
	cancelID  = "cancel"
)

var errCancelled = errors.New("the user cancelled the form")

// Forms are servers' requests for input, oldest first. Their canvas has no surface, source or records, so what is typed
// there reaches no model or disk.
type Forms struct {
	*Canvas
	waiting []*Form // guarded by the canvas's lock
}

// A Form waits for its answer.
type Form struct {
	Asker string
	// Aside says that the form arrived while the user was busy in its pane, so it must not take their keys.
	Aside bool

	widget  *Widget
	fields  []field
	outcome chan outcome
}

type outcome struct {
	values json.RawMessage
	err    error
}

// NewForms returns forms that show in the Apps pane, where no agent can imitate one.
func NewForms(ws *workspace.Workspace) *Forms { return &Forms{Canvas: New(ws, Options{})} }

// Ask shows the form that a flat JSON Schema describes, and waits. It returns
// the values if the user accepts, nil if they decline, and else an error.
func (f *Forms) Ask(ctx context.Context, asker, message string, schema json.RawMessage) (json.RawMessage, error) {
	fields, err := fieldsOf(schema)
	if err != nil {
		return nil, err
	}
	tree, err := formTree(asker, message, fields)
	if err != nil {
		return nil, fmt.Errorf("the form cannot be drawn: %w", err)
	}
	form := &Form{Asker: asker, Aside: f.ws.InUse(workspace.Apps), fields: fields, outcome: make(chan outcome, 1)}
	f.queue(func() {
		if len(f.waiting) == maxWaitingForms {
			err = errors.New("too many forms are waiting")
			return
		}
		f.last++
		form.widget, form.Aside = &Widget{ID: fmt.Sprint("form ", f.last), Tree: tree}, form.Aside || len(f.waiting) > 0
		f.waiting = append(f.waiting, form)
	})
	if err != nil {
		return nil, err
	}
	defer f.remove(form)
	f.ws.Reveal(workspace.Apps)
	select {
	case o := <-form.outcome:
		return o.values, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *Forms) remove(form *Form) {
	f.queue(func() { f.waiting = slices.DeleteFunc(f.waiting, func(other *Form) bool { return other == form }) })
}

// queue changes what waits, and keeps the first of it on the canvas.
func (f *Forms) queue(change func()) {
	defer f.ws.Changed()
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	if len(f.waiting) == 0 {
		f.widgets, f.current = nil, ""
	} else if first := f.waiting[0].widget; first.ID != f.current {
		f.widgets, f.current = []*Widget{first}, first.ID
	}
}

// Waiting returns the form that shows, or nil.
func (f *Forms) Waiting() *Form {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.waiting) == 0 {
		return nil
	}
	return f.waiting[0]
}

// Answer ends the form that w draws, as its button says. If a value does not
// fit the schema the form stays, and Answer returns that input and its fault.
func (f *Forms) Answer(w *Widget, button *widgetset.Node) (faulty *widgetset.Node, err error) {
	form := f.Waiting()
	if form == nil || form.widget.ID != w.ID {
		return nil, nil
	}
	var o outcome
	switch button.Action.ID {
	case cancelID:
		o.err = errCancelled
	case acceptID:
		values := map[string]any{}
		for _, field := range form.fields {
			n := w.Tree.Find(field.key)
			if value, err := field.value(w.State.Of(n)); err != nil {
				return n, fmt.Errorf("%s %w", short(field.label(), labelRunes), err)
			} else if value != nil {
				values[field.name] = value
			}
		}
		o.values, o.err = json.Marshal(values)
	}
	f.remove(form)
	form.outcome <- o
	return nil, nil
}
