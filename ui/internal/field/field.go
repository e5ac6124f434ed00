// Package field is a one-line text input with the terminal's own cursor.
package field

import (
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/ui/internal/theme"
)

// maxBytes bounds what pasting makes of a field, as each key and frame costs all of it.
const maxBytes = 100_000

// A Field holds a line of text being typed.
type Field struct {
	input   textinput.Model
	refused bool   // the last input was a paste that did not fit
	cut     string // what the last cuts removed
	cutting bool   // the last key was a cut
}

// New returns a field that holds text, with the caret at its end.
func New(text string) *Field {
	input := textinput.New()
	input.SetVirtualCursor(false)
	input.Focus()
	input.SetValue(text)
	input.CursorEnd()
	return &Field{input: input}
}

// Text returns what the field holds.
func (f *Field) Text() string { return f.input.Value() }

// Cuts reports whether a key removes text that Ctrl+Y then puts back.
func Cuts(key string) bool { return listed(key, "ctrl+k ctrl+u ctrl+w alt+d alt+backspace") }

// Moves reports whether a key only moves the caret.
func Moves(key string) bool {
	return listed(key, "left right home end ctrl+a ctrl+e ctrl+b ctrl+f "+
		"alt+b alt+f alt+left alt+right ctrl+left ctrl+right")
}

func listed(key, keys string) bool { return slices.Contains(strings.Fields(keys), key) }

// Key applies a key that types or edits, and reports whether it was one.
func (f *Field) Key(key tea.KeyPressMsg) bool {
	name := key.String()
	f.refused = false
	switch {
	case Cuts(name):
		f.cutWith(key)
	case listed(name, "ctrl+y alt+y") && f.cut != "":
		f.Paste(f.cut)
	case key.Text != "", Moves(name), listed(name, "backspace delete ctrl+h ctrl+d"):
		f.input, _ = f.input.Update(key)
	default:
		return false
	}
	f.cutting = Cuts(name)
	return true
}

// cutWith keeps what a key removes. Cuts in a row add up.
func (f *Field) cutWith(key tea.KeyPressMsg) {
	before, caret := []rune(f.Text()), f.input.Position()
	f.input, _ = f.input.Update(key)
	from := f.input.Position()
	part := string(before[from : from+len(before)-utf8.RuneCountInString(f.Text())])
	switch {
	case part == "":
	case !f.cutting:
		f.cut = part
	case from < caret:
		f.cut = part + f.cut
	default:
		f.cut += part
	}
}

// Paste inserts text at the caret, all of it or none. Line breaks become spaces.
func (f *Field) Paste(text string) {
	f.refused = len(f.Text())+len(text) > maxBytes
	if !f.refused {
		f.input, _ = f.input.Update(tea.PasteMsg{Content: textfile.CRLFToLF(strings.TrimRight(text, "\r\n"))})
	}
}

// Draw returns the row and the caret's column, scrolled to keep it in view.
func (f *Field) Draw(prompt string, width int) (row string, caret int) {
	text := []rune(f.input.Value())
	lead := termtext.Width(prompt)
	room := max(width-lead, 1)
	if f.refused {
		return prompt + theme.Bad.Paint(termtext.Truncate("Not pasted: the limit here is 100,000 bytes", room)), lead
	}
	before := termtext.Width(termtext.Line(string(text[:f.input.Position()])))
	from := max(before-room+1, 0)
	return prompt + termtext.Slice(termtext.Line(string(text)), from, from+room), lead + before - from
}
