package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// A note quotes this much of each hunk that was left out, for so many hunks.
	maxQuote = 80
	maxNoted = 20
)

// A draft is a card and what the user has made of it so far.
type draft struct {
	card    surfaces.Card
	text    string // the text, or the file's text afterwards, with every hunk
	mask    func(string) string
	edited  bool
	decided bool

	page *page // for a text; the rest is for a diff

	diff     *diff.Diff
	view     *diffview.View
	rejected []bool
	reasons  map[int]string
	marked   bool     // hunks say whether they are accepted
	earlier  []string // on the hunks that were rejected before the proposal was edited

	known *outcome // nil after each change
}

// An outcome is what the draft comes to. Every frame asks, and working it out costs the whole file.
type outcome struct {
	rejections     int
	added, removed int // by the accepted hunks
	result         string
	decision       surfaces.Decision
}

func newDraft(card surfaces.Card, mask func(string) string) *draft {
	d := &draft{card: card, mask: mask}
	d.reset()
	return d
}

func (d *draft) proposed() string {
	if d.card.Change != nil {
		return d.card.Change.After
	}
	return d.card.Text
}

func (d *draft) reset() { d.set(d.proposed()) }

// revise takes the user's own version of the result.
func (d *draft) revise(text string) {
	if text != d.outcome().result {
		d.earlier = append(d.earlier, d.rejectionNotes()...)
		d.set(text)
	}
}

func (d *draft) set(text string) {
	d.known = nil
	d.text, d.edited = text, text != d.proposed()
	if !d.edited {
		d.earlier = nil
	}
	if d.card.Change == nil {
		d.page = &page{card: d.card, text: text}
		return
	}
	d.diff = diff.Compare(d.card.Change.Before, text)
	d.rejected, d.reasons = make([]bool, len(d.diff.Hunks)), map[int]string{}
	d.view = diffview.New(d.card.Change.Path, d.diff)
	d.view.Label = d.label
	d.view.Dim = func(hunk int) bool { return d.rejected[hunk] }
	d.view.Lead = func(width int) []string {
		return slices.Concat(contextRows(d.card, width), changeWords(d.card, d.diff, width), needRows(d.card, width))
	}
}

func (d *draft) label(hunk int) string {
	switch {
	case d.rejected[hunk]:
		return (theme.Bold + theme.Bad).Paint("✗ rejected") + theme.Muted.Paint(termtext.Line(reasonSuffix(d.reasons[hunk])))
	case d.marked && d.card.Editable:
		return theme.Good.Paint("✓ accepted")
	}
	return ""
}

func reasonSuffix(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + reason
}

func (d *draft) outcome() *outcome {
	if d.known != nil {
		return d.known
	}
	o := &outcome{result: d.text}
	if d.diff != nil {
		o.added, o.removed = d.diff.Added, d.diff.Removed
	}
	for i, rejected := range d.rejected {
		if rejected {
			o.rejections++
			for _, e := range d.diff.Hunks[i].Edits {
				o.added, o.removed = o.added-e.New.Len(), o.removed-e.Old.Len()
			}
		}
	}
	if o.rejections > 0 {
		o.result = d.diff.Apply(func(hunk int) bool { return !d.rejected[hunk] })
	}
	o.decision, d.known = d.approve(o.result), o
	return o
}

func (d *draft) approve(result string) surfaces.Decision {
	if result == d.proposed() {
		return surfaces.Decision{Approve: true}
	}
	if d.card.Change == nil {
		return surfaces.Decision{Approve: true, Revision: &result, Note: "The user edited this before approving. This was used in place of yours:\n" + result}
	}
	if result == d.card.Change.Before {
		return d.decline("")
	}
	notes := d.notes()
	if d.edited {
		notes = append(notes, "The user edited the proposal by hand.")
	}
	return surfaces.Decision{Approve: true, Revision: &result, Note: strings.Join(notes, "\n")}
}

// decline returns a refusal with the user's reasons and nothing else, as the
// file may be one that the model is not to learn about.
func (d *draft) decline(reason string) surfaces.Decision {
	var notes []string
	if reason != "" {
		notes = append(notes, reason)
	}
	for hunk, rejected := range d.rejected {
		if rejected && d.reasons[hunk] != "" {
			notes = append(notes, fmt.Sprintf("On hunk %d of %d: %s", hunk+1, len(d.rejected), d.reasons[hunk]))
		}
	}
	return surfaces.Decision{Note: strings.Join(notes, "\n")}
}

func (d *draft) notes() []string {
	notes := slices.Concat(d.earlier, d.rejectionNotes())
	if len(notes) > maxNoted {
		notes = append(notes[:maxNoted], fmt.Sprintf("%d more hunks were rejected.", len(notes)-maxNoted))
	}
	return notes
}

// rejectionNotes describes each rejected hunk so that the model can tell which of its changes it was.
func (d *draft) rejectionNotes() (notes []string) {
	for i, rejected := range d.rejected {
		if !rejected {
			continue
		}
		h := d.diff.Hunks[i]
		note := fmt.Sprintf("The user rejected hunk %d of %d, at %s of the old text%s, so it was not applied.",
			i+1, len(d.rejected), h.Changed().Old.Place(), d.quote(h))
		if d.reasons[i] != "" {
			note += " Their reason: " + d.reasons[i]
		}
		notes = append(notes, note)
	}
	return notes
}

// quote returns a hunk's first added line, or else its first removed one.
func (d *draft) quote(h diff.Hunk) string {
	for _, mark := range []diff.Mark{diff.Added, diff.Removed} {
		for line := range h.Lines {
			if text := strings.TrimSpace(d.diff.Text(line)); line.Mark == mark && text != "" {
				return fmt.Sprintf(" (%c %.*s)", mark, maxQuote, d.mask(text))
			}
		}
	}
	return ""
}
