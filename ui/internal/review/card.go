package review

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/diffview"
	"github.com/copane/copane/ui/internal/theme"
)

// Inline returns the first rows of a card's body, for the transcript, and how
// many more there are. It costs a comparison of the two texts, so keep the result.
func Inline(card surfaces.Card, width, maxRows int) (rows []string, more int) {
	width, maxRows = max(width, 1), max(maxRows, 0)
	if card.Change == nil {
		text, _ := textRows(shownText(card, card.Text), width)
		rows = slices.Concat(text, contextRows(card, width), needRows(card, width))
	} else {
		d := diff.Compare(card.Change.Before, card.Change.After)
		rows = slices.Concat(contextRows(card, width), changeWords(card, d, width), needRows(card, width))
		var head []string
		head, more = diffview.Head(card.Change.Path, d, width, maxRows-len(rows))
		rows = append(rows, head...)
	}
	kept := min(len(rows), maxRows)
	return rows[:kept], more + len(rows) - kept
}

func revealLine(text string) string { return diffview.Reveal(strings.ReplaceAll(text, "\n", "␊")) }

// shownText falls back on the params for an action that does not put its effect in words.
func shownText(card surfaces.Card, text string) string {
	if text != "" {
		return text
	}
	return strings.TrimSpace(card.Action + " " + jsonfmt.Indent(card.Params))
}

// field returns a labelled value. The value is broken between any two
// characters, as wrapping at spaces would drop them.
func field(label, value string, width int) []string {
	if value == "" {
		return nil
	}
	return termtext.Break(theme.Muted.Paint(label+" ")+revealLine(value), width)
}

// contextRows says who asks, why the user is asked, and where it would run.
func contextRows(card surfaces.Card, width int) []string {
	rows := field("asked by", card.Caller, width)
	if card.Reason != "" {
		rows = append(rows, termtext.Wrap(theme.Warn.Paint(revealLine(card.Reason)), width)...)
	}
	return slices.Concat(rows, field("in", card.Dir, width), field("sandbox", card.Sandbox, width))
}

// changeWords says what a diff cannot: that it is a deletion, or that it is empty.
func changeWords(card surfaces.Card, d *diff.Diff, width int) []string {
	switch {
	case card.Text != "":
		rows, _ := textRows(card.Text, width)
		return rows
	case len(d.Old) == 0 && len(d.New) == 0:
		return termtext.Wrap(theme.Muted.Paint("An empty file."), width)
	case len(d.Hunks) == 0:
		return termtext.Wrap(theme.Muted.Paint("No line changes."), width)
	}
	return nil
}

// needRows lists the permissions that the diff or the text does not make plain.
func needRows(card surfaces.Card, width int) (rows []string) {
	for _, need := range card.Needs {
		if !isPlain(card, need) {
			rows = append(rows, field(termtext.Line(string(need.Access)), need.Target, width)...)
		}
	}
	return rows
}

func isPlain(card surfaces.Card, need surfaces.Need) bool {
	switch need.Access {
	case surfaces.AccessRun, surfaces.AccessFetch, surfaces.AccessRead:
		return need.Target == card.Text
	case surfaces.AccessWrite:
		if card.Change == nil {
			return false
		}
		name := card.Change.Path
		return need.Target == name || !filepath.IsAbs(name) && strings.HasSuffix(filepath.ToSlash(need.Target), "/"+name)
	}
	return false
}
