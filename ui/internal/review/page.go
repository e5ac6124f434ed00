package review

import (
	"slices"
	"sort"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/theme"
)

// A page is a card without a diff, and how much of its text has been drawn.
type page struct {
	card surfaces.Card
	text string

	rows []string
	// ends has, for each row up to the text's last, how much of the text lies
	// on or above it. That measure is the same at any width.
	ends        []int
	laidOutFor  [2]int
	top, height int
	drawn       int // how much of the text has been drawn, from its start and with no gap
}

func (p *page) layOut(width int) {
	if p.laidOutFor == [2]int{width, theme.Version} {
		return
	}
	p.laidOutFor = [2]int{width, theme.Version}
	above := contextRows(p.card, width)
	text, sizes := textRows(shownText(p.card, p.text), width)
	p.rows, p.ends = slices.Concat(above, text, needRows(p.card, width)), make([]int, len(above))
	total := 0
	for _, size := range sizes {
		total += size
		p.ends = append(p.ends, total)
	}
}

func (p *page) draw(width, height int) []string {
	p.layOut(width)
	p.height = height
	p.scroll(0)
	bottom := min(p.top+height, len(p.rows))
	if p.top <= p.firstUnseen() {
		p.drawn = max(p.drawn, p.ends[min(bottom, len(p.ends))-1])
	}
	return p.rows[p.top:bottom:bottom]
}

func (p *page) firstUnseen() int {
	return sort.Search(len(p.ends), func(row int) bool { return p.ends[row] > p.drawn })
}

func (p *page) seen() bool { return len(p.ends) > 0 && p.firstUnseen() == len(p.ends) }

func (p *page) scrollOn() {
	if !p.seen() && p.height > 0 {
		p.top = p.firstUnseen()
	}
}

func (p *page) scroll(rows int) { p.top = max(min(p.top+rows, len(p.rows)-p.height), 0) }

func (p *page) below() int { return max(len(p.rows)-p.top-p.height, 0) }

// textRows breaks text into rows, of which there is at least one. Its margin
// tells a new line from a wrapped one, as in a command they differ in meaning.
// sizes has how much of the text each row holds.
func textRows(text string, width int) (rows []string, sizes []int) {
	const minWidth = 8
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		margin, wrapped, room := theme.Accent.Paint("│ "), theme.Muted.Paint("↳ "), width-2
		if width < minWidth {
			margin, wrapped, room = "", "", width
		}
		for _, row := range termtext.Break(revealLine(line), room) {
			rows, sizes, margin = append(rows, margin+row), append(sizes, len(termtext.Plain(row))), wrapped
		}
		sizes[len(sizes)-1]++
	}
	return rows, sizes
}
