package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// A long message from the user shows only its start until it is opened.
	foldedRows  = 12
	foldedChars = 4000
)

func (e *entry) userRows() []string {
	text, cut := e.Text, false
	if !e.isOpen(textSlot) {
		text, cut = truncate.Runes(text, foldedChars)
	}
	var rows []string
	if text != "" {
		rows = termtext.Wrap(withChips(text), e.view.width-2)
	}
	if !e.isOpen(textSlot) && (cut || len(rows) > foldedRows) {
		more := fmt.Sprintf("… %d lines in all; click to open", strings.Count(e.Text, "\n")+1)
		rows = append(rows[:min(len(rows), foldedRows-1)], theme.Muted.Paint(more))
	}
	for _, file := range e.Attachments {
		size := humanize.Bytes(uint64(cmp.Or(len(file.Data), len(file.Text))))
		rows = append(rows, theme.Chip.Paint("+ "+termtext.Line(file.Name))+" "+theme.Muted.Paint(size))
	}
	if parts := maskedParts(e.Message); len(parts) > 0 {
		rows = append(rows, maskedMark(strings.Join(parts, ", "), e.view.width-2))
	}
	bar := theme.Accent.Paint("┃ ")
	if e.Local {
		rows, bar = append(rows, theme.Muted.Paint("not sent")), theme.Muted.Paint("┃ ")
	}
	for i := range rows {
		rows[i] = bar + rows[i]
	}
	return rows
}

// maskedParts names what went with a message and had secrets taken out.
func maskedParts(m session.Message) (parts []string) {
	for _, r := range m.References {
		if r.Masked {
			parts = append(parts, "@"+r.Label)
		}
	}
	for _, file := range m.Attachments {
		if file.Masked {
			parts = append(parts, file.Name)
		}
	}
	if slices.ContainsFunc(m.Screen, func(o surfaces.Observed) bool { return o.Masked }) {
		parts = append(parts, "the panes")
	}
	return parts
}

func maskedMark(where string, width int) string {
	return theme.Warn.Paint(termtext.Truncate("secrets masked in "+termtext.Line(where), width))
}

func withChips(text string) string {
	var b strings.Builder
	at := 0
	for _, span := range reference.Parse(text) {
		b.WriteString(termtext.Clean(text[at:span.Start]))
		b.WriteString(theme.Chip.Paint("@" + termtext.Line(span.Label)))
		at = span.End
	}
	return b.String() + termtext.Clean(text[at:])
}

func (e *entry) noticeRows() []string {
	text := strings.Join(e.Notices, "\n")
	if e.Summary {
		text = fmt.Sprintf("Compacted: the model now has a summary in place of the first %d messages (click to read it).\n\n%s", e.Covers, e.Text)
	}
	if !e.isOpen(textSlot) {
		text = firstSentence(text)
	}
	return wrapAfter(theme.Muted.Paint("· "), theme.Muted.Paint(termtext.Clean(text)), e.view.width)
}

func (e *entry) reasoningRows() []string {
	mark := "▸"
	if e.isOpen(reasoningSlot) {
		mark = "▾"
	}
	return []string{theme.Muted.Paint(fmt.Sprintf("%s reasoning · %s", mark, humanize.Bytes(uint64(len(e.Reasoning)))))}
}

func (e *entry) endingRows() []string {
	if e.Error == "" {
		return []string{theme.Muted.Paint("■ stopped")}
	}
	return wrapAfter(theme.Bad.Paint("✗ "), theme.Bad.Paint(termtext.Clean(e.Error)), e.view.width)
}
