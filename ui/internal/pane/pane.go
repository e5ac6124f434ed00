// Package pane is the contract between the root model and the views in it.
// Every method here runs on the interface's goroutine, and none may block.
package pane

import (
	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
)

// A View fills a rectangle and takes input while it has the focus. The root
// offers a key to Key first, then to the commands.
type View interface {
	// Draw returns at most height rows; the root cuts and pads them to width.
	// It runs on every frame, so it costs no more than what is visible. Width
	// and height are at least 1.
	Draw(width, height int, focused bool) Frame
	// Commands is the view's key table. The palette, help and the hint line
	// derive from it. The root reads it once.
	Commands() []Command
	// Key takes a key that is text rather than a command, as while a find
	// field is open. It reports whether it did.
	Key(tea.KeyPressMsg) bool
	// Paste takes pasted text. If it declines, the text goes to the draft.
	Paste(text string) bool
	// Escape leaves the innermost mode, such as find or a selection, and
	// reports whether there was one.
	Escape() bool
	Mouse(Mouse)
}

// NoText is embedded in a view in which nothing is typed.
type NoText struct{}

// Key leaves every key to the commands.
func (NoText) Key(tea.KeyPressMsg) bool { return false }

// Paste leaves the text to the draft.
func (NoText) Paste(string) bool { return false }

// Escape reports that there is no mode to leave.
func (NoText) Escape() bool { return false }

// A Pane is a view with a tab or a column of its own.
type Pane interface {
	View
	// Title is plain text, with a count if there is one: "Changes 2".
	Title() string
}

// A Frame is what a view shows. Rows hold text and colours only.
type Frame struct {
	Rows   []string
	Cursor *Point // where the terminal's cursor goes; nil hides it
}

// A Point is a cell, counted from a view's top left corner.
type Point struct{ X, Y int }

// A Mouse is a mouse event at a cell of the view. The root itself selects and
// copies text that the user drags across, unless the view is a Dragger.
type Mouse struct {
	Point
	Kind  MouseKind
	Shift bool
}

// A MouseKind is what the mouse did.
type MouseKind int

// A DoubleClick follows the Click that began it.
const (
	Click MouseKind = iota
	DoubleClick
	Drag
	Release
	WheelUp
	WheelDown
)

// WheelRows is how far one notch of the wheel scrolls.
const WheelRows = 3

// Wheel returns how many rows the event scrolls, down if positive. It is 0 for any but the wheel's.
func (m Mouse) Wheel() int {
	switch m.Kind {
	case WheelUp:
		return -WheelRows
	case WheelDown:
		return WheelRows
	}
	return 0
}

// A Dragger is a view that makes its own selection from Drag and Release.
type Dragger interface {
	Drags()
}

// Host is what the root does for a view.
type Host interface {
	// Focus moves the user to a pane.
	Focus(workspace.Pane)
	// Act runs an action as the user, through the gate. It first asks for each
	// required param that params lacks. A failure is shown in the status line.
	Act(action string, params map[string]string)
	// Point puts a token in the draft and moves the user there.
	Point(reference.Pointer)
	// Say shows a passing message in the status line, and Fail an error.
	Say(text string)
	Fail(error)
	// Copy puts text on the clipboard and says so.
	Copy(text string)
	// EditFile opens a file in the user's editor, at a line if that is above 0.
	EditFile(abs string, line int)
	// EditText opens text in the user's editor, in a file that ends like name.
	EditText(name, text string, done func(edited string))
	// Ask opens a dialog for one line of text. Esc closes it without calling done.
	Ask(title, initial string, done func(answer string))
	// Confirm opens a dialog with a body that scrolls. Enter calls yes, whose
	// label is verb. With a nil yes the dialog only shows its body.
	Confirm(title, verb string, body func(width int) []string, yes func())
	// Go runs work in the background, then what it returns, if not nil, on the
	// interface's goroutine.
	Go(work func() (then func()))
	// Redraw asks for a frame soon. Unlike the rest, it is safe from any goroutine.
	Redraw()
	// KeyOf is the key to name on screen for a command, as the user has bound it.
	KeyOf(commandID string) string
}

// Try runs work in the background. It shows the error if there is one, and otherwise calls then.
func Try(host Host, work func() error, then func()) {
	host.Go(func() func() {
		if err := work(); err != nil {
			return func() { host.Fail(err) }
		}
		return then
	})
}
