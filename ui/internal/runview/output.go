package runview

import (
	"cmp"

	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const maxWrapped = 256

// A place is one row of a wrapped line. Holding the window by a place keeps
// the text still while lines come and go around it.
type place struct{ line, row int }

func (p place) before(q place) bool {
	return cmp.Or(cmp.Compare(p.line, q.line), cmp.Compare(p.row, q.row)) < 0
}

// An output is a window onto a job's lines. While following it shows the end
// and has no cursor.
type output struct {
	run.Output
	job           run.Job
	width, height int

	following   bool
	top, cursor place
	selecting   bool
	anchor      int // the line where the selection began

	wrapped map[string][]string
	version int // theme.Version, when wrapped was begun
}

// show takes newer output, unless a flood has pushed out of it what the user is reading.
func (o *output) show(job run.Job, latest run.Output) {
	if job.ID != o.job.ID || !job.Started.Equal(o.job.Started) {
		o.follow()
	}
	o.job = job
	if from, _, _ := o.selection(); o.following || latest.First <= min(o.top.line, from) {
		o.Output = latest
	}
	o.clamp()
}

func (o *output) follow() { o.following, o.selecting = true, false }

// clamp brings the window and the cursor back within the lines that there are.
func (o *output) clamp() {
	lastTop := o.step(o.last(), 1-o.height)
	if o.following {
		o.top, o.cursor = lastTop, o.last()
		return
	}
	o.top, o.cursor = o.step(o.top, 0), o.step(o.cursor, 0)
	if lastTop.before(o.top) {
		o.top = lastTop
	}
}

func (o *output) rows(line int) []string {
	text := o.Line(line).Text
	if o.wrapped == nil || len(o.wrapped) > maxWrapped || o.version != theme.Version {
		o.wrapped, o.version = map[string][]string{}, theme.Version
	}
	rows, ok := o.wrapped[text]
	if !ok {
		rows = termtext.Break(text, o.width)
		o.wrapped[text] = rows
	}
	return rows
}

func (o *output) last() place {
	line := max(o.End-1, o.First)
	return place{line, len(o.rows(line)) - 1}
}

// step returns the place some rows on from p, or the end that comes first.
func (o *output) step(p place, rows int) place {
	switch {
	case rows <= -pane.Far:
		return place{line: o.First}
	case rows >= pane.Far:
		return o.last()
	}
	p.line = max(min(p.line, o.End-1), o.First)
	p.row = min(p.row, len(o.rows(p.line))-1) + rows
	for p.row < 0 && p.line > o.First {
		p.line--
		p.row += len(o.rows(p.line))
	}
	for p.row >= len(o.rows(p.line)) && p.line < o.End-1 {
		p.row -= len(o.rows(p.line))
		p.line++
	}
	p.row = max(min(p.row, len(o.rows(p.line))-1), 0)
	return p
}

// move takes the cursor along. Moving on from the last row follows again.
func (o *output) move(rows int) {
	if rows > 0 && !o.selecting && (o.cursor == o.last() || rows >= pane.Far) {
		o.follow()
		return
	}
	if o.following && rows == -1 {
		rows = 0 // the cursor appears on the last line
	}
	o.moveTo(o.step(o.cursor, rows))
	if rows < -1 || rows > 1 {
		o.top = o.step(o.top, rows)
		o.clamp()
		o.moveTo(o.cursor)
	}
}

func (o *output) moveTo(p place) {
	o.cursor, o.following = p, o.End == 0
	if p.before(o.top) {
		o.top = p
	} else if lowest := o.step(p, 1-o.height); o.top.before(lowest) {
		o.top = lowest
	}
}

// scroll moves the window. Reaching the end follows again.
func (o *output) scroll(rows int) {
	o.top = o.step(o.top, rows)
	atEnd := !o.top.before(o.step(o.last(), 1-o.height))
	if o.selecting {
		return
	}
	o.following = atEnd
	if o.cursor.before(o.top) {
		o.cursor = o.top
	} else if bottom := o.step(o.top, o.height-1); bottom.before(o.cursor) {
		o.cursor = bottom
	}
}

// startSelecting anchors a selection at the cursor, unless there is one.
func (o *output) startSelecting() {
	if !o.selecting && o.End > 0 {
		o.selecting, o.following, o.anchor = true, false, o.cursor.line
	}
}

// selection returns the selected lines, or with none the cursor's.
func (o *output) selection() (from, to int, ok bool) {
	if !o.selecting {
		return o.cursor.line, o.cursor.line + 1, false
	}
	return min(o.anchor, o.cursor.line), max(o.anchor, o.cursor.line) + 1, true
}

func (o *output) draw(width, height int, focused bool) []string {
	if width != o.width {
		o.wrapped = nil
	}
	o.width, o.height = width, height
	o.clamp()
	from, to, selected := o.selection()
	marks := selected || focused && !o.following
	var rows []string
	for at := o.top; at.line < o.End && len(rows) < height; at = (place{line: at.line + 1}) {
		line := o.rows(at.line)[at.row:]
		for _, row := range line[:min(len(line), height-len(rows))] {
			if marks && at.line >= from && at.line < to {
				row = theme.Row(row, width, focused)
			}
			rows = append(rows, row)
		}
	}
	return rows
}
