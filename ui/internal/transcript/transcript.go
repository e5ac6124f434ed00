// Package transcript draws the conversation. Its place is a spot in a message
// rather than a row number, so only what shows is ever laid out, and what is
// being read stays put while the rest grows.
package transcript

import (
	"slices"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// keptEntries bounds how many laid-out messages outlive their time on screen.
const keptEntries = 24

// A View is the transcript, scrolled to some place.
type View struct {
	pane.NoText
	host    Host
	session *session.Session
	widgets Widgets

	entries map[uint64]*entry // by serial
	opened  map[fold]bool
	frame   int
	status  session.Status
	waiting bool // the running call has a card

	top           spot
	detached      bool // from the end, which the view otherwise follows
	byAgent       bool // it was the agent that scrolled
	chosen        item
	width, height int
	shown         []spot // by row
}

// Host is what the transcript needs of the root.
type Host interface {
	pane.Host
	// Inspect shows what a sent message gave the model.
	Inspect(session.Message)
	// Edit takes a sent message back, and Fork goes on from the first n.
	Edit(index int)
	Fork(n int)
	// Choose offers a list, and reports the index picked.
	Choose(title string, options []string, picked func(int))
}

// Widgets draws what the agent showed, by id.
type Widgets interface {
	Inline(id string, width int) []string
	Click(id string, width, x, y int)
	Open(id string)
	Pointer(id string) (reference.Pointer, bool)
}

// An item is one thing that can be chosen: a part of a message.
type item struct{ message, slot int }

// A spot is a row of a block of an item.
type spot struct {
	item
	block, row int
}

// A fold names an item across changes to the transcript.
type fold struct {
	serial uint64
	slot   int
}

// New returns a view that follows the end of the session's transcript.
func New(host Host, s *session.Session, widgets Widgets) *View {
	return &View{host: host, session: s, widgets: widgets, entries: map[uint64]*entry{}, opened: map[fold]bool{}, width: 1, height: 1}
}

// Waiting says whether a card stands in for the running call.
func (v *View) Waiting(waiting bool) { v.waiting = waiting }

// Reading reports whether the user has scrolled away from the end.
func (v *View) Reading() bool { return v.detached && !v.byAgent }

// Detached reports whether the end is out of view.
func (v *View) Detached() bool { return v.detached }

// Follow goes to the end, and stays there.
func (v *View) Follow() { v.detached, v.byAgent = false, false }

// Reveal scrolls a message to the top, for the agent or a search.
func (v *View) Reveal(message int) {
	v.top, v.detached, v.byAgent = spot{item: item{message: message}}, true, true
}

// Page is how many rows a page key scrolls.
func (v *View) Page() int { return max(v.height-2, 1) }

// Scroll moves the view by rows, down if positive.
func (v *View) Scroll(rows int) {
	v.byAgent = false
	switch {
	case rows >= pane.Far:
		v.Follow()
	case rows <= -pane.Far:
		v.top, v.detached = spot{}, true
	case rows < 0:
		v.top, v.detached = v.above(v.top, -rows), true
	case v.detached:
		if spots := v.from(v.top, rows+1); len(spots) > 0 {
			v.top = spots[len(spots)-1]
		}
	}
}

// Draw returns the rows that show. With the focus, it marks the chosen item.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	v.beginFrame(max(width-2, 1), height)
	v.place()
	rows := make([]string, len(v.shown))
	for i, s := range v.shown {
		gutter := " "
		if focused && s.item == v.chosen && s.block > 0 {
			gutter = theme.Accent.Paint("▌")
		}
		rows[i] = gutter
		if block := v.block(s); s.row < len(block) {
			rows[i] += block[s.row]
		}
	}
	if v.detached && len(rows) > 1 {
		rows[len(rows)-1] = termtext.Spread("", theme.Accent.Paint("↓ ")+keymap.Hint(v.host.KeyOf("transcript.end"), "to the end "), width)
	}
	v.evict()
	return pane.Frame{Rows: rows}
}

// beginFrame keeps the top row at the same share of its block when another width wraps that differently.
func (v *View) beginFrame(width, height int) {
	rowsBefore := 0
	if v.detached && width != v.width {
		rowsBefore = len(v.block(v.top))
	}
	v.frame++
	v.width, v.height, v.status = width, height, v.session.Status()
	if rowsBefore > 0 {
		v.top.row = v.top.row * len(v.block(v.top)) / rowsBefore
	}
}

// place works out which rows show.
func (v *View) place() {
	if v.detached {
		v.shown = v.from(v.top, v.height+1)
		if len(v.shown) > v.height {
			v.shown = v.shown[:v.height]
			v.top = v.shown[0]
			return
		}
		v.Follow()
	}
	v.top = v.above(spot{item: item{message: v.session.Len()}}, v.height)
	v.shown = v.from(v.top, v.height)
}

func (v *View) evict() {
	if len(v.entries) <= keptEntries {
		return
	}
	for serial, e := range v.entries {
		if e.frame != v.frame {
			delete(v.entries, serial)
		}
	}
}

// from returns up to n rows, starting at s.
func (v *View) from(s spot, n int) []spot {
	var spots []spot
	for s.message < v.session.Len() && len(spots) < n {
		switch e := v.entry(s.message); {
		case s.slot >= e.slots():
			s = spot{item: item{message: s.message + 1}}
		case s.block >= e.blocks(s.slot):
			s = spot{item: item{s.message, s.slot + 1}}
		default:
			for count := len(v.block(s)); s.row < count && len(spots) < n; s.row++ {
				spots = append(spots, s)
			}
			s.block, s.row = s.block+1, 0
		}
	}
	return spots
}

// above returns the spot n rows above s, or the first one.
func (v *View) above(s spot, n int) spot {
	for s.row < n {
		n -= s.row
		if s.block == 0 {
			previous, ok := v.neighbour(s.item, -1)
			if !ok {
				return spot{}
			}
			s.item, s.block = previous, v.entry(previous.message).blocks(previous.slot)
		}
		s.block--
		s.row = len(v.block(s))
	}
	s.row -= n
	return s
}

// neighbour returns the nearest item after (step 1) or before (step -1) that has anything to show.
func (v *View) neighbour(it item, step int) (item, bool) {
	for it.slot += step; ; it.slot += step {
		if it.slot < 0 {
			it.message = min(it.message, v.session.Len()) - 1
			if it.message < 0 {
				return item{}, false
			}
			it.slot = v.entry(it.message).slots() - 1
		} else if it.slot >= v.entry(it.message).slots() && step > 0 {
			it = item{message: it.message + 1}
		}
		if it.message >= v.session.Len() && step > 0 {
			return item{}, false
		}
		if v.entry(it.message).blocks(it.slot) > 0 {
			return it, true
		}
	}
}

func (v *View) block(s spot) []string { return v.entry(s.message).block(s.slot, s.block) }

func (v *View) isShown(it item) bool {
	return slices.ContainsFunc(v.shown, func(s spot) bool { return s.item == it && s.block > 0 })
}
