// Package theme names the interface's colours. Text uses the terminal's own
// sixteen, so it suits any background; tints are added only once the
// background is known. No meaning rests on colour alone.
package theme

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/text/termtext"
)

// A Style is the sequence that turns it on. Styles add up: Bold + Accent.
// Rows are painted on every frame, where Lip Gloss's layout pass would be waste.
type Style string

// The styles that never change.
const (
	Plain     Style = ""
	Bold      Style = "\x1b[1m"
	Muted     Style = "\x1b[2m"
	Italic    Style = "\x1b[3m"
	Underline Style = "\x1b[4m"
	Reverse   Style = "\x1b[7m"
	Bad       Style = "\x1b[31m"
	Good      Style = "\x1b[32m"
	Warn      Style = "\x1b[33m"
	Accent    Style = "\x1b[34m"
	Agent     Style = "\x1b[35m" // what the agent touched or offers
	Chip      Style = "\x1b[36m"
	Match           = Bold + Underline // found text
)

// The tints, at first for 16 colours. Only the interface's goroutine may read them.
var (
	Selected    = Reverse // the chosen row or range of the focused pane
	Resting     = Bold    // the same in a pane without focus
	Added       = Good    // a whole row of a diff
	Removed     = Bad
	AddedWord   = Good + Reverse // the changed words within it
	RemovedWord = Bad + Reverse

	// Version changes with the tints or the terminal's widths. A cache of
	// painted rows keeps it in its key.
	Version = 1
)

// Adapt picks the tints for a terminal. background is nil when unknown.
func Adapt(profile colorprofile.Profile, background color.Color) {
	Version++
	if profile < colorprofile.ANSI256 || background == nil {
		Selected, Resting = Reverse, Bold
		Added, Removed, AddedWord, RemovedWord = Good, Bad, Good+Reverse, Bad+Reverse
		return
	}
	r, g, b, _ := background.RGBA()
	pick := lipgloss.LightDark(299*r+587*g+114*b < 500*0xffff)
	tint := func(light, dark string) Style {
		return Style(ansi.Style{}.BackgroundColor(pick(lipgloss.Color(light), lipgloss.Color(dark))).String())
	}
	if profile == colorprofile.ANSI256 {
		// Faint tints would all round to grey.
		Selected, Resting = tint("153", "239"), tint("254", "236")
		Added, Removed = Good, Bad
		AddedWord, RemovedWord = tint("157", "22"), tint("217", "52")
		return
	}
	Selected, Resting = tint("#cfe0f7", "#2f3f5c"), tint("#eaecef", "#2a2d33")
	Added, Removed = tint("#e2f7e5", "#17301f"), tint("#fde7e7", "#381c1f")
	AddedWord, RemovedWord = tint("#abe9b6", "#245c34"), tint("#f8b9b9", "#70282e")
}

// Paint returns text in the style. Text may hold painted parts of its own.
func (s Style) Paint(text string) string {
	if s == Plain || text == "" {
		return text
	}
	return string(s) + strings.ReplaceAll(text, termtext.Reset, termtext.Reset+string(s)) + termtext.Reset
}

// Row returns a row of exactly width cells, marked as the chosen one.
func Row(text string, width int, focused bool) string {
	style := Resting
	if focused {
		style = Selected
	}
	if style == Reverse {
		text = termtext.Plain(text) // reversed colours would make a patchwork
	}
	return style.Paint(termtext.Fit(text, width))
}

// Highlight cleans text and paints the characters at the given byte offsets, which ascend.
func Highlight(text string, offsets []int) string {
	var b strings.Builder
	for at := 0; at < len(text); {
		unit, _ := termtext.Next(text[at:])
		at += len(unit)
		style := Plain
		for len(offsets) > 0 && offsets[0] < at {
			style, offsets = Bold+Accent, offsets[1:]
		}
		b.WriteString(style.Paint(termtext.Line(unit)))
	}
	return b.String()
}
