package widgetdraw

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

// minCell is the least width that a column is squeezed to. Where even that does
// not fit, each row is drawn as a record, with a line for each cell.
const minCell = 10

type column struct {
	width   int
	numeric bool
}

type table struct {
	*Drawer
	node    *widgetset.Node
	entry   widgetset.Entry
	columns []column
	margin  int // for the mark of a selected row
}

func (d *Drawer) table(n *widgetset.Node, width int) box {
	t := table{Drawer: d, node: n, entry: d.state.Of(n), margin: 2}
	if d.static && len(t.entry.Chosen) == 0 {
		t.margin = 0
	}
	t.columns = slices.Clone(cached(d, cacheKey{what: "columns", of: n}, t.measureColumns))
	r := run{node: n, width: width, sort: t.entry.Sort}
	if r.sort != 0 {
		r.order = cached(d, cacheKey{what: "order", of: n, sort: r.sort}, func() []int { return sorted(n.Items, r.sort) })
	}
	if !t.fitColumns(width - t.margin - gutter*(len(t.columns)-1)) {
		r.paint = func(i int) []string { return t.record(i, width) }
		return d.items(r)
	}
	r.paint, r.height = t.gridRow, t.gridHeight
	head := t.head()
	b := stack(head, d.items(r))
	if last := &b.spots[len(b.spots)-1]; !last.Heading {
		last.Head = head.height
	}
	return b
}

func (t table) measureColumns() []column {
	columns := make([]column, len(t.node.Columns))
	for c, name := range t.node.Columns {
		columns[c] = column{width: max(widest(t.node.Items, c), cellWidth(name), 1), numeric: len(t.node.Items) > 0}
		if t.unwrapped {
			columns[c].width = min(columns[c].width, maxAligned)
		}
		for _, cells := range t.node.Items {
			if _, unit, ok := quantity(cells[c]); cells[c] != "" && (!ok || len(unit) > maxUnit) {
				columns[c].numeric = false
				break
			}
		}
	}
	return columns
}

// fitColumns narrows the widest columns until all fit in room, and reports whether they can.
func (t table) fitColumns(room int) bool {
	total := func(limit int) (sum int) {
		for _, c := range t.columns {
			sum += min(c.width, limit)
		}
		return sum
	}
	if room >= 0 && total(room+1) <= room {
		return true
	}
	limit := sort.Search(room+1, func(limit int) bool { return total(limit) > room }) - 1
	if limit < minCell {
		return false
	}
	for i := range t.columns {
		t.columns[i].width = min(t.columns[i].width, limit)
	}
	return true
}

// head is the names of the columns over a rule, which has an arrow under the sorted one.
func (t table) head() box {
	names, rules := t.grid(t.node.Columns), make([]string, len(t.columns))
	var spots []Spot
	x := t.margin
	for c, column := range t.columns {
		rules[c] = t.Look.Muted.on(strings.Repeat("─", column.width))
		if arrow := t.arrow(c); arrow != "" {
			rules[c] = t.Look.Accent.on(arrow + strings.Repeat("─", column.width-1))
		}
		spots = append(spots, Spot{Node: t.node, X: x, Width: column.width, First: c, Heading: true, starts: []int{0, len(names) + 1}})
		x += column.width + gutter
	}
	margin := termtext.Spaces(t.margin)
	b := stack(lines(hangingIndent(margin, names), t.Look.Bold), line(margin+strings.Join(rules, termtext.Spaces(gutter))))
	b.spots = spots
	return b
}

func (t table) arrow(column int) string {
	switch t.entry.Sort {
	case column + 1:
		return "▲"
	case -column - 1:
		return "▼"
	}
	return ""
}

func (t table) mark(item int) string {
	if t.entry.Has(item) {
		return t.Look.Accent.on("✓ ")
	}
	return termtext.Spaces(t.margin)
}

func (t table) gridRow(item int) []string {
	return hangingIndent(t.mark(item), t.grid(t.node.Items[item]))
}

// room is the width at which a column's cells wrap.
func (t table) room(column int) int {
	if t.unwrapped {
		return unbounded
	}
	return t.columns[column].width
}

func (t table) gridHeight(item int) int {
	height := 1
	for c, text := range t.node.Items[item] {
		if width := t.room(c); strings.Contains(text, "\n") || cellWidth(text) > width {
			height = max(height, len(wrap(text, width)))
		}
	}
	return height
}

func (t table) grid(cells []string) []string {
	wrapped, height := make([][]string, len(cells)), 0
	for c, text := range cells {
		wrapped[c] = wrap(text, t.room(c))
		height = max(height, len(wrapped[c]))
	}
	rows, parts := make([]string, height), make([]string, len(cells))
	for y := range rows {
		for c, column := range t.columns {
			text := ""
			if y < len(wrapped[c]) {
				text = wrapped[c][y]
			}
			width := termtext.Width(text)
			if column.numeric && width < column.width {
				text = termtext.Spaces(column.width-width) + text
			}
			parts[c] = termtext.Fit(text, max(column.width, min(width, t.room(c))))
		}
		rows[y] = strings.TrimRight(strings.Join(parts, termtext.Spaces(gutter)), " ")
	}
	return rows
}

// record heads a row with its first cell, and names each of the others.
func (t table) record(item, width int) []string {
	cells, names := t.node.Items[item], 0
	for _, name := range t.node.Columns[1:] {
		names = max(names, cellWidth(name)+1) // with room for an arrow
	}
	lead := t.Look.Muted.on("• ")
	if t.entry.Has(item) {
		lead = t.mark(item)
	}
	rows := termtext.Wrap(t.Look.Bold.on(termtext.Clean(cells[0])), width-2)
	for c := 1; c < len(cells); c++ {
		rows = append(rows, t.pair(t.node.Columns[c]+t.arrow(c), cells[c], min(names, width*2/5), width-2)...)
	}
	return hangingIndent(lead, rows)
}

// sorted returns the order of the rows by a column from 1, descending if it is
// negative. Empty cells come last either way.
func sorted(rows [][]string, by int) []int {
	c, direction := by-1, 1
	if by < 0 {
		c, direction = -by-1, -1
	}
	keys, order := make([]sortKey, len(rows)), make([]int, len(rows))
	for i, cells := range rows {
		keys[i], order[i] = keyOf(cells[c]), i
	}
	slices.SortFunc(order, func(a, b int) int {
		if emptyA, emptyB := rows[a][c] == "", rows[b][c] == ""; emptyA != emptyB {
			return cmp.Compare(rows[b][c], rows[a][c])
		}
		return cmp.Or(direction*keys[a].compare(keys[b]), a-b)
	})
	return order
}
