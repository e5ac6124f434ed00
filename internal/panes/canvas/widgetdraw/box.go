package widgetdraw

import (
	"slices"
	"sort"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

// A Spot is a place that the user can be on or click: one control, or a run of
// items one under another.
type Spot struct {
	Node        *widgetset.Node
	X, Y, Width int
	// First is the item at the top. For a column's heading it is the column.
	First   int
	Heading bool
	// Head is how far above Y the headings of a table's rows are, or 0.
	Head int

	starts []int // of each item, from Y, and the end of the last
	order  []int // of a sorted table
}

// Len is the number of items.
func (s Spot) Len() int { return len(s.starts) - 1 }

// Holds reports whether the focus is on an item of the spot.
func (s Spot) Holds(f Focus) bool {
	return !s.Heading && s.Node.Key == f.Key && f.Item >= s.First && f.Item < s.First+s.Len()
}

// Rows returns the rows of the sheet that an item takes.
func (s Spot) Rows(item int) (from, to int) {
	return s.Y + s.starts[item-s.First], s.Y + s.starts[item-s.First+1]
}

// Bottom is the row after the last item.
func (s Spot) Bottom() int { return s.Y + s.starts[s.Len()] }

// Near returns the item at a row of the sheet, or the nearest one.
func (s Spot) Near(y int) int { return s.First + min(max(partAt(s.starts, y-s.Y), 0), s.Len()-1) }

// Source returns the index in Node.Items of an item as it is shown.
func (s Spot) Source(item int) int {
	if s.order == nil {
		return item
	}
	return s.order[item]
}

// At returns the spot that covers a cell.
func (s *Sheet) At(x, y int) (Spot, bool) {
	for _, spot := range s.Spots {
		if x >= spot.X && x < spot.X+spot.Width && y >= spot.Y && y < spot.Bottom() {
			return spot, true
		}
	}
	return Spot{}, false
}

func partAt(starts []int, y int) int { return sort.SearchInts(starts, y+1) - 1 }

// A box is a part of a sheet.
type box struct {
	height int
	row    func(y int) string
	spots  []Spot
	anchor int // from 1, or 0 for none
}

func lines(rows []string, paint Paint) box {
	return box{height: len(rows), row: func(y int) string { return paint.on(rows[y]) }}
}

func line(row string) box { return lines([]string{row}, nil) }

// control is one row that the user can be on.
func (d *Drawer) control(n *widgetset.Node, item int, row string) box {
	width := termtext.Width(row)
	return box{
		height: 1, row: func(int) string { return d.marked(n, item, row, width) },
		spots: []Spot{{Node: n, Width: width, First: item, starts: []int{0, 1}}},
	}
}

// addSpots takes in the spots and the anchor of a part placed at x, y.
func (b *box) addSpots(part box, x, y int) {
	for _, spot := range part.spots {
		spot.X, spot.Y = spot.X+x, spot.Y+y
		b.spots = append(b.spots, spot)
	}
	if b.anchor == 0 && part.anchor > 0 {
		b.anchor = part.anchor + y
	}
}

func stack(parts ...box) box {
	var b box
	starts := make([]int, len(parts))
	for i, part := range parts {
		starts[i] = b.height
		b.addSpots(part, 0, b.height)
		b.height += part.height
	}
	b.row = func(y int) string {
		i := partAt(starts, y)
		return parts[i].row(y - starts[i])
	}
	return b
}

// spaced stacks parts with a blank row between them.
func spaced(parts ...box) box {
	var all []box
	for _, part := range parts {
		if part.height > 0 && all != nil {
			all = append(all, line(""), part)
		} else if part.height > 0 {
			all = append(all, part)
		}
	}
	return stack(all...)
}

const gutter = 2

func beside(parts []box, widths []int) box {
	var b box
	x := 0
	for i, part := range parts {
		b.addSpots(part, x, 0)
		b.height, x = max(b.height, part.height), x+widths[i]+gutter
	}
	b.row = func(y int) string {
		cells := make([]string, len(parts))
		for i, part := range parts {
			if y < part.height {
				cells[i] = part.row(y)
			}
			cells[i] = termtext.Fit(cells[i], widths[i])
		}
		return strings.TrimRight(strings.Join(cells, termtext.Spaces(gutter)), " ")
	}
	return b
}

// flow sets parts side by side, on as many rows as they need.
func flow(parts []box, widths []int, width int) box {
	var rows []box
	for len(parts) > 0 {
		n, used := 1, widths[0]
		for ; n < len(parts) && used+gutter+widths[n] <= width; n++ {
			used += gutter + widths[n]
		}
		rows = append(rows, beside(parts[:n], widths[:n]))
		parts, widths = parts[n:], widths[n:]
	}
	return stack(rows...)
}

// decorated passes each row of a part through change, which puts x cells before it.
func decorated(part box, x int, change func(row string) string) box {
	b := box{height: part.height, row: func(y int) string { return change(part.row(y)) }}
	b.addSpots(part, x, 0)
	return b
}

// hangingIndent puts lead before the first row, and lines the others up under it.
func hangingIndent(lead string, rows []string) []string {
	rows = slices.Clone(rows)
	indent := termtext.Spaces(termtext.Width(lead))
	for i := range rows {
		rows[i], lead = lead+rows[i], indent
	}
	return rows
}
