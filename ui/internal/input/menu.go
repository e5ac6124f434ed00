package input

import (
	"strings"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	listRows    = 9
	previewRows = 3
	noteRows    = 2
	// A list gives up rows to notes and a preview only while it has this many.
	leastListRows = 3
)

// An item is a row of a menu, or with a negative index the heading of a group.
type item struct {
	index int
	group string
}

func (i *Input) drawMenu(menu *composer.Menu, width, height int, focused bool) []line {
	if menu == nil || len(menu.Rows) == 0 && len(menu.Notes) > 0 {
		i.menu, i.menuHeight = pane.List{}, 0
	}
	if menu == nil {
		return nil
	}
	var items []item
	selected, group := 0, ""
	for n, row := range menu.Rows {
		if row.Group != group {
			group, items = row.Group, append(items, item{-1, row.Group})
		}
		if n == menu.Selected {
			selected = len(items)
		}
		items = append(items, item{index: n})
	}
	spare := height - min(len(items), leastListRows)
	var footer []line
	for _, note := range menu.Notes {
		for _, row := range wrapped(termtext.Line(note), width, noteRows) {
			footer = append(footer, line{text: (theme.Muted + theme.Italic).Paint(row)})
		}
	}
	footer = footer[:max(min(len(footer), spare), 0)]
	if group != "" && spare-len(footer) > previewRows {
		footer = append(drawPreview(menu.Preview), footer...)
	}
	i.menuHeight = min(max(i.menuHeight, min(len(items), listRows)+len(footer)), height)
	lines := make([]line, i.menuHeight-len(footer))
	from, to := window(&i.menu, len(items), len(lines), selected)
	i.menuScrolls = to-from < len(items)
	column := nameColumn(menu.Rows, width)
	for y, it := range items[from:to] {
		if it.index < 0 {
			lines[y].text = theme.Muted.Paint(termtext.Line(it.group))
			continue
		}
		lines[y] = line{"  " + drawRow(menu.Rows[it.index], width-2, column), func(int) { i.composer.PickRow(it.index) }}
		if it.index == menu.Selected {
			lines[y].text = theme.Row("▸"+lines[y].text[1:], width, focused)
		}
	}
	return append(lines, footer...)
}

// window scrolls a list to its selected row and, if it can, the row above, which may be a heading.
func window(list *pane.List, count, height, selected int) (from, to int) {
	list.Window(count, height)
	list.Select(selected - 1)
	list.Select(selected)
	return list.Window(count, height)
}

// nameColumn is where the details of commands line up.
func nameColumn(rows []composer.MenuRow, width int) int {
	column := 0
	for _, row := range rows {
		if row.Group == "" && row.Detail != "" {
			column = max(column, termtext.Width(row.Text)+2)
		}
	}
	return min(column, width*2/5)
}

func drawRow(row composer.MenuRow, width, column int) string {
	const longest = 1024 // bytes; more than any row shows
	text := theme.Highlight(row.Text[:min(len(row.Text), longest)], row.Matched)
	detail := termtext.Line(row.Detail)
	if row.Group == "" {
		gap := termtext.Spaces(max(column-termtext.Width(text), 2))
		if detail != "" {
			text += gap + theme.Muted.Paint(detail)
		}
		return termtext.Truncate(text, width)
	}
	detail = termtext.Truncate(detail, max(width/3, width-termtext.Width(text)-4))
	if row.Descends {
		detail += " ›"
	}
	if !strings.Contains(row.Text, " ") || strings.Contains(row.Text, "/") {
		text = termtext.TruncateLeft(text, width-termtext.Width(detail)-1) // a path's end says most
	}
	return termtext.Spread(text, theme.Muted.Paint(detail), width)
}

func drawPreview(preview []string) []line {
	lines := make([]line, previewRows)
	for y := range lines {
		text := "  │ "
		if y < len(preview) {
			text += termtext.Line(preview[y])
		}
		lines[y].text = theme.Muted.Paint(text)
	}
	return lines
}
