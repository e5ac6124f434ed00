package pane

import (
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

// Rule returns the line between a list and what lies below it, with notes set into it.
func Rule(notes []string, width int) string {
	text := ""
	if len(notes) > 0 {
		text = "─ " + strings.Join(notes, " · ") + " "
	}
	return theme.Muted.Paint(termtext.Truncate(text+strings.Repeat("─", max(width-termtext.Width(text), 0)), width))
}

// Paragraph returns a dialog's body that shows untrusted text.
func Paragraph(text string) func(width int) []string {
	return func(width int) []string { return termtext.Wrap(termtext.Clean(text), width) }
}
