package viewerview

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// Draw implements pane.View.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	finding := v.find.field != nil || v.find.query != ""
	v.width, v.height = width, max(height-1, 1)
	if finding {
		v.height = max(height-2, 1)
	}
	s := v.currentSheet()
	if s.Doc == nil {
		return pane.Frame{Rows: v.welcome(s, width, height)}
	}
	body := v.body(s, focused)
	frame := pane.Frame{Rows: append([]string{v.header(s, focused)}, body...)}
	if finding {
		frame.Rows = append(frame.Rows, make([]string, max(v.height-len(body), 0))...)
		row, caret := v.find.draw(width)
		frame.Rows = append(frame.Rows[:min(len(frame.Rows), height-1)], row)
		if v.find.field != nil && focused {
			frame.Cursor = &pane.Point{X: min(caret, width-1), Y: height - 1}
		}
	}
	frame.Rows = frame.Rows[:min(len(frame.Rows), height)]
	return frame
}

func (v *View) body(s *sheet, focused bool) []string {
	switch {
	case s.Problem != nil:
		return v.notice(fmt.Sprintf("This file cannot be read: %v.", workspace.Cause(s.Problem)),
			v.host.KeyOf("viewer.reload")+" tries again.")
	case s.Doc.Encoding == textfile.Binary:
		return v.notice(s.Doc.Note, "It is not text, so it is not shown.")
	case s.Doc.Note != "":
		return v.notice(s.Doc.Note, "It will show again when it is back.")
	case s.last == 0:
		return v.notice("This file is empty.", "")
	}
	s.settle()
	v.revealHit(s)
	v.viewer.Move(s.State)
	if !s.Place.Rendered {
		v.source.painter.request(s.State)
	}
	rows := make([]string, 0, v.height)
	for at, short := s.top(), 0; short == 0 && len(rows) < v.height; at, short = s.step(at, 1) {
		rows = append(rows, v.row(s, at, focused))
	}
	return rows
}

func (v *View) notice(text, detail string) []string {
	rows := []string{""}
	for _, row := range termtext.Wrap(termtext.Line(text)+"\n"+theme.Muted.Paint(detail), v.width-2) {
		rows = append(rows, " "+row)
	}
	return rows
}

// gutterWidth is room for a mark, the line number and a space, if the pane can spare it.
func gutterWidth(last, width int) int {
	if gutter := max(len(strconv.Itoa(last)), 3) + 2; width >= 2*gutter {
		return gutter
	}
	return 1
}

func (v *View) row(s *sheet, at spot, focused bool) string {
	text, room := s.rows(at.line)[at.row], v.width-s.gutter
	if !s.Place.Rendered && !v.source.wrap {
		if v.source.lay(at.line).cells > v.left+room {
			text = termtext.Fit(termtext.Slice(text, v.left, v.left+room), room-1) + theme.Muted.Paint("…")
		} else {
			text = termtext.Slice(text, v.left, v.left+room)
		}
	}
	selection, _ := s.Place.Selection()
	atCursor := at.line == s.Place.Cursor && !s.Place.Rendered
	mark, style := " ", theme.Muted
	switch {
	case selection.Has(at.line):
		mark, style, text = "▌", theme.Accent, theme.Row(text, room, focused)
	case s.Mark.Has(at.line):
		mark, style, text = "┃", theme.Agent, theme.Row(text, room, false)
	case atCursor && focused:
		style, text = theme.Accent, theme.Row(text, room, false)
	}
	if atCursor && at.row == 0 && (focused || mark == " ") {
		mark = "›"
	}
	if number := strconv.Itoa(at.line); s.gutter > 1 && at.row == 0 {
		mark += termtext.Spaces(s.gutter-2-len(number)) + number
	}
	return style.Paint(mark) + termtext.Spaces(s.gutter-termtext.Width(mark)) + text
}

func (v *View) header(s *sheet, focused bool) string {
	if s.Offer != "" {
		return v.offer(s)
	}
	status := ""
	for _, text := range statuses(s) {
		if 2*termtext.Width(text) <= v.width {
			status = theme.Muted.Paint(text)
			break
		}
	}
	name, room := termtext.Line(s.Doc.Name), v.width-termtext.Width(status)-2
	if s.Doc.IsPage() {
		name = termtext.Truncate(name, room) // the host matters most
	} else {
		name = termtext.TruncateLeft(name, room)
	}
	if focused {
		name = theme.Bold.Paint(name)
	}
	return termtext.Spread(" "+name, status, v.width)
}

func (v *View) offer(s *sheet) string {
	lead, key := " Agent offers ", v.host.KeyOf("viewer.accept")+" opens it"
	if v.width < 50 {
		lead = " "
	}
	label := termtext.TruncateLeft(termtext.Line(s.Offer), v.width-len(lead)-termtext.Width(key)-1)
	return theme.Agent.Paint(termtext.Spread(lead+label, key, v.width))
}

// statuses returns what the header may say, the longest first. That an encoding is a guess is the last to go.
func statuses(s *sheet) []string {
	e, place := s.Doc.Encoding, position(s)
	name := string(e)
	switch {
	case place == "", e == textfile.UTF8, e == textfile.UTF8BOM:
		return []string{place}
	case e == textfile.UTF8Stray:
		return []string{name + " · " + place, "stray bytes · " + place, "stray bytes"}
	case e.IsGuess():
		return []string{name + " (a guess) · " + place, name + "? · " + place, name + "?", "encoding?"}
	}
	return []string{name + " · " + place}
}

func position(s *sheet) string {
	lines, complete := s.Doc.Count()
	selection, selecting := s.Place.Selection()
	switch {
	case s.Seeking:
		return "counting " + humanize.Comma(int64(lines)) + "…"
	case s.last == 0:
		return ""
	case selecting:
		return strconv.Itoa(selection.Last-selection.First+1) + " selected"
	case s.Place.Rendered:
		return "rendered " + strconv.Itoa(100*s.Place.Bottom/lines) + "%"
	case !complete:
		return strconv.Itoa(s.Place.Cursor) + " · " + humanize.IBytes(uint64(s.Doc.Size))
	}
	return strconv.Itoa(s.Place.Cursor) + "/" + strconv.Itoa(lines)
}

// welcome is the empty pane, which is the first thing that a new user sees.
func (v *View) welcome(s *sheet, width, height int) []string {
	const widest = 46
	keys := [][2]string{
		{v.host.KeyOf("open_file"), "open a file"},
		{v.host.KeyOf("pane.next"), "next pane"},
		{v.host.KeyOf("palette"), "all commands"},
		{v.host.KeyOf("help"), "help"},
	}
	room, column := min(width-2, widest), 0
	for _, key := range keys {
		column = max(column, termtext.Width(key[0]))
	}
	block := termtext.Wrap("You and the agent share this pane.\n"+
		theme.Muted.Paint("It knows which file you have open and what you select, and shows you code here.")+"\n", room)
	for _, key := range keys {
		if key[0] != "" {
			block = append(block, theme.Accent.Paint(termtext.Fit(key[0], column))+"  "+theme.Muted.Paint(key[1]))
		}
	}
	rows := make([]string, max((height-len(block))*2/5, 0))
	for _, row := range block {
		rows = append(rows, strings.Repeat(" ", (width-room)/2)+row)
	}
	if s.Offer != "" {
		rows = append([]string{v.offer(s)}, rows[1:]...)
	}
	return rows[:min(len(rows), height)]
}
