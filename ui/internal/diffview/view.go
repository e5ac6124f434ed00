// Package diffview draws a diff. Only the lines that show are ever painted.
package diffview

import (
	"fmt"
	"strconv"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// maxCached is how many painted lines are kept before starting afresh.
const maxCached = 2000

// A View is a window onto a diff, with one hunk as the current one. While any
// hunk shows, the current one is among them.
type View struct {
	// Lead returns rows that go above the first hunk and scroll with it.
	Lead func(width int) []string
	// Label returns what follows "hunk 1/3" in a hunk's heading.
	Label func(hunk int) string
	// Dim reports whether a hunk is drawn as left out.
	Dim func(hunk int) bool

	painter
	items  []item
	starts []int // the item of each hunk's heading
	hunk   int
	top    place
	// mustReveal says that the current hunk is to be brought into view at the next frame's size.
	mustReveal bool

	width, height int
	shown         []int // the hunk of each row of the last frame
	cache         map[cacheKey][]string
	cacheVersion  int
}

type itemKind uint8

const (
	leadItem itemKind = iota
	headingItem
	lineItem
)

// An item takes as many rows as the width makes it.
type item struct {
	kind itemKind
	hunk int
	line diff.Line
	// partner is the line on the other side that this one's words are compared with, or -1.
	partner int
	piece   int // of a line longer than pieceBytes
}

type place struct{ item, row int }

type cacheKey struct {
	item int
	dim  bool
}

// New returns a view of the diff of a file, whose name picks the syntax colours.
func New(name string, d *diff.Diff) *View {
	v := &View{items: []item{{kind: leadItem, hunk: -1}}, width: 80, height: 24}
	v.painter = painter{name: name, diff: d, digits: len(strconv.Itoa(max(len(d.Old), len(d.New))))}
	for i, h := range d.Hunks {
		v.starts, v.items = append(v.starts, len(v.items)), append(v.items, item{kind: headingItem, hunk: i})
		pairs := newPairing(d, h)
		for line := range h.Lines {
			it := item{kind: lineItem, hunk: i, line: line, partner: pairs.partner(line)}
			for ; it.piece < pieces(d.Text(line)); it.piece++ {
				v.items = append(v.items, it)
			}
		}
	}
	return v
}

// Resume takes up the place of a view of an earlier version of the diff.
func (v *View) Resume(old *View) {
	v.width, v.height = old.width, old.height
	v.top = place{min(old.top.item, len(v.items)-1), old.top.row}
	v.Select(old.hunk)
	if len(v.starts) == len(old.starts) {
		v.mustReveal = old.mustReveal
	}
}

// Hunk returns the current hunk. It is 0 in a diff that has none.
func (v *View) Hunk() int { return v.hunk }

// Select makes a hunk the current one, and brings it into view.
func (v *View) Select(hunk int) {
	v.hunk = max(min(hunk, len(v.starts)-1), 0)
	v.mustReveal = len(v.starts) > 0
}

// Click makes the hunk at a row of the last frame the current one, and reports whether there is one.
func (v *View) Click(row int) bool {
	if row < 0 || row >= len(v.shown) || v.shown[row] < 0 {
		return false
	}
	v.hunk = v.shown[row]
	return true
}

// Page is how many rows a page key moves.
func (v *View) Page() int { return max(v.height-1, 1) }

// Scroll moves the window. At either end it moves on through the hunks that
// show there instead, and it reports whether anything moved.
func (v *View) Scroll(rows int) bool {
	v.clamp()
	top, hunk := v.top, v.hunk
	switch {
	case rows <= -pane.Far:
		v.top, v.hunk = place{}, 0
	case rows >= pane.Far:
		v.top, v.hunk = v.lastPage(), max(len(v.starts)-1, 0)
	default:
		v.top, _ = v.step(v.top, rows)
		v.clamp()
		if v.top == top {
			v.hunk = max(min(v.hunk+max(min(rows, 1), -1), len(v.starts)-1), 0)
		}
	}
	v.clamp()
	return v.top != top || v.hunk != hunk
}

// Draw returns at most height rows, none of them wider than width.
func (v *View) Draw(width, height int) []string {
	v.resize(width, height)
	v.clamp()
	var rows []string
	v.shown = v.shown[:0]
	for at := v.top; at.item < len(v.items) && len(rows) < height; at = (place{item: at.item + 1}) {
		part := v.rows(at.item)[at.row:]
		for _, row := range part[:min(len(part), height-len(rows))] {
			rows, v.shown = append(rows, row), append(v.shown, v.items[at.item].hunk)
		}
	}
	return rows
}

// Head returns the first rows of a diff, with no hunk marked as current, and
// about how many more there are: a line that was not reached counts as one.
func Head(name string, d *diff.Diff, width, maxRows int) (rows []string, more int) {
	v := New(name, d)
	v.hunk = -1
	v.resize(width, maxRows)
	next := 0
	if len(d.Hunks) == 1 {
		next = v.starts[0] + 1
	}
	for ; next < len(v.items) && len(rows) < maxRows; next++ {
		rows = append(rows, v.rows(next)...)
	}
	kept := min(len(rows), max(maxRows, 0))
	return rows[:kept], len(rows) - kept + len(v.items) - max(next, 1)
}

func (v *View) resize(width, height int) {
	width = max(width, 1)
	if width != v.width {
		v.cache = nil
	}
	v.width, v.height = width, max(height, 1)
}

// clamp keeps the window within the diff, and the current hunk within the window.
func (v *View) clamp() {
	v.top.row = max(min(v.top.row, len(v.rows(v.top.item))-1), 0)
	if v.mustReveal {
		v.reveal()
	}
	bottom, whole := v.step(v.top, v.height-1)
	if !whole {
		v.top = v.lastPage()
	}
	v.hunk = max(min(v.hunk, v.items[bottom.item].hunk), v.items[v.top.item].hunk, 0)
}

// reveal scrolls to the current hunk, unless all of it shows already.
func (v *View) reveal() {
	v.mustReveal = false
	start, end := v.starts[v.hunk], len(v.items)-1
	if v.hunk+1 < len(v.starts) {
		end = v.starts[v.hunk+1] - 1
	}
	if bottom, _ := v.step(v.top, v.height-1); start >= v.top.item && end <= bottom.item {
		return
	}
	v.top = place{item: start}
	if v.hunk == 0 && len(v.rows(0)) < v.height/2 {
		v.top = place{}
	}
}

func (v *View) lastPage() place {
	last := len(v.items) - 1
	top, _ := v.step(place{last, max(len(v.rows(last))-1, 0)}, 1-v.height)
	return top
}

// step returns the place some rows away, and whether the diff reaches that far.
func (v *View) step(at place, rows int) (place, bool) {
	for at.row += rows; at.row < 0; at.row += len(v.rows(at.item)) {
		if at.item == 0 {
			return place{}, false
		}
		at.item--
	}
	for ; at.row >= len(v.rows(at.item)); at.item++ {
		if at.item == len(v.items)-1 {
			return place{at.item, max(len(v.rows(at.item))-1, 0)}, false
		}
		at.row -= len(v.rows(at.item))
	}
	if at.row == 0 && at.item == 1 && len(v.rows(0)) == 0 {
		at.item = 0 // the top is always place{}, so that places compare equal
	}
	return at, true
}

func (v *View) rows(index int) []string {
	it := v.items[index]
	if it.kind == headingItem {
		return []string{v.heading(it.hunk)}
	}
	if v.cache == nil || len(v.cache) > maxCached || v.cacheVersion != theme.Version {
		v.cache, v.cacheVersion = map[cacheKey][]string{}, theme.Version
	}
	key := cacheKey{index, it.kind == lineItem && v.Dim != nil && v.Dim(it.hunk)}
	rows, cached := v.cache[key]
	switch {
	case cached:
		return rows
	case it.kind == lineItem:
		rows = v.paint(it, v.width, key.dim)
	case v.Lead != nil:
		rows = v.Lead(v.width)
	}
	v.cache[key] = rows
	return rows
}

func (v *View) heading(hunk int) string {
	text := fmt.Sprintf("hunk %d/%d", hunk+1, len(v.starts))
	if hunk == v.hunk {
		text = (theme.Bold + theme.Accent).Paint("▸ " + text)
	} else {
		text = theme.Muted.Paint("  " + text)
	}
	if v.Label != nil && v.Label(hunk) != "" {
		text += " " + v.Label(hunk)
	}
	return Rule(text, "", v.width)
}
