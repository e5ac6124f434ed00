package viewer

import (
	"cmp"
	"context"

	"github.com/copane/copane/internal/sys/crash"
)

// The window of a large file reaches margin lines beyond what shows, and is
// read again when fewer than slack are left, so that paging does not wait.
const (
	margin = 256
	slack  = 96
)

// seek moves to a place, at once if its lines are loaded.
func (v *Viewer) seek(p Place) {
	v.cancelFill()
	v.goal = &p
	if !v.doc.large || !v.stale && v.holds(Span{p.Top, p.Cursor}) {
		v.finishSeek()
	}
	v.fill()
}

func (v *Viewer) finishSeek() {
	v.place, v.goal = *v.goal, nil
	v.moves++
	if v.doc.Note != "" {
		return // the place is kept for a file that comes back
	}
	v.place.Rendered = v.place.Rendered && v.doc.Markdown
	if lines, complete := v.doc.Count(); complete {
		v.place = v.place.within(lines)
	}
}

func (v *Viewer) cancelSeek() {
	if v.goal != nil {
		v.goal = nil
		v.cancelFill()
		v.fill()
	}
}

func (v *Viewer) cancelFill() {
	if v.stopFill != nil {
		v.stopFill()
		v.stopFill = nil
	}
}

// holds reports whether the window has every line of a span that may exist.
func (v *Viewer) holds(s Span) bool {
	if lines, complete := v.doc.Count(); complete {
		s = Span{min(s.First, lines), min(s.Last, lines)}
	}
	return v.window.First <= max(s.First, 1) && s.Last <= v.window.Last()
}

func (p Place) widened(lines int) Span { return Span{max(p.Top-lines, 1), p.Bottom + lines} }

// fill starts loading the lines around the goal or the place, unless they are loaded.
func (v *Viewer) fill() {
	if !v.doc.large || v.closed || v.stopFill != nil || v.problem != nil ||
		v.goal == nil && !v.stale && v.holds(v.place.widened(slack)) {
		return
	}
	doc, place := v.doc, *cmp.Or(v.goal, &v.place)
	ctx, cancel := context.WithCancel(context.Background())
	v.stopFill, v.fillDone = cancel, ctx.Done()
	crash.GoIn(&v.filling, func() {
		window, err := doc.windowAt(ctx, place)
		v.update(func() {
			if ctx.Err() == nil { // it is cancelled only under the lock
				v.filled(window, err)
			}
		})
	})
}

func (v *Viewer) filled(window Window, err error) {
	v.cancelFill()
	v.problem = err
	if err != nil {
		v.goal = nil
		return
	}
	v.window, v.stale = window, false
	if v.goal != nil {
		v.finishSeek()
	} else if lines, complete := v.doc.Count(); complete {
		v.place = v.place.within(lines)
	}
	v.fill() // the user may have moved on meanwhile
}

func (d *Document) windowAt(ctx context.Context, p Place) (Window, error) {
	if err := d.countTo(ctx, p.Bottom+2*margin); err != nil {
		return Window{}, err
	}
	if lines, complete := d.Count(); complete {
		p = p.within(lines)
	}
	span := p.widened(margin)
	window := Window{First: span.First}
	err := d.eachLine(ctx, span, func(line Line) bool {
		window.Lines = append(window.Lines, line)
		return true
	})
	if lines, _ := d.Count(); err == nil && window.Last() < min(span.Last, lines) {
		err = errChanged // or fill would ask for the missing lines for ever
	}
	return window, err
}
