// Package widgetdraw lays out a widget tree and paints its rows on demand.
//
// Laying out finds how tall each part is, once for a width. A row is painted
// only when it is asked for, so a frame costs what is visible.
package widgetdraw

import (
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
)

// A Paint puts text in a style. A nil one leaves it plain.
type Paint func(text string) string

func (p Paint) on(text string) string {
	if p == nil {
		return text
	}
	return p(text)
}

// A Look is how a view paints. The zero value gives plain text.
type Look struct {
	Bold, Muted, Accent, Agent, Chip, Good, Bad, Link Paint
	// Cursor marks the row or control that the user is on.
	Cursor Paint
	// Markdown and Diff return rows of at most width cells. Code returns a row for each clean line.
	Markdown func(text string, width int) []string
	Diff     func(name string, d *diff.Diff, width int) []string
	Code     func(language string, lines []string) []string
}

// A Focus is the item of a node that the user is on. In a table it counts rows as they are shown.
type Focus struct {
	Key  string
	Item int
}

// A Drawer lays out one widget as it changes, and keeps the costly parts between layouts.
type Drawer struct {
	Look Look
	// MaxItems shortens each list, table and long text to about so many rows. 0 shows all.
	MaxItems int
	// Focus and Typing are read when a row is painted, so moving needs no new layout.
	Focus Focus
	// Typing, if set, draws the text of the focused Input.
	Typing func(width int) string

	static     bool // nobody can use it: every tab shows, and nothing is marked for selection
	unwrapped  bool
	state      widgetset.State
	kept, used map[cacheKey]any
}

// A Sheet is a widget laid out at one width.
type Sheet struct {
	Height int
	Spots  []Spot // in reading order
	// Anchor is the row to keep in view when nobody scrolls: a plan's current step.
	Anchor int
	width  int
	row    func(y int) string
}

// Row paints a row. It is never wider than the sheet, and holds only text and colours.
func (s *Sheet) Row(y int) string {
	if y < 0 || y >= s.Height {
		return ""
	}
	return termtext.Slice(s.row(y), 0, s.width)
}

// Layout lays out a tree. The title of its root is left to the caller.
func (d *Drawer) Layout(t *widgetset.Tree, state widgetset.State, width int) *Sheet {
	width = max(width, 1)
	d.state, d.kept, d.used = state, d.used, map[cacheKey]any{}
	b := d.body(t.Root, width)
	d.kept = nil
	return &Sheet{Height: b.height, Spots: b.spots, Anchor: max(b.anchor-1, 0), width: width, row: b.row}
}

// unbounded is a width that no text fills.
const unbounded = 1 << 24

// maxAligned is the most that a column is padded to where nothing wraps. Without it, one very wide cell would make
// every row as long as itself.
const maxAligned = 120

// Plain returns a whole widget as text. With a width of 0, no line is wrapped.
func Plain(t *widgetset.Tree, state widgetset.State, width int) string {
	d := Drawer{static: true, unwrapped: width <= 0}
	if d.unwrapped {
		width = unbounded
	}
	sheet := d.Layout(t, state, width)
	var rows []string
	if title := t.Root.Text("title"); title != "" {
		rows = wrap(title, width)
	}
	for y := range sheet.Height {
		rows = append(rows, sheet.row(y))
	}
	for i := 0; i < len(rows) && !d.unwrapped; i++ {
		rows[i] = strings.TrimRight(termtext.Slice(rows[i], 0, width), " ")
	}
	return strings.Join(rows, "\n")
}

// cacheKey identifies a costly result by what it depends on.
type cacheKey struct {
	what  string
	of    any // a node, or its text
	width int
	sort  int
}

func cached[T any](d *Drawer, key cacheKey, compute func() T) T {
	value, ok := d.used[key].(T)
	if !ok {
		if value, ok = d.kept[key].(T); !ok {
			value = compute()
		}
		d.used[key] = value
	}
	return value
}

func (d *Drawer) node(n *widgetset.Node, width int) box {
	title := n.Text("title")
	switch {
	case n.Is(widgetset.Card):
		return d.card(n, width)
	case title != "":
		return stack(lines(wrap(title, width), d.Look.Bold), d.body(n, width))
	}
	return d.body(n, width)
}

func (d *Drawer) body(n *widgetset.Node, width int) box {
	switch n.Kind {
	case widgetset.Row:
		return d.row(n, width)
	case widgetset.Tabs:
		return d.tabs(n, width)
	case widgetset.Text:
		return d.shorten(d.text(n.Text("body"), d.tone(n.Text("tone")), width))
	case widgetset.Markdown:
		return d.shorten(d.markdown(n, width))
	case widgetset.Code:
		return d.shorten(d.code(n, width))
	case widgetset.Diff:
		return d.shorten(d.diff(n, width))
	case widgetset.List:
		return d.list(n, width)
	case widgetset.Table:
		return d.table(n, width)
	case widgetset.KeyValue:
		return d.keyValue(n, width)
	case widgetset.Checklist:
		return d.checklist(n, width)
	case widgetset.Badge:
		return d.badge(n, width)
	case widgetset.Progress:
		return d.progress(n, width)
	case widgetset.BarChart:
		return d.barChart(n, width)
	case widgetset.LineChart:
		return d.lineChart(n, width)
	case widgetset.Sparkline:
		return d.sparkline(n, width)
	case widgetset.Form:
		return spaced(d.column(n, width), d.button(n, width))
	case widgetset.Input:
		return d.input(n, width)
	case widgetset.Select, widgetset.MultiSelect, widgetset.Checkbox:
		return d.choice(n, width)
	case widgetset.Button:
		return d.button(n, width)
	case widgetset.FileLink:
		return d.fileLink(n, width)
	}
	return d.column(n, width)
}

// marked paints the row of an item, as the cursor if the user is on it.
func (d *Drawer) marked(n *widgetset.Node, item int, row string, width int) string {
	if d.Focus != (Focus{n.Key, item}) {
		return row
	}
	return d.Look.Cursor.on(termtext.Fit(row, width))
}

func wrap(text string, width int) []string { return termtext.Wrap(termtext.Clean(text), width) }

func oneLine(text string, width int) string { return termtext.Truncate(termtext.Line(text), width) }
