package markdown

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	columnGap  = 2
	minColumn  = 10 // prose is not squeezed below this
	longWord   = 20 // a column is not widened to keep a longer word whole
	extraWidth = 3  // for the unseen rows of a long table, whose numbers grow
)

// A grid is the layout of a table at one width.
type grid struct {
	widths []int
	align  []alignment
	wraps  bool // so rows need rules between them
}

func (b *block) drawTable(width int) []string {
	g, fits := b.head.layout(b.cells, width)
	if !fits {
		return b.drawRecords(width)
	}
	var rows []string
	if !b.resumes {
		rows = append(g.row(b.head.titles, theme.Bold), g.rule("─"))
	}
	for i, cells := range b.cells {
		if g.wraps && (i > 0 || b.resumes) {
			rows = append(rows, g.rule("┄"))
		}
		rows = append(rows, g.row(cells, theme.Plain)...)
	}
	return rows
}

// drawRecords shows a table that is too wide as a list of "title: value" rows.
func (b *block) drawRecords(width int) []string {
	var rows []string
	if len(b.cells) == 0 {
		for _, title := range b.head.titles {
			rows = append(rows, termtext.Wrap(theme.Bold.Paint(title.text()), width)...)
		}
	}
	for i, cells := range b.cells {
		if i > 0 || b.resumes {
			rows = append(rows, theme.Muted.Paint(strings.Repeat("┄", width)))
		}
		for column, c := range cells {
			text := c.text()
			if title := b.head.titles[column].text(); title != "" {
				text = trim(theme.Bold.Paint(title+":") + " " + text)
			}
			rows = append(rows, termtext.Wrap(text, width)...)
		}
	}
	return rows
}

// layout starts each column as narrow as is readable, and shares out the remaining width.
func (h *head) layout(rows [][]*cell, width int) (g grid, fits bool) {
	if h.sample != nil {
		rows = h.sample
	}
	g = grid{widths: make([]int, len(h.align)), align: h.align}
	wanted := make([]int, len(h.align))
	spare := width - columnGap*(len(wanted)-1)
	for i := range wanted {
		whole, word := h.titles[i].measure()
		for _, cells := range rows {
			w, longest := cells[i].measure()
			whole, word = max(whole, w), max(word, longest)
		}
		wanted[i] = max(whole, 1)
		g.widths[i] = min(wanted[i], max(minColumn, min(word, longWord)))
		if h.sample != nil && whole < minColumn {
			g.widths[i] += extraWidth
			wanted[i] += extraWidth
		}
		spare -= g.widths[i]
	}
	if spare < 0 {
		return g, false
	}
	spare = g.grow(wanted, spare)
	g.wraps = !slices.Equal(g.widths, wanted)
	if h.sample != nil {
		for i, w := range wanted {
			wanted[i] = w + w/2
		}
		g.grow(wanted, spare)
	}
	return g, true
}

// grow widens the columns in turn up to wanted, and returns what is left of spare.
func (g *grid) grow(wanted []int, spare int) int {
	for grew := true; grew; {
		grew = false
		for i := range g.widths {
			if spare > 0 && g.widths[i] < wanted[i] {
				g.widths[i]++
				spare, grew = spare-1, true
			}
		}
	}
	return spare
}

// measure returns the widths of the cell's longest line and longest word.
func (c *cell) measure() (whole, word int) {
	for line := range strings.SplitSeq(c.text(), "\n") {
		column := -1
		for part := range strings.SplitSeq(line, " ") {
			w := termtext.Width(part)
			column, word = column+1+w, max(word, w)
		}
		whole = max(whole, column)
	}
	return whole, word
}

func (g *grid) row(cells []*cell, style theme.Style) []string {
	var rows []string
	start := 0
	for i, c := range cells {
		for y, text := range termtext.Wrap(style.Paint(c.text()), g.widths[i]) {
			if y == len(rows) {
				rows = append(rows, "")
			}
			if text != "" {
				at := start + g.align[i].offset(g.widths[i]-termtext.Width(text))
				rows[y] += termtext.Spaces(at-termtext.Width(rows[y])) + text
			}
		}
		start += g.widths[i] + columnGap
	}
	return rows
}

func (g *grid) rule(line string) string {
	parts := make([]string, len(g.widths))
	for i, width := range g.widths {
		parts[i] = strings.Repeat(line, width)
	}
	return theme.Muted.Paint(strings.Join(parts, termtext.Spaces(columnGap)))
}

func (a alignment) offset(spare int) int {
	switch a {
	case right:
		return spare
	case centre:
		return spare / 2
	default:
		return 0
	}
}
