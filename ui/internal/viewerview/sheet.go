package viewerview

import "github.com/copane/copane/internal/panes/viewer"

// A layout turns lines into rows. It draws them in units: a line of source, or
// a block of rendered Markdown.
type layout interface {
	// unit returns the lines that are drawn together with a line.
	unit(line int) viewer.Span
	// rows returns at least one row for the unit that starts at a line.
	rows(first int) []string
}

// A sheet is a snapshot of the viewer with its layout, in which a place can be moved by rows.
type sheet struct {
	viewer.State
	layout
	last   int // the last line known to exist
	height int
	gutter int
}

// A spot is one row of a unit.
type spot struct{ line, row int }

func (a spot) before(b spot) bool { return a.line < b.line || a.line == b.line && a.row < b.row }

func (s *sheet) top() spot { return s.spotAt(s.Place.Top, s.Place.Skip) }

func (s *sheet) setTop(at spot) { s.Place.Top, s.Place.Skip = at.line, at.row }

func (s *sheet) spotAt(line, row int) spot {
	line = s.unit(max(min(line, s.last), 1)).First
	return spot{line, min(row, len(s.rows(line))-1)}
}

// endOf returns the last row of a line's unit.
func (s *sheet) endOf(line int) spot { return s.spotAt(line, viewer.End) }

// step goes a number of rows down, or up if that is negative, and returns how
// many of them lay beyond the end of the document.
func (s *sheet) step(from spot, rows int) (to spot, short int) {
	to = spot{from.line, from.row + rows}
	for to.row < 0 {
		if to.line <= 1 {
			return spot{1, 0}, 0
		}
		to.line = s.unit(to.line - 1).First
		to.row += len(s.rows(to.line))
	}
	for n := len(s.rows(to.line)); to.row >= n; n = len(s.rows(to.line)) {
		next := s.unit(to.line).Last + 1
		if next > s.last {
			return spot{to.line, n - 1}, to.row - n + 1
		}
		to = spot{next, to.row - n}
	}
	return to, 0
}

func (s *sheet) bottom() spot {
	at, _ := s.step(s.top(), s.height-1)
	return at
}

func (s *sheet) scroll(rows int) {
	at, _ := s.step(s.top(), rows)
	s.setTop(at)
}

// scrollTo scrolls as little as it takes to show a row.
func (s *sheet) scrollTo(at spot) {
	if s.bottom().before(at) {
		top, _ := s.step(at, 1-s.height)
		s.setTop(top)
	} else if at.before(s.top()) {
		s.setTop(at)
	}
}

// reveal shows the lines of a span, or as much of its start as fits.
func (s *sheet) reveal(span viewer.Span) {
	s.scrollTo(s.endOf(min(span.Last, span.First+s.height)))
	s.scrollTo(s.spotAt(span.First, 0))
}

// settle does what the place asks for, leaves no empty rows below the end, and
// records which lines show.
func (s *sheet) settle() {
	p := &s.Place
	if p.Reveal {
		span := viewer.Span{First: p.Cursor, Last: p.Cursor}
		if s.Mark.First == p.Cursor {
			span = s.Mark
		}
		s.reveal(span)
		p.Reveal = false
	}
	_, complete := s.Doc.Count()
	if !complete && p.Top > s.last {
		return // a new version of a large file has not been counted this far yet
	}
	s.setTop(s.top())
	if _, short := s.step(s.top(), s.height-1); short > 0 && complete {
		s.scroll(-short)
	}
	p.Bottom = s.unit(s.bottom().line).Last
}

// moveCursor moves a line up or down, after scrolling through one that is taller than the pane.
func (s *sheet) moveCursor(by int) {
	p := &s.Place
	top, bottom := s.top(), s.bottom()
	if by > 0 && bottom.line == p.Cursor && bottom.before(s.endOf(p.Cursor)) || by < 0 && top.line == p.Cursor && top.row > 0 {
		s.scroll(by)
		return
	}
	line := max(min(p.Cursor+by, s.last), 1)
	if line == p.Cursor && p.Top <= line && line <= p.Bottom {
		return
	}
	p.Cursor = line
	s.reveal(viewer.Span{First: line, Last: line})
	if by < 0 {
		s.scrollTo(s.endOf(line))
	}
}

// turnPage scrolls and takes the cursor along, to the very end if there is no further to scroll.
func (s *sheet) turnPage(rows int) {
	p, from := &s.Place, s.top()
	s.scroll(rows)
	s.settle()
	p.Cursor += p.Top - from.line
	if s.top() == from {
		p.Cursor += rows * s.height
	}
	p.Cursor = max(min(p.Cursor, p.Bottom), p.Top)
}

// unitAt returns the lines drawn on a row, which may lie above or below the pane.
func (s *sheet) unitAt(row int) viewer.Span {
	at, _ := s.step(s.top(), row)
	return s.unit(at.line)
}

// chosen returns the selection, or else the cursor's unit.
func (s *sheet) chosen() viewer.Span {
	if span, ok := s.Place.Selection(); ok {
		return span
	}
	return s.unit(s.Place.Cursor)
}
