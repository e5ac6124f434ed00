// Package panetest stands in for the root model in the tests of a view.
package panetest

import (
	"context"
	"encoding/json"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
)

// A Host records what a view asks of the root. Apart from Redraw, it is for
// the test's own goroutine.
type Host struct {
	Focused  []workspace.Pane
	Acts     []Act
	Pointers []reference.Pointer
	Said     []string
	Failures []error // from Fail, and from actions that failed
	Copied   []string
	Edited   []Edit
	// Dialog is the open dialog or text editor, or nil.
	Dialog *Dialog
	// Keys is what KeyOf answers. For any other command it answers the id in <>.
	Keys map[string]string
	// Redraws receives after one or more calls of Redraw.
	Redraws chan struct{}

	gate *surfaces.Gate
}

// An Act is one call of Host.Act.
type Act struct {
	Action string
	Params map[string]string
}

// An Edit is one call of Host.EditFile.
type Edit struct {
	Abs  string
	Line int
}

// A Dialog is what Ask, Confirm or EditText opened.
type Dialog struct {
	Title string // for EditText, the name
	Text  string // what Ask or EditText starts with
	Verb  string
	Body  func(width int) []string

	answer func(text string)
}

var _ pane.Host = (*Host)(nil)

// NewHost returns a host whose actions run through gate. With a nil gate they are only recorded.
func NewHost(gate *surfaces.Gate) *Host {
	return &Host{gate: gate, Keys: map[string]string{}, Redraws: make(chan struct{}, 1)}
}

// Answer closes the open dialog as Enter would, with text as what the user typed.
func (h *Host) Answer(text string) {
	dialog := h.Dialog
	h.Dialog = nil
	dialog.answer(text)
}

// Act runs an action to its end. Unlike the root, it asks for no missing param.
func (h *Host) Act(action string, params map[string]string) {
	h.Acts = append(h.Acts, Act{action, params})
	if h.gate == nil {
		return
	}
	if params == nil {
		params = map[string]string{}
	}
	data, _ := json.Marshal(params) // strings always encode
	request, err := h.gate.RequestFor(action, data)
	if err != nil {
		h.Fail(err)
	} else if result := h.gate.DoAsUser(context.Background(), request); result.Error != nil {
		h.Fail(result.Error)
	}
}

// Go runs work and then its continuation before it returns.
func (h *Host) Go(work func() func()) {
	if then := work(); then != nil {
		then()
	}
}

// Focus adds to Focused.
func (h *Host) Focus(p workspace.Pane) { h.Focused = append(h.Focused, p) }

// Point adds to Pointers.
func (h *Host) Point(p reference.Pointer) { h.Pointers = append(h.Pointers, p) }

// Say adds to Said.
func (h *Host) Say(text string) { h.Said = append(h.Said, text) }

// Fail adds to Failures.
func (h *Host) Fail(err error) { h.Failures = append(h.Failures, err) }

// Copy adds to Copied.
func (h *Host) Copy(text string) { h.Copied = append(h.Copied, text) }

// EditFile adds to Edited.
func (h *Host) EditFile(abs string, line int) { h.Edited = append(h.Edited, Edit{abs, line}) }

// EditText sets Dialog.
func (h *Host) EditText(name, text string, done func(string)) { h.Ask(name, text, done) }

// Ask sets Dialog.
func (h *Host) Ask(title, initial string, done func(string)) {
	h.Dialog = &Dialog{Title: title, Text: initial, answer: done}
}

// Confirm sets Dialog.
func (h *Host) Confirm(title, verb string, body func(int) []string, yes func()) {
	h.Dialog = &Dialog{Title: title, Verb: verb, Body: body, answer: func(string) {
		if yes != nil {
			yes()
		}
	}}
}

// Redraw signals on Redraws.
func (h *Host) Redraw() {
	select {
	case h.Redraws <- struct{}{}:
	default:
	}
}

// KeyOf looks in Keys.
func (h *Host) KeyOf(commandID string) string {
	if key, ok := h.Keys[commandID]; ok {
		return key
	}
	return "<" + commandID + ">"
}
