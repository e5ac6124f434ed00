package canvasview

import (
	"slices"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
)

func (p *page) scroll(rows int) {
	p.top, p.moved = p.top+rows, true
	p.clamp()
}

func (p *page) goTo(f widgetdraw.Focus) {
	p.focus, p.commandMode = f, false
	p.reveal()
}

// reveal scrolls the cursor into view, with the label or headings above it.
func (p *page) reveal() {
	if spot, ok := p.spot(); ok {
		from, to := spot.Rows(p.focus.Item)
		above := min(max(spot.Head, 1), (p.height-1)/2)
		p.scroll(min(max(p.top, to-p.height), from-above) - p.top)
	}
}

// neighbour returns the nearest node before or after the cursor's; of tabs, the open one.
func (p *page) neighbour(direction int) (widgetdraw.Spot, bool) {
	for i := p.stop(); i >= 0 && i < len(p.stops); i += direction {
		if s := p.stops[i]; s.Node.Key != p.focus.Key && s.Holds(p.entryFocus(s, direction)) {
			return s, true
		}
	}
	return widgetdraw.Spot{}, false
}

// step moves the cursor an item. Text on the way to that is scrolled through, not jumped.
func (p *page) step(direction int) {
	if !p.shows() && p.focusVisible(direction) {
		return
	}
	spot, ok := p.spot()
	next := widgetdraw.Focus{Key: p.focus.Key, Item: p.focus.Item + direction}
	if ok && !spot.Holds(next) {
		if spot, ok = p.neighbour(direction); ok {
			next = p.entryFocus(spot, direction)
		}
	}
	if ok {
		const reach = 3 // rows outside the window that a step may jump
		if from, to := spot.Rows(next.Item); from < p.top+p.height+reach && to > p.top-reach {
			p.goTo(next)
			return
		}
	}
	p.scroll(direction)
}

// focusVisible puts the cursor on the first item in the window, or going up the last, if there is one.
func (p *page) focusVisible(direction int) bool {
	_, covered := p.stickyHeadings()
	stops, y := slices.All(p.stops), p.top+covered
	if direction < 0 {
		stops, y = slices.Backward(p.stops), p.top+p.height-1
	}
	for _, s := range stops {
		if s.Bottom() > p.top+covered && s.Y < p.top+p.height && s.Holds(p.entryFocus(s, direction)) {
			p.focus, p.commandMode = p.entryFocus(s, direction), false
			if s.Len() > 1 {
				p.focus.Item = s.Near(y)
			}
			return true
		}
	}
	return false
}

func (p *page) move(rows int) {
	if rows == 1 || rows == -1 {
		p.step(rows)
		return
	}
	headings := 0 // they cover rows, which a page must not skip
	for _, s := range p.stops {
		headings = max(headings, s.Head)
	}
	before, direction := p.top, min(max(rows, -1), 1)
	rows = direction * max(direction*rows-headings, 1)
	p.scroll(rows)
	if p.top != before+rows {
		direction = -direction // the window has reached an end, so the cursor goes to that
	}
	p.focusVisible(direction)
}
