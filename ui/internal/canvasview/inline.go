package canvasview

import (
	"fmt"
	"slices"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	inlineRows  = 18
	inlineItems = 8
	// inlineMargin is the width of the frame's left side.
	inlineMargin = 2
)

// An inline is a widget as the transcript shows it.
type inline struct {
	widget *canvas.Widget
	width  int
	theme  int
	key    string // that opens it
	drawer *widgetdraw.Drawer
	sheet  *widgetdraw.Sheet
	rows   []string
}

// Inline returns a widget's rows for the transcript, at most 20, or none if
// there is no such widget. The caller must not change them.
func (v *View) Inline(id string, width int) []string {
	if in := v.inline(id, width); in != nil {
		return in.rows
	}
	return nil
}

// Pointer returns what points at a widget, if there is one with the id.
func (v *View) Pointer(id string) (reference.Pointer, bool) {
	if w := v.canvas.Widget(id); w != nil {
		return w.Pointer(), true
	}
	return reference.Pointer{}, false
}

func (v *View) inline(id string, width int) *inline {
	w, in := v.canvas.Widget(id), v.inlines[id]
	if w == nil {
		return nil
	}
	if in == nil || in.theme != theme.Version {
		in = &inline{theme: theme.Version, drawer: newDrawer(inlineItems)}
		v.inlines[id] = in
	}
	if key := v.openKey(w); in.widget != w || in.width != width || in.key != key {
		in.widget, in.width, in.key, in.sheet = w, width, key, in.drawer.Layout(w.Tree, w.State, width-inlineMargin)
		in.rows = in.framed()
	}
	return in
}

// openKey names what opens a widget: the key reaches only the newest.
func (v *View) openKey(w *canvas.Widget) string {
	widgets, _ := v.canvas.Widgets()
	if key := v.host.KeyOf("canvas.open"); key != "" && len(widgets) > 0 && widgets[len(widgets)-1].ID == w.ID {
		return key
	}
	return "click"
}

// framed puts every row behind the agent's colour, between two rows that copane writes.
func (in *inline) framed() []string {
	rows := []string{theme.Agent.Paint("╭ widget ") + theme.Bold.Paint(in.widget.Title())}
	shown := min(in.sheet.Height, inlineRows)
	for y := range shown {
		rows = append(rows, theme.Agent.Paint("│ ")+in.sheet.Row(y))
	}
	rows = append(rows, theme.Agent.Paint("╰ ")+in.hint(in.sheet.Height-shown))
	for i, row := range rows {
		rows[i] = withoutCardMarks(termtext.Truncate(row, in.width))
	}
	return rows
}

func (in *inline) hint(hidden int) string {
	verb := " opens"
	asks := func(n *widgetset.Node) bool { return n.Is(widgetset.Form, widgetset.Button, widgetset.Input) }
	sent := func(n *widgetset.Node) bool { return in.widget.State.Of(n).Sent }
	if nodes := in.widget.Tree.Nodes; slices.ContainsFunc(nodes, asks) && !slices.ContainsFunc(nodes, sent) {
		verb = " to answer"
	}
	if hidden > 0 {
		verb += fmt.Sprintf(" · %d more ↓", hidden)
	}
	if in.widget.Pinned {
		verb += " · pinned"
	}
	return in.key + theme.Muted.Paint(verb+" · "+in.widget.ID)
}

// Click takes a click at a cell of the rows that Inline gave. It presses or
// selects what is there, and otherwise opens the widget.
func (v *View) Click(id string, width, x, y int) {
	in := v.inlines[id]
	if in == nil || in.width != width {
		in = v.inline(id, width)
		if in == nil {
			return
		}
	}
	spot, ok := in.sheet.At(x-inlineMargin, y-1)
	ok = ok && y < len(in.rows)-1
	if ok && v.activateItem(in.widget, spot, spot.Near(y-1)) {
		v.inline(id, width)
		return
	}
	v.Open(id)
	if ok {
		v.goTo(widgetdraw.Focus{Key: spot.Node.Key, Item: spot.Near(y - 1)})
	}
}
