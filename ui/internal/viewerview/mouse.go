package viewerview

import "github.com/copane/copane/ui/internal/pane"

// Drags implements pane.Dragger: a drag selects whole lines, which copy and point as they are in the file.
func (v *View) Drags() {}

// Mouse implements pane.View.
func (v *View) Mouse(m pane.Mouse) {
	row := m.Y - 1 // below the header
	switch {
	case m.Wheel() != 0 && m.Shift && !v.source.wrap && v.viewer.State().LastLine() > 0:
		v.shift(m.Wheel() / pane.WheelRows * sideStep)
	case m.Wheel() != 0:
		v.change(func(s *sheet) { v.scroll(s, m.Wheel()) })
	case m.Kind == pane.Release:
		v.dragFrom = 0
	case m.Kind == pane.Drag:
		v.change(func(s *sheet) { v.drag(s, row) })
	case row < 0:
		v.viewer.AcceptOffer()
	case row < v.height:
		v.change(func(s *sheet) { v.click(s, row, m) })
	}
}

func (v *View) click(s *sheet, row int, m pane.Mouse) {
	p, line := &s.Place, s.unitAt(row).First
	v.dragFrom, v.extending = line, false
	switch {
	case m.Shift && p.Anchor != 0:
		v.dragFrom = p.Anchor
	case m.Shift:
		v.dragFrom = p.Cursor
	case m.Kind == pane.Click:
		p.Cursor, p.Anchor = line, 0
		return
	}
	v.drag(s, row)
}

// drag selects from where the button went down, and scrolls when the mouse is past an edge.
func (v *View) drag(s *sheet, row int) {
	if v.dragFrom == 0 {
		return
	}
	inside := max(min(row, v.height-1), 0)
	s.scroll(row - inside)
	s.settle()
	from, to := s.unit(min(v.dragFrom, s.last)), s.unitAt(inside)
	if to.First < from.First {
		s.Place.Anchor, s.Place.Cursor = from.Last, to.First
	} else {
		s.Place.Anchor, s.Place.Cursor = from.First, to.Last
	}
}
