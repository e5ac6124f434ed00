package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/review"
	"github.com/copane/copane/ui/internal/theme"
)

// armDelay is how long a card must have been on screen before a chord decides
// it, so that a double press cannot approve the next one.
const armDelay = 300 * time.Millisecond

// approval is the oldest waiting card, the only one that can be decided.
type approval struct {
	card   *surfaces.Card
	tab    workspace.Pane
	behind int // cards after it
	review *review.Review
	// proposal says that no call waits for the answer.
	proposal bool

	shownAt time.Time // since when it has been on screen without a break; zero if it is not
	whole   bool      // the card in the transcript has shown all of its text

	inline inline

	reviewing bool
	cameFrom  workspace.Pane // had the focus before the review
	covered   workspace.Pane // was in front before the card
}

// inline is the card's body as last laid out, which for an edit costs a diff.
type inline struct {
	size [3]int // width, height and theme
	rows []string
	more int
}

func (a *approval) body(width, height int) (rows []string, more int) {
	if size := [3]int{width, height, theme.Version}; size != a.inline.size {
		a.inline.size = size
		a.inline.rows, a.inline.more = review.Inline(*a.card, width, height)
	}
	return a.inline.rows, a.inline.more
}

func (v *chatView) waits() bool { return v.approval.card != nil }

// holds reports whether the card that waits holds up a turn.
func (v *chatView) holds() bool { return v.waits() && !v.approval.proposal }

// tabOf is where a card's effect is shown, or "".
func (v *chatView) tabOf(card surfaces.Card) workspace.Pane {
	switch {
	case card.Change != nil:
		return workspace.Changes
	case slices.Contains(v.allTabs, workspace.Pane(card.Surface)):
		return workspace.Pane(card.Surface)
	}
	return ""
}

func (a *approval) armed() bool { return !a.shownAt.IsZero() && time.Since(a.shownAt) >= armDelay }

// followCards keeps up with the session's oldest card. A review never carries
// over to the next card, where plain keys meant for this one would decide.
func (v *chatView) followCards() {
	a, cards := &v.approval, v.session.Cards()
	a.behind = max(len(cards)-1, 0)
	if len(cards) == 0 && a.card == nil || len(cards) > 0 && a.card != nil && cards[0].ID == a.card.ID {
		return
	}
	v.leaveReview()
	*a = approval{review: a.review, behind: a.behind, covered: v.stage.Arrangement().Front}
	if len(cards) > 0 {
		a.card, a.proposal = &cards[0], v.session.Posted(cards[0].ID)
		if change := a.card.Change; change != nil && a.card.Reason == "it writes "+change.Path {
			a.card.Reason = "" // the diff says as much
		}
		a.tab = v.tabOf(cards[0])
		if a.tab != "" {
			v.stage.Reveal(a.tab)
		}
		v.notify("An approval is waiting")
	}
	a.review.Show(a.card)
}

// cardDrawn records whether this frame shows the card.
func (v *chatView) cardDrawn(shown bool) {
	a := &v.approval
	switch {
	case !shown:
		a.shownAt = time.Time{}
	case a.shownAt.IsZero():
		a.shownAt = time.Now()
	}
	if shown && !a.armed() {
		v.waker.at(a.shownAt.Add(armDelay))
	}
}

// mayDecide reports whether a chord counts now. If the card is out of sight, it brings it back.
func (v *chatView) mayDecide() bool {
	if v.approval.shownAt.IsZero() {
		v.Focus(workspace.Agent)
		v.Say("Nothing was decided: the card was not on screen.")
	}
	return v.approval.armed()
}

func (v *chatView) approve() {
	a := &v.approval
	switch {
	case !v.mayDecide():
	case a.card.Change == nil && !a.whole && !a.review.Seen():
		if a.reviewing {
			a.review.ScrollOn()
		}
		v.openReview()
		v.Say("Not approved yet: part of it has not been on screen.")
	default:
		v.decide(a.card.ID, a.review.Decision())
	}
}

func (v *chatView) decline() {
	if v.mayDecide() {
		v.decide(v.approval.card.ID, surfaces.Decision{})
	}
}

func (v *chatView) decide(cardID string, decision surfaces.Decision) {
	a := &v.approval
	if a.card == nil || a.card.ID != cardID {
		return
	}
	v.leaveReview()
	if !decision.Approve && v.stage.Arrangement().Front == a.tab {
		v.stage.Reveal(a.covered)
	}
	v.session.Decide(cardID, decision)
}

func (v *chatView) openReview() {
	if a := &v.approval; !a.reviewing {
		at := v.stage.Arrangement()
		v.stage.Focus(cmp.Or(a.tab, at.Front))
		a.reviewing, a.cameFrom = true, at.Focus
	}
}

func (v *chatView) leaveReview() {
	if v.approval.reviewing {
		v.approval.reviewing = false
		v.stage.Focus(v.approval.cameFrom)
	}
}

// showsProposal reports whether a pane's place is given to the waiting card.
// A pane that the user is working in stays as it is.
func (v *chatView) showsProposal(id workspace.Pane) bool {
	a, focus := &v.approval, v.stage.Arrangement().Focus
	if a.reviewing {
		return id == focus
	}
	return a.card != nil && id == a.tab && id != focus
}

// cardRows draws the card in at most height rows. A diff is left out where a pane shows it.
func (v *chatView) cardRows(width, height int, diffShows bool) []string {
	a, inner := &v.approval, max(width-4, 1)
	card := a.card
	title := theme.Bold.Paint(termtext.Line(cmp.Or(card.Action, card.Title)))
	if card.Caller != "" {
		title = theme.Agent.Paint(termtext.Line(card.Caller)) + " " + title
	}
	if card.Dir == "" && card.Summary != card.Text {
		title += " " + termtext.Line(card.Summary)
	}
	rows := []string{termtext.Truncate((theme.Bold+theme.Warn).Paint("? ")+title, inner)}
	keys := termtext.Wrap(v.cardKeys(inner), inner)
	if key := v.KeyOf(putBackID); v.followsCut() && v.isKeyOf("approval.approve", key) {
		keys = append(keys, termtext.Wrap(theme.Muted.Paint("The next "+key+" puts back what you cut."), inner)...)
	}
	if card.Change == nil || !diffShows {
		body, more := a.body(inner, max(height-len(keys)-3, 1))
		rows = append(rows, body...)
		if more > 0 {
			rows = append(rows, theme.Warn.Paint(fmt.Sprintf("… %d more rows: %s shows all", more, v.KeyOf("approval.review"))))
		}
		a.whole = a.whole || more == 0 && len(rows)+len(keys) < height && width > 4
	} else if card.Reason != "" {
		rows = append(rows, termtext.Wrap(theme.Muted.Paint(termtext.Line(card.Reason)), inner)...)
	}
	if !a.armed() {
		clear(keys) // the keys show once they work
	}
	rows = append(rows, keys...)
	for i, row := range rows {
		rows[i] = " " + theme.Warn.Paint("┃ ") + row
	}
	return append([]string{""}, rows...)
}

func (v *chatView) cardKeys(width int) string {
	hint := func(id, does string) string { return keymap.Hint(theme.Bold.Paint(v.KeyOf(id)), does) }
	approve, decline, review := hint("approval.approve", "approve"), hint("approval.decline", "decline"), hint("approval.review", "review")
	if v.approval.proposal {
		approve, decline = hint("approval.approve", "accept"), hint("approval.decline", "dismiss")
	}
	if v.approval.review.Decision().Revision != nil {
		approve = hint("approval.approve", "approve as reviewed")
	}
	if v.approval.behind > 0 {
		review += theme.Muted.Paint(fmt.Sprintf("  +%d waiting", v.approval.behind))
	}
	if row := approve + "  " + decline + "  " + review; termtext.Width(row) <= width {
		return row
	}
	return approve + "  " + decline + "\n" + review
}
