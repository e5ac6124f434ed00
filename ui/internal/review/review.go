// Package review shows a card that waits for the user, and lets them take all
// of it, part of it, or their own version of it.
package review

import (
	"cmp"
	"fmt"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// legendShare keeps the legend to a sixth of the height.
const legendShare = 6

// Options says where a review's outcome goes.
type Options struct {
	// Decide is called on the interface's goroutine, at most once for a card.
	Decide func(cardID string, d surfaces.Decision)
	// Allow saves rules. It is called in the background.
	Allow func(rules []string, project bool) error
	// Mask takes the secrets out of the lines that a note quotes.
	Mask func(text string) string
}

// A Review is a pane.View of the card that waits.
type Review struct {
	pane.NoText
	host    pane.Host
	options Options
	draft   *draft // nil with no card
	focused bool
	bodyTop int
}

// New returns a review that shows no card.
func New(host pane.Host, options Options) *Review { return &Review{host: host, options: options} }

// Show sets the card, or with nil clears it. A card that already shows keeps its state.
func (r *Review) Show(card *surfaces.Card) {
	switch {
	case card == nil:
		r.draft = nil
	case r.draft == nil || r.draft.card.ID != card.ID:
		r.draft = newDraft(*card, r.options.Mask)
	}
}

// Decision returns what approving would send now. With every hunk rejected, that declines.
func (r *Review) Decision() surfaces.Decision {
	if r.draft == nil {
		return surfaces.Decision{}
	}
	return r.draft.outcome().decision
}

// Seen reports whether every row of a card's text has been drawn. A diff need not be read to its end.
func (r *Review) Seen() bool { return r.draft != nil && (r.draft.page == nil || r.draft.page.seen()) }

// ScrollOn brings the first part of the text that has not been drawn into view.
func (r *Review) ScrollOn() {
	if r.draft != nil && r.draft.page != nil {
		r.draft.page.scrollOn()
	}
}

// Draw shows the card. Without the focus it is only a preview.
func (r *Review) Draw(width, height int, focused bool) pane.Frame {
	d := r.draft
	r.focused = focused
	if d == nil {
		return pane.Frame{Rows: []string{theme.Muted.Paint(termtext.Truncate("Nothing waits for approval.", width))}}
	}
	const withFooter = 4
	room := height - 1
	r.bodyTop = 1
	if height == 1 {
		room, r.bodyTop = 1, 0
	} else if height >= withFooter {
		room--
	}
	var legend []string
	if focused {
		legend = r.legend(width, height/legendShare)
		room -= len(legend)
	}
	var body []string
	if d.page != nil {
		body = d.page.draw(width, room)
	} else {
		d.marked = focused || d.outcome().rejections > 0
		body = d.view.Draw(width, room)
	}
	if height == 1 {
		return pane.Frame{Rows: body}
	}
	rows := append([]string{d.header(width)}, body...)
	if height >= withFooter {
		rows = append(rows, make([]string, height-1-len(legend)-len(rows))...)
		rows = append(append(rows, termtext.Truncate(d.footer(), width)), legend...)
	}
	return pane.Frame{Rows: rows}
}

// legend names the keys under the card, as the status line has room for only a few.
func (r *Review) legend(width, maxRows int) (rows []string) {
	for _, c := range r.table() {
		key := r.host.KeyOf(c.ID)
		if c.Hint == "" || key == "" || !c.Enabled() {
			continue
		}
		hint := keymap.Hint(key, c.Hint)
		if last := len(rows) - 1; last >= 0 && termtext.Width(rows[last]+"  "+hint) <= width {
			rows[last] += "  " + hint
		} else {
			rows = append(rows, termtext.Truncate(hint, width))
		}
	}
	return rows[:min(len(rows), maxRows)]
}

func (d *draft) header(width int) string {
	mark := (theme.Bold + theme.Warn).Paint("? ")
	if d.page != nil {
		return diffview.Rule(mark+theme.Bold.Paint(termtext.Line(cmp.Or(d.card.Title, d.card.Action))), "", width)
	}
	counts := diffview.Counts(d.outcome().added, d.outcome().removed)
	name := termtext.TruncateLeft(revealLine(d.card.Change.Path), width-termtext.Width(counts)-len("?   "))
	return diffview.Rule(mark+theme.Bold.Paint(name), counts, width)
}

func (d *draft) footer() string {
	text := ""
	switch {
	case d.page != nil && d.page.below() > 0:
		text = theme.Warn.Paint(fmt.Sprintf("↓ %d more below", d.page.below())) + "  "
	case d.page == nil && len(d.rejected) > 0:
		text = fmt.Sprintf("hunk %d/%d  ", d.view.Hunk()+1, len(d.rejected))
		if d.rejected[d.view.Hunk()] {
			text += theme.Bad.Paint("✗") + "  "
		}
		if n := d.outcome().rejections; n > 0 {
			text += theme.Warn.Paint(fmt.Sprintf("%d of %d accepted", len(d.rejected)-n, len(d.rejected))) + "  "
		}
	}
	if d.edited {
		text += theme.Warn.Paint("edited by you")
	}
	return text
}
