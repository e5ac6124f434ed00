package buffer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/termtext"
)

// A line is wrapped from its start. So that a frame of a huge line stays cheap,
// such a line also breaks at each multiple of grid bytes into the text.
const grid = 2048

// A Row is the range of text on one row of the screen.
type Row struct {
	Start, End int
	// last is set when the caret at End is still on this row.
	last bool
}

// A Run is clean text of one kind.
type Run struct {
	Text string
	Kind Kind
}

// A Layout is a Doc wrapped to a width. Each method costs only the rows it touches.
type Layout struct {
	doc  Doc
	room int // cells for text; one more is kept for the caret
}

// Wrap lays the Doc out in width cells.
func (d Doc) Wrap(width int) Layout { return Layout{doc: d, room: max(width-1, 1)} }

// forcedBreak reports whether a huge line is broken at offset.
func (d Doc) forcedBreak(offset int) bool {
	point := offset - offset%grid
	if point == 0 || offset-point >= utf8.UTFMax || offset >= len(d.text) {
		return false
	}
	for !between(d.text, point) {
		point++
	}
	from := offset - grid/2
	if point != offset || strings.Contains(d.text[from:offset+1], "\n") {
		return false
	}
	for _, m := range d.marks[d.firstMark(from):] {
		if m.Start >= offset {
			break
		}
		if m.Kind == Folded || m.Kind == Chip && m.End > offset {
			return false
		}
	}
	return true
}

// blockStart is the nearest offset, at or before offset, where a row starts at any width.
func (d Doc) blockStart(offset int) int {
	for offset > 0 && !d.forcedBreak(offset) {
		switch m := d.markAt(offset - 1); {
		case m.atom():
			offset = m.Start
		case d.text[offset-1] == '\n':
			return offset
		default:
			offset--
		}
	}
	return offset
}

// A unit is what the caret steps over, as it is drawn.
type unit struct {
	Run
	end, cells int
}

func (l Layout) unit(offset, column int) unit {
	m := l.doc.markAt(offset)
	if m.atom() {
		label := termtext.Truncate(termtext.Line(m.label), l.room)
		return unit{Run{label, m.Kind}, m.End, termtext.Width(label)}
	}
	raw := cluster(l.doc.text[offset:m.End])
	if offset%grid+len(raw) > grid {
		for i := 1; i < len(raw); i++ {
			if l.doc.forcedBreak(offset + i) {
				raw = raw[:i]
			}
		}
	}
	shown := termtext.Clean(raw)
	if raw == "\t" {
		shown = termtext.Spaces(min(termtext.TabWidth-column%termtext.TabWidth, l.room))
	}
	return unit{Run{shown, m.Kind}, offset + len(raw), termtext.Width(shown)}
}

// rowFrom returns the row that starts at start. It ends after a space where it can.
func (l Layout) rowFrom(start int) Row {
	text, column, gap := l.doc.text, 0, 0
	for at := start; at < len(text); {
		if at > start && l.doc.forcedBreak(at) {
			return Row{Start: start, End: at}
		}
		if text[at] == '\n' && !l.doc.markAt(at).atom() {
			return Row{Start: start, End: at, last: true}
		}
		u := l.unit(at, column)
		if column > 0 && column+u.cells > l.room {
			switch {
			case u.Text == " " && column <= l.room:
				return Row{Start: start, End: u.end}
			case gap > 0 && u.cells < 2:
				return Row{Start: start, End: gap}
			}
			return Row{Start: start, End: at}
		}
		if at, column = u.end, column+u.cells; u.Text == " " || u.cells > 1 {
			gap = at
		}
	}
	return Row{Start: start, End: len(text), last: true}
}

// RowAt returns the row that holds an offset.
func (l Layout) RowAt(offset int) Row {
	row := l.rowFrom(l.doc.blockStart(offset))
	for offset > row.End || offset == row.End && !row.last {
		row, _ = l.Below(row)
	}
	return row
}

// Below returns the next row. At the end it returns row and false.
func (l Layout) Below(row Row) (Row, bool) {
	switch {
	case !row.last:
		return l.rowFrom(row.End), true
	case row.End < len(l.doc.text):
		return l.rowFrom(row.End + 1), true
	}
	return row, false
}

// Above returns the row before. At the start it returns row and false.
func (l Layout) Above(row Row) (Row, bool) {
	if row.Start == 0 {
		return row, false
	}
	return l.RowAt(row.Start - 1), true
}

// Window returns up to height rows that include the caret's, starting as near
// to the offset top as they can, and the index of the caret's row.
func (l Layout) Window(top, height int) (rows []Row, caret int) {
	rows = []Row{l.RowAt(l.doc.caret)}
	growUp := func(limit int) {
		for len(rows) < height && rows[0].Start > limit {
			above, _ := l.Above(rows[0])
			rows, caret = slices.Insert(rows, 0, above), caret+1
		}
	}
	growUp(top)
	for len(rows) < height {
		below, ok := l.Below(rows[len(rows)-1])
		if !ok {
			break
		}
		rows = append(rows, below)
	}
	growUp(0)
	return rows, caret
}

// Column is the cell of a row at which an offset lies.
func (l Layout) Column(row Row, offset int) int {
	column := 0
	for at := row.Start; at < offset; {
		u := l.unit(at, column)
		at, column = u.end, column+u.cells
	}
	return column
}

// Offset is the place on a row that is nearest to a cell.
func (l Layout) Offset(row Row, cell int) int {
	at, column := row.Start, 0
	for at < row.End {
		u := l.unit(at, column)
		if cell <= column+(u.cells-1)/2 || u.end == row.End && !row.last {
			break
		}
		at, column = u.end, column+u.cells
	}
	return at
}

// Runs returns a row as it is drawn.
func (l Layout) Runs(row Row) []Run {
	var runs []Run
	for at, column := row.Start, 0; at < row.End; {
		u := l.unit(at, column)
		if last := len(runs) - 1; last >= 0 && runs[last].Kind == u.Kind {
			runs[last].Text += u.Text
		} else {
			runs = append(runs, u.Run)
		}
		at, column = u.end, column+u.cells
	}
	return runs
}

// Summary returns about the first limit bytes as they are drawn, on one line.
func (d Doc) Summary(limit int) string {
	var b strings.Builder
	for at := 0; at < len(d.text) && b.Len() < limit; {
		m := d.markAt(at)
		part := m.label
		if !m.atom() {
			part = strings.ToValidUTF8(d.text[at:min(m.End, at+limit)], "")
		}
		b.WriteString(part)
		at = m.End
	}
	return termtext.Line(strings.Join(strings.Fields(b.String()), " "))
}
