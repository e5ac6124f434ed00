// Package input draws the composer, and turns keys and clicks into its actions.
package input

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/ui/internal/pane"
)

// An Input is the view of a composer.
type Input struct {
	// Answering says that Enter answers a question with the draft.
	Answering bool

	host     pane.Host
	composer *composer.Composer

	menu, queue pane.List
	// menuHeight only grows while a menu has rows, so the screen holds still.
	menuHeight  int
	menuScrolls bool

	// The last frame, for the mouse.
	drawn   []line
	text    [][]composer.Run
	textTop int
}

// A line is a painted row, and what a click at one of its cells does.
type line struct {
	text  string
	click func(x int)
}

// New returns the view of c.
func New(host pane.Host, c *composer.Composer) *Input {
	return &Input{host: host, composer: c}
}

// Key takes the keys that type.
func (i *Input) Key(key tea.KeyPressMsg) bool {
	if key.Text == "" {
		return false
	}
	i.composer.Insert(key.Text)
	return true
}

// Paste takes any text.
func (i *Input) Paste(text string) bool {
	if text != "" {
		i.composer.Paste(text)
	}
	return true
}

// Escape closes a menu or leaves the queue, and reports whether it did either.
func (i *Input) Escape() bool { return i.try(composer.Escape) }

// Clear empties the draft, in a way that undo restores. It reports false if
// there was nothing to clear.
func (i *Input) Clear() bool { return i.try(composer.Clear) }

func (i *Input) try(action composer.Action) bool {
	if !i.composer.Can(action) {
		return false
	}
	i.composer.Do(action)
	return true
}

// Empty reports whether nothing is being written, searched for or edited.
func (i *Input) Empty() bool { return !i.composer.Can(composer.Clear) && !i.Capturing() }

// Capturing reports whether a menu or mode wants Tab and Esc.
func (i *Input) Capturing() bool { return i.composer.Can(composer.Escape) }

// Mouse acts on the last frame.
func (i *Input) Mouse(m pane.Mouse) {
	if m.Y < 0 || m.Y >= len(i.drawn) {
		return
	}
	switch m.Kind {
	case pane.Click:
		if click := i.drawn[m.Y].click; click != nil {
			click(m.X)
		}
	case pane.DoubleClick:
		if m.Y >= i.textTop && slices.ContainsFunc(i.text[m.Y-i.textTop], isPaste) {
			i.composer.Do(composer.OpenPaste)
		}
	case pane.WheelUp:
		i.wheel(m, composer.Up, -pane.WheelRows)
	case pane.WheelDown:
		i.wheel(m, composer.Down, len(i.text)-1+pane.WheelRows)
	}
}

func isPaste(run composer.Run) bool { return run.Kind == composer.RunPaste }

// wheel moves through a menu, or scrolls the text by taking the caret to a row out of sight.
func (i *Input) wheel(m pane.Mouse, step composer.Action, row int) {
	if i.composer.View().Menu != nil {
		i.composer.Do(step)
	} else if m.Y >= i.textTop {
		i.composer.Place(0, row)
	}
}

func (i *Input) openEditor() {
	before := i.composer.Text()
	i.host.EditText("message.md", before, func(after string) { i.composer.Rewrite(before, after) })
}
