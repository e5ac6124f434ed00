package run

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/truncate"
)

// keyLines is more than any private key takes. Masking looks this far around
// a range, which may begin or end inside one.
const keyLines = 200

// MaskedText is Text for an agent.
func (o Output) MaskedText(from, to int, mask func(string) string) string {
	return join(o.masked(from, to, mask))
}

// masked returns a range of lines without colours or secrets. The parts of a
// broken line are masked as one, since a secret may lie across the break.
func (o Output) masked(from, to int, mask func(string) string) []Line {
	if from >= to {
		return nil
	}
	start := max(from-keyLines, 0)
	lines := o.plain(start, min(to+keyLines, o.End))
	var wholes []string
	var parts [][]Line
	for first := 0; first < len(lines); {
		end := first + 1
		for end < len(lines) && lines[end-1].Broken && o.kept(start+end) {
			end++
		}
		lead, trail := o.cutMarks(start+first, start+end)
		wholes, parts = append(wholes, lead+join(lines[first:end])+trail), append(parts, lines[first:end])
		first = end
	}
	at := start
	for i, text := range strings.Split(mask(strings.Join(wholes, "\n")), "\n") {
		if text != wholes[i] {
			lead, trail := o.cutMarks(at, at+len(parts[i]))
			spread(strings.TrimSuffix(strings.TrimPrefix(text, lead), trail), parts[i])
		}
		at += len(parts[i])
	}
	return lines[from-start : to-start]
}

func (o Output) kept(n int) bool { return n < len(o.head) || n >= o.First }

// cutMarks tell the filter where a line may have lost its start, or does not have its end yet.
func (o Output) cutMarks(from, to int) (lead, trail string) {
	if from > 0 && from == o.First && !o.kept(from-1) {
		lead = truncate.Ellipsis
	}
	if o.Line(to-1).Broken || to == o.End && o.open != "" {
		trail = truncate.Ellipsis
	}
	return lead, trail
}

// spread gives text to the parts of a broken line, each about as much as it had.
func spread(text string, parts []Line) {
	for i := range parts[:len(parts)-1] {
		parts[i].Text, _ = truncate.Runes(text, utf8.RuneCountInString(parts[i].Text))
		text = text[len(parts[i].Text):]
	}
	parts[len(parts)-1].Text = text
}

func (o Output) hasSecret(from, to int, mask func(string) string) bool {
	return !slices.Equal(o.masked(from, to, mask), o.plain(from, to))
}

// mask is the filter for output that leaves by another way than a call's result.
func (r *Run) mask(text string) string { return r.ws.Secrets.Mask(text) }
