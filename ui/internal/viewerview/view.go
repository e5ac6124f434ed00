// Package viewerview draws the Viewer pane.
//
// The viewer holds the user's place, since the agent sees and moves it too.
// Every key and frame here takes a snapshot of it, works out the new place from
// how the lines are laid out, and hands that back.
package viewerview

import (
	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/ui/internal/pane"
)

// A View is the Viewer pane.
type View struct {
	host   pane.Host
	viewer *viewer.Viewer

	width, height int // of the text, as last drawn
	name          string
	source        source
	rendered      *rendered
	find          find
	left          int  // columns scrolled off while long lines do not wrap
	extending     bool // moving extends the selection, as after v
	dragFrom      int  // the line on which the mouse button went down
}

var _ pane.Dragger = (*View)(nil)

// New returns the view of a viewer.
func New(host pane.Host, state *viewer.Viewer) *View {
	v := &View{host: host, viewer: state, width: 80, height: 24}
	v.source.wrap, v.source.painter.redraw = true, host.Redraw
	return v
}

// Inherit takes the user's choice of wrapping from the view that this one replaces.
func (v *View) Inherit(old *View) { v.source.wrap = old.source.wrap }

// Title implements pane.Pane. A dot says that the agent has something on offer.
func (v *View) Title() string {
	if v.viewer.State().Offer != "" {
		return "Viewer •"
	}
	return "Viewer"
}

// Escape implements pane.View.
func (v *View) Escape() bool {
	if v.find.field != nil || v.find.searching() {
		v.cancelFind()
		return true
	}
	if v.find.query != "" && v.viewer.State().Place.Anchor == 0 {
		v.find.set("")
		return true
	}
	return v.viewer.Dismiss()
}

// currentSheet returns the document as it is now laid out.
func (v *View) currentSheet() *sheet {
	s := &sheet{State: v.viewer.State(), height: v.height}
	s.last = s.LastLine()
	if s.Doc == nil {
		return s
	}
	if s.Doc.Name != v.name {
		v.name, v.left, v.rendered = s.Doc.Name, 0, nil
		v.find.forget()
	}
	v.extending = v.extending && s.Place.Anchor != 0
	if s.Place.Rendered && s.last > 0 {
		if v.rendered == nil || v.rendered.doc != s.Doc {
			v.rendered = newRendered(s.Doc)
		}
		s.gutter = 1
		v.rendered.width = max(v.width-s.gutter, 1)
		s.layout = v.rendered
		return s
	}
	s.gutter = gutterWidth(s.last, v.width)
	v.source.prepare(s.State, max(v.width-s.gutter, 1), &v.find)
	s.layout = &v.source
	return s
}

// change lets edit move the place in a document that has lines.
func (v *View) change(edit func(*sheet)) {
	s := v.currentSheet()
	if s.last == 0 {
		return
	}
	s.settle()
	edit(s)
	s.settle()
	v.viewer.Move(s.State)
}
