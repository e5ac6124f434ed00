package canvasview

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

// repeatGuard is how long the same event counts as the same press, as in a double click.
const repeatGuard = time.Second

// activateItem does what a click or Enter does on an item, and reports whether there is such a thing.
func (v *View) activateItem(w *canvas.Widget, spot widgetdraw.Spot, item int) bool {
	n := spot.Node
	entry := w.State.Of(n)
	switch {
	case spot.Heading:
		entry.Sort = nextSort(entry.Sort, spot.First+1)
		v.canvas.Enter(w, n, entry)
	case n.Is(choosable...):
		v.canvas.Enter(w, n, n.Toggle(entry, spot.Source(item)))
	case n.Is(widgetset.Button, widgetset.Form):
		v.press(w, n)
	case n.Is(widgetset.FileLink):
		v.follow(n)
	default:
		return false
	}
	return true
}

var choosable = []widgetset.Kind{widgetset.List, widgetset.Table, widgetset.Tabs, widgetset.Select, widgetset.MultiSelect, widgetset.Checkbox}

var answerable = append([]widgetset.Kind{widgetset.Input, widgetset.Button}, choosable...)

// nextSort goes from ascending to descending to the agent's order.
func nextSort(sort, column int) int {
	switch sort {
	case column:
		return -column
	case -column:
		return 0
	}
	return column
}

func (v *View) press(w *canvas.Widget, n *widgetset.Node) {
	if v.answer != nil {
		v.answer(w, n)
		return
	}
	if missing := n.Missing(w.State); missing != nil {
		v.Open(w.ID)
		v.focusNode(w, missing)
		v.host.Say(termtext.Truncate(termtext.Line(missing.Label()), 40) + " is required.")
		return
	}
	event := w.Event(n)
	if event == v.sent && time.Since(v.sentAt) < repeatGuard {
		return
	}
	v.sent, v.sentAt = event, time.Now()
	v.canvas.Enter(w, n, widgetset.Entry{Sent: true})
	v.send(event)
}

// focusNode puts the cursor on a node, and opens the tabs that it is in.
func (v *View) focusNode(w *canvas.Widget, target *widgetset.Node) {
	for _, n := range w.Tree.Nodes {
		if n.Is(widgetset.Tabs) {
			i := slices.IndexFunc(n.Children, func(tab *widgetset.Node) bool { return contains(tab, target) })
			if i >= 0 {
				v.canvas.Enter(w, n, widgetset.Entry{Chosen: []int{i}})
			}
		}
	}
	v.goTo(widgetdraw.Focus{Key: target.Key})
}

// goTo moves the cursor of the open widget.
func (v *View) goTo(f widgetdraw.Focus) {
	if p, ok := v.current(); ok {
		p.goTo(f)
	}
}

func contains(n, target *widgetset.Node) bool {
	return n == target || slices.ContainsFunc(n.Children, func(child *widgetset.Node) bool { return contains(child, target) })
}

func (v *View) follow(link *widgetset.Node) {
	params := map[string]string{"path": link.Text("path")}
	if first := link.Int("line"); first > 0 {
		params["start_line"] = strconv.Itoa(first)
		if last := link.Int("end_line"); last > first {
			params["end_line"] = strconv.Itoa(last)
		}
	}
	v.host.Act("show_file", params)
}

// row returns the node and the index of the row under the cursor, if it is on one.
func (p *page) row() (n *widgetset.Node, item int, ok bool) {
	if spot, _ := p.spot(); p.shows() && canvas.HasRows(spot.Node) {
		return spot.Node, spot.Source(p.focus.Item), true
	}
	return nil, 0, false
}

func (v *View) point(p *page) {
	if n, item, ok := p.row(); ok {
		v.host.Point(p.widget.RowPointer(n, item))
	} else {
		v.host.Point(p.widget.Pointer())
	}
}

// copyRows copies the selected rows of the list or table that the cursor is in, or else the widget.
func (v *View) copyRows(p *page) {
	spot, ok := p.on(widgetset.List, widgetset.Table)
	if !ok || len(p.widget.State.Of(spot.Node).Chosen) == 0 {
		v.host.Copy(v.canvas.Plain(p.widget.ID, 0))
		return
	}
	var lines []string
	for item := range spot.Len() {
		if source := spot.Source(item); p.widget.State.Of(spot.Node).Has(source) {
			lines = append(lines, rowText(spot.Node, source))
		}
	}
	v.host.Copy(strings.Join(lines, "\n"))
}

func rowText(n *widgetset.Node, item int) string {
	return termtext.Clean(strings.Join(canvas.Cells(n, item), "\t"))
}
