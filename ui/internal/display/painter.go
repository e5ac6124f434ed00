package display

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/text/termtext"
)

// A frame is a whole screen.
type frame struct {
	rows   []string
	width  int
	cursor *tea.Cursor // nil hides it
}

// A painter turns one frame into the next. It writes each changed row from its first changed cell.
type painter struct {
	pens
	last frame // without rows when the screen is unknown
}

func (p *painter) forget() { p.last = frame{} }

func (p *painter) shows(f frame) bool {
	a, b := p.last.cursor, f.cursor
	return slices.Equal(p.last.rows, f.rows) && (a == b || a != nil && b != nil && a.Position == b.Position)
}

// paint leaves the terminal with no style on. Unless the update is atomic, the cursor is hidden while it moves about.
func (p *painter) paint(out *bytes.Buffer, f frame, atomic bool) {
	known := len(p.last.rows) == len(f.rows) && p.last.width == f.width
	changed := 0
	for y, row := range f.rows {
		if !known || row != p.last.rows[y] {
			changed++
		}
	}
	visible := p.last.cursor != nil
	if !known || visible && (f.cursor == nil || changed > 1 && !atomic) {
		visible = false
		out.WriteString(ansi.HideCursor)
	}
	// Where the terminal measures a row otherwise than we do, it must still not scroll.
	out.WriteString(ansi.ResetModeAutoWrap)
	for y, row := range f.rows {
		if !known {
			p.paintRow(out, y, "", row, f.width)
		} else if row != p.last.rows[y] {
			p.paintRow(out, y, p.last.rows[y], row, f.width)
		}
	}
	out.WriteString(ansi.SetModeAutoWrap)
	if f.cursor != nil {
		moveTo(out, f.cursor.X, f.cursor.Y)
		if !visible {
			out.WriteString(ansi.ShowCursor)
		}
	}
	p.last = f
}

// paintRow writes nothing of row but clean text and styles.
func (p *painter) paintRow(out *bytes.Buffer, y int, old, row string, width int) {
	p.style = p.style[:0]
	row, x := p.skipSame(old, row)
	moveTo(out, x, y)
	current, blanks := plainPen, 0 // blanks are spaces not yet written; at the end, erasing is shorter
	for pen := p.pen(); row != ""; {
		unit, cells := termtext.Next(row)
		row = row[len(unit):]
		if cells == 0 {
			if p.read(unit) {
				pen = p.pen()
			}
			continue
		}
		if x+cells > width {
			break
		}
		if unit == " " && pen == plainPen {
			x, blanks = x+1, blanks+1
			continue
		}
		if blanks > 0 {
			current = setPen(out, current, plainPen)
			out.WriteString(termtext.Spaces(blanks))
		}
		current, blanks = setPen(out, current, pen), 0
		writeCell(out, unit, x, y, cells)
		x += cells
	}
	setPen(out, current, plainPen)
	if x-blanks < width {
		out.WriteString(ansi.EraseLineRight)
	}
}

// skipSame reads past what both rows start with, and returns the rest of row and its column.
func (p *painter) skipSame(old, row string) (rest string, x int) {
	for old != "" && row != "" {
		unit, cells := termtext.Next(row)
		if was, _ := termtext.Next(old); was != unit {
			break
		}
		p.read(unit)
		old, row, x = old[len(unit):], row[len(unit):], x+cells
	}
	return row, x
}

// writeCell gives a character of uncertain width exactly its cells, so that borders stay straight in any terminal.
func writeCell(out *bytes.Buffer, unit string, x, y, cells int) {
	unit = termtext.Clean(unit)
	if hasAgreedWidth(unit, cells) {
		out.WriteString(unit)
		return
	}
	out.WriteString(termtext.Spaces(cells))
	moveTo(out, x, y)
	out.WriteString(unit)
	moveTo(out, x+cells, y)
}

// hasAgreedWidth reports whether terminals agree on a character's width.
// They differ over emoji, joined characters and wide symbols.
func hasAgreedWidth(unit string, cells int) bool {
	const longestNarrow = 3 // bytes
	if cells == 1 {
		return len(unit) <= longestNarrow
	}
	r, n := utf8.DecodeRuneInString(unit)
	return n == len(unit) && (r >= '、' && r <= 'ヿ' || r >= '一' && r <= '鿿' || r >= '가' && r <= '힣' || r >= '！' && r <= '～')
}

func setPen(out *bytes.Buffer, current, pen string) string {
	if pen != current {
		out.WriteString(pen)
	}
	return pen
}

func moveTo(out *bytes.Buffer, x, y int) {
	b := strconv.AppendInt(append(out.AvailableBuffer(), "\x1b["...), int64(y+1), 10)
	out.Write(append(strconv.AppendInt(append(b, ';'), int64(x+1), 10), 'H'))
}
