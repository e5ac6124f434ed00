package canvasview

import (
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/markdown"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/syntax"
	"github.com/copane/copane/ui/internal/theme"
)

func newDrawer(maxItems int) *widgetdraw.Drawer {
	return &widgetdraw.Drawer{MaxItems: maxItems, Look: widgetdraw.Look{
		Bold: theme.Bold.Paint, Muted: theme.Muted.Paint, Accent: theme.Accent.Paint, Agent: theme.Agent.Paint,
		Chip: theme.Chip.Paint, Good: theme.Good.Paint, Bad: theme.Bad.Paint, Link: (theme.Accent + theme.Underline).Paint,
		Cursor: func(row string) string { return theme.Row(row, termtext.Width(row), true) },
		Markdown: func(text string, width int) []string {
			doc := markdown.New()
			doc.SetText(text)
			return doc.Rows(width)
		},
		Code: func(language string, lines []string) []string { return syntax.ForName(language).Paint(lines) },
		Diff: func(name string, d *diff.Diff, width int) []string {
			rows, _ := diffview.Head(name, d, width, pane.Far)
			return rows
		},
	}}
}

// withoutCardMarks takes the marks of an approval card, its bar and its colour, out of a row.
func withoutCardMarks(row string) string {
	return strings.ReplaceAll(strings.ReplaceAll(row, "┃", "│"), string(theme.Warn), string(theme.Chip))
}
