package canvasview

import (
	"slices"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A page is the user's place in one widget.
type page struct {
	widget *canvas.Widget
	drawer *widgetdraw.Drawer
	sheet  *widgetdraw.Sheet
	stops  []widgetdraw.Spot // where the cursor can be
	width  int
	theme  int

	focus       widgetdraw.Focus
	top, height int
	moved       bool // the user has chosen what shows
	anchor      int  // the row of a pinned plan's step, when the window last followed it

	field       *field.Field
	typed       [2]string // the key and text of the Input that field was last in step with
	commandMode bool      // on an Input, but keys are commands
}

// newPage has no height yet, so every row counts as visible until the first frame.
func newPage() *page { return &page{height: pane.Far, theme: -1} }

func (p *page) sync(w *canvas.Widget, width int) {
	if p.theme != theme.Version {
		p.drawer, p.theme, p.widget = newDrawer(0), theme.Version, nil
	}
	if p.widget == w && p.width == width {
		return
	}
	reflowed := p.width != width && p.moved && p.shows()
	p.widget, p.width, p.sheet = w, width, p.drawer.Layout(w.Tree, w.State, width)
	p.stops = slices.DeleteFunc(slices.Clone(p.sheet.Spots), func(s widgetdraw.Spot) bool { return s.Heading })
	if p.stop() < 0 {
		p.refocus()
	}
	if reflowed {
		p.reveal()
	}
}

// refocus moves the cursor when the item that it was on has gone.
func (p *page) refocus() {
	lost := p.focus
	p.focus = widgetdraw.Focus{}
	// What waits for an answer comes before rows that are only there to read.
	first := max(slices.IndexFunc(p.stops, func(s widgetdraw.Spot) bool { return s.Node.Is(answerable...) }), 0)
	for i, s := range p.stops {
		if s.Node.Key == lost.Key {
			p.focus = widgetdraw.Focus{Key: lost.Key, Item: s.First + s.Len() - 1}
		} else if i == first && p.focus == (widgetdraw.Focus{}) {
			p.focus = p.entryFocus(s, 1)
		}
	}
}

// entryFocus is the item at which the cursor comes to a node, going down (1) or up (-1).
func (p *page) entryFocus(s widgetdraw.Spot, direction int) widgetdraw.Focus {
	f := widgetdraw.Focus{Key: s.Node.Key, Item: s.First}
	if s.Node.Is(widgetset.Tabs) {
		f.Item = p.widget.State.Of(s.Node).Chosen[0]
	} else if direction < 0 {
		f.Item += s.Len() - 1
	}
	return f
}

func (p *page) stop() int {
	return slices.IndexFunc(p.stops, func(s widgetdraw.Spot) bool { return s.Holds(p.focus) })
}

func (p *page) spot() (widgetdraw.Spot, bool) {
	if i := p.stop(); i >= 0 {
		return p.stops[i], true
	}
	return widgetdraw.Spot{}, false
}

// shows reports whether the cursor is in the window. Out of sight, it is not acted on.
func (p *page) shows() bool {
	spot, ok := p.spot()
	if !ok {
		return false
	}
	from, to := spot.Rows(p.focus.Item)
	return to > p.top && from < p.top+p.height
}

// on returns the spot under the cursor, if that shows and is of one of the kinds.
func (p *page) on(kinds ...widgetset.Kind) (widgetdraw.Spot, bool) {
	spot, _ := p.spot()
	return spot, p.shows() && spot.Node.Is(kinds...)
}

// typing returns the field of the Input that takes the keys, or nil.
func (p *page) typing() (*field.Field, *widgetset.Node) {
	spot, ok := p.on(widgetset.Input)
	if !ok || p.commandMode {
		return nil, nil
	}
	if now := [2]string{spot.Node.Key, p.widget.State.Of(spot.Node).Text}; p.typed != now {
		p.field, p.typed = field.New(now[1]), now
	}
	return p.field, spot.Node
}

// stickyHeadings returns the rows of the sheet that cover the top of the window: the
// headings of a table that has scrolled past them.
func (p *page) stickyHeadings() (from, count int) {
	for _, s := range p.stops {
		if s.Head > 0 && s.Y-s.Head < p.top && p.top+s.Head < s.Bottom() && p.height > 2*s.Head {
			return s.Y - s.Head, s.Head
		}
	}
	return 0, 0
}

// sheetRow is the row of the sheet that shows at a row of the window.
func (p *page) sheetRow(y int) int {
	if from, count := p.stickyHeadings(); y < count {
		return from + y
	}
	return p.top + y
}

func (p *page) draw(height int, focused bool) (rows []string, caret *pane.Point) {
	shrank := height < p.height && focused && p.moved && p.shows()
	p.height = max(height, 1)
	if shrank {
		p.reveal()
	} else if p.widget.Pinned && !focused && (!p.moved || p.anchor != p.sheet.Anchor) {
		p.top, p.anchor, p.moved = p.sheet.Anchor-p.height/2, p.sheet.Anchor, false
	}
	p.clamp()
	p.drawer.Focus, p.drawer.Typing = widgetdraw.Focus{}, nil
	if focused {
		p.drawer.Focus = p.focus
	}
	if f, _ := p.typing(); focused && f != nil && height > 0 {
		spot, _ := p.spot()
		row, column := f.Draw("", max(spot.Width-2*widgetdraw.InputLead, 1))
		p.drawer.Typing = func(int) string { return row }
		caret = &pane.Point{X: min(spot.X+widgetdraw.InputLead+column, p.width-1), Y: spot.Y - p.top}
	}
	for y := range min(height, p.sheet.Height-p.top) {
		rows = append(rows, withoutCardMarks(p.sheet.Row(p.sheetRow(y))))
	}
	return rows, caret
}

func (p *page) clamp() { p.top = max(min(p.top, p.sheet.Height-p.height), 0) }
