package widgetdraw

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

// measure returns where each of count parts starts, and where the last ends.
func measure(count int, height func(i int) int) []int {
	starts := make([]int, count+1)
	for i := range count {
		starts[i+1] = starts[i] + height(i)
	}
	return starts
}

// lazyBox is a box of parts that are painted when a row of theirs is asked for.
func lazyBox(starts []int, paint func(i int) []string) box {
	last, rows := -1, []string(nil)
	return box{height: starts[len(starts)-1], row: func(y int) string {
		if i := partAt(starts, y); i != last {
			last, rows = i, paint(i)
		}
		y -= starts[last]
		if y < len(rows) {
			return rows[y]
		}
		return ""
	}}
}

// A run is the items of a node, one under another.
type run struct {
	node  *widgetset.Node
	width int
	// paint returns the rows of an item, as many whatever is selected.
	paint func(item int) []string
	// height, if set, counts those rows more cheaply.
	height func(item int) int
	order  []int // the items as they are shown; nil is their own order
	sort   int
	first  int // the item to start from, where not all can show
}

func (d *Drawer) items(r run) box {
	n, count := r.node, len(r.node.Items)
	if count == 0 {
		return line(d.Look.Muted.on("(empty)"))
	}
	spot := Spot{Node: n, Width: r.width, order: r.order}
	if d.MaxItems > 0 && count > d.MaxItems+1 {
		spot.First, count = min(r.first, count-d.MaxItems), d.MaxItems
	}
	if r.height == nil {
		r.height = func(item int) int { return len(r.paint(item)) }
	}
	spot.starts = cached(d, cacheKey{"items", n, r.width, r.sort}, func() []int {
		return measure(count, func(i int) int { return r.height(spot.Source(spot.First + i)) })
	})
	painted := lazyBox(spot.starts, func(i int) []string { return r.paint(spot.Source(spot.First + i)) })
	b := box{height: painted.height, spots: []Spot{spot}, row: func(y int) string { return d.marked(n, spot.Near(y), painted.row(y), r.width) }}
	return stack(d.more(spot.First, "before"), b, d.more(len(n.Items)-spot.First-count, "more"))
}

func (d *Drawer) list(n *widgetset.Node, width int) box {
	entry, digits := d.state.Of(n), len(strconv.Itoa(len(n.Items)))
	return d.items(run{node: n, width: width, paint: func(i int) []string {
		lead := "• "
		if n.Bool("numbered") {
			lead = fmt.Sprintf("%*d. ", digits, i+1)
		}
		room := termtext.Width(lead)
		lead = d.Look.Muted.on(lead)
		if entry.Has(i) {
			lead = termtext.Fit(d.Look.Accent.on("✓"), room)
		}
		return hangingIndent(lead, wrap(n.Items[i][0], width-room))
	}})
}

func widest(items [][]string, column int) (width int) {
	for _, cells := range items {
		width = max(width, cellWidth(cells[column]))
	}
	return width
}

func cellWidth(text string) int { return termtext.Width(termtext.Line(text)) }

func (d *Drawer) keyValue(n *widgetset.Node, width int) box {
	keys := min(cached(d, cacheKey{what: "keys", of: n}, func() int { return widest(n.Items, 0) }), width*2/5)
	if d.unwrapped {
		keys = min(keys, maxAligned)
	}
	return d.items(run{node: n, width: width, paint: func(i int) []string { return d.pair(n.Items[i][0], n.Items[i][1], keys, width) }})
}

// pair sets a value beside its key, or under a key that is wider than keys.
func (d *Drawer) pair(key, value string, keys, width int) []string {
	rows := wrap(value, width-keys-gutter)
	if cellWidth(key) <= keys {
		return hangingIndent(d.Look.Muted.on(termtext.Fit(termtext.Line(key), keys+gutter)), rows)
	}
	return slices.Concat(termtext.Wrap(d.Look.Muted.on(termtext.Line(key)), width), hangingIndent(termtext.Spaces(keys+gutter), rows))
}

func (d *Drawer) checklist(n *widgetset.Node, width int) box {
	current := slices.Index(n.Statuses, widgetset.Active)
	if current < 0 {
		current = slices.Index(n.Statuses, widgetset.Todo)
	}
	b := d.items(run{node: n, width: width, first: max(current-2, 0), paint: func(i int) []string {
		sign, paint := d.status(n.Statuses[i])
		return hangingIndent(sign+" ", termtext.Wrap(paint.on(termtext.Clean(n.Items[i][0])), width-2))
	}})
	if len(b.spots) > 0 && b.spots[0].Holds(Focus{n.Key, current}) {
		from, _ := b.spots[0].Rows(current)
		b.anchor = from + 1
	}
	return b
}

func (d *Drawer) status(status widgetset.Status) (sign string, text Paint) {
	switch status {
	case widgetset.Done:
		return d.Look.Good.on("✓"), d.Look.Muted
	case widgetset.Active:
		return d.Look.Accent.on("▸"), d.Look.Bold
	case widgetset.Failed:
		return d.Look.Bad.on("✗"), nil
	case widgetset.Skipped:
		return d.Look.Muted.on("–"), d.Look.Muted
	}
	return d.Look.Muted.on("○"), nil
}
