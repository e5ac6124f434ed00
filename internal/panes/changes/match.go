package changes

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/truncate"
)

const (
	// The bounds of the excerpt that a miss shows.
	maxExcerptLines = 30
	maxExcerptWidth = 300
	// maxVotes bounds the search for a near match in a file of repeated lines.
	maxVotes = 1 << 20
)

func (b *baseFile) replace(p editParams) (string, error) {
	text := b.doc.text()
	old, replacement := p.Old, p.New
	if !strings.Contains(old, "\r\n") || !strings.Contains(text, old) {
		old, replacement = b.clean(old), b.clean(replacement)
	}
	first := strings.Index(text, old)
	switch {
	case old == "" && text == "":
		return replacement, nil
	case b.entry == nil:
		return "", errors.New("there is no such file; check the path, or create it with write_file")
	case old == "":
		return "", errors.New("old is empty; give the text to replace, or to insert, a line next to the place with that line repeated in new")
	case old == replacement:
		return "", errors.New("old and new are the same")
	case first < 0 && b.guarded:
		return "", errors.New("old is not in the file; read it and copy the text exactly")
	case first < 0:
		return "", noMatchError(diff.Lines(text), old, replacement)
	case !p.All && strings.LastIndex(text, old) != first:
		return "", ambiguousMatchError(text, old)
	}
	if grown := strings.Count(text, old) * (len(replacement) - len(old)); grown > maxSize {
		return "", fmt.Errorf("it would be larger than the limit of %s", size(maxSize))
	}
	return strings.ReplaceAll(text, old, replacement), nil
}

func ambiguousMatchError(text, old string) error {
	var spans []diff.Span
	line := 0
	for rest := text; ; {
		before, after, found := strings.Cut(rest, old)
		if !found {
			break
		}
		line += strings.Count(before, "\n")
		if len(spans) == 0 || spans[len(spans)-1].From != line {
			spans = append(spans, diff.Span{From: line, To: line + 1})
		}
		line, rest = line+strings.Count(old, "\n"), after
	}
	const overlapping = 2 // Count sees only one of two matches that overlap
	return fmt.Errorf("old matches %d times, at %s. Add nearby lines to old to pick one, or set all to replace each",
		max(strings.Count(text, old), overlapping), places(spans))
}

// noMatchError explains why old is not among the lines, with the nearest match.
func noMatchError(lines []string, old, replacement string) error {
	text := strings.Join(lines, "")
	message := "old is not in the file."
	if at := strings.Index(text, replacement); at >= 0 && len(stripSpace(replacement)) >= len(stripSpace(old))/2+8 {
		message += fmt.Sprintf(" new is, at line %d, so this edit may have been made already.", strings.Count(text[:at], "\n")+1)
	}
	if norm.NFD.String(old) != old && strings.Contains(text, norm.NFD.String(old)) {
		message += ` The file spells an accented letter as two characters ("e\u0301" for "é"): do the same, or leave those letters out of old.`
	}
	stripped := make([]string, len(lines))
	for i, l := range lines {
		stripped[i] = stripSpace(l)
	}
	if span, ok := ignoringSpace(stripped, stripSpace(old)); ok {
		return fmt.Errorf("%s It differs from %s only in whitespace%s. Copy the text exactly:\n%s",
			message, span.Place(), indentation(lines[span.From:span.To], old), excerpt(lines, span))
	}
	wanted := diff.Lines(strings.Trim(old, "\n"))
	span, ok := nearest(stripped, wanted)
	if !ok {
		return errors.New(message + " Nothing in it is close: check the path, and read the file")
	}
	for i, l := range wanted[:span.Len()] {
		if !strings.Contains(stripped[span.From+i], stripSpace(l)) {
			message += fmt.Sprintf(" The first difference is at line %d.", span.From+i+1)
			break
		}
	}
	return fmt.Errorf("%s The nearest match is at %s:\n%s", message, span.Place(), excerpt(lines, span))
}

func stripSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// ignoringSpace finds the lines that hold old once all whitespace is gone.
func ignoringSpace(stripped []string, old string) (span diff.Span, ok bool) {
	at := strings.Index(strings.Join(stripped, ""), old)
	if at < 0 || old == "" {
		return span, false
	}
	for end := 0; end < at+len(old); span.To++ {
		end += len(stripped[span.To])
		if end <= at {
			span.From = span.To + 1
		}
	}
	return span, true
}

func indentation(lines []string, old string) string {
	switch inFile, inOld := strings.Contains(strings.Join(lines, ""), "\t"), strings.Contains(old, "\t"); {
	case inFile && !inOld:
		return " (the file has tabs)"
	case inOld && !inFile:
		return " (the file has spaces, not tabs)"
	}
	return ""
}

// nearest finds the place where most of the wanted lines stand. If none does,
// it goes by the line that is most like the longest of them.
func nearest(stripped, wanted []string) (span diff.Span, ok bool) {
	offsets := map[string][]int{}
	longest, longestAt := "", 0
	for i, l := range wanted {
		l = stripSpace(l)
		offsets[l] = append(offsets[l], i)
		if len(l) > len(longest) {
			longest, longestAt = l, i
		}
	}
	votes, cast := map[int]int{}, 0
	start, best := 0, 0
	for i := 0; i < len(stripped) && cast < maxVotes; i++ {
		for _, offset := range offsets[stripped[i]] {
			votes[i-offset] += len(stripped[i])
			if votes[i-offset] > best {
				start, best = i-offset, votes[i-offset]
			}
			cast++
		}
	}
	if line, shared := mostAlike(stripped, longest); shared > best {
		start, best = line-longestAt, shared
	}
	start = max(start, 0)
	return diff.Span{From: start, To: min(start+len(wanted), len(stripped))}, best > 2
}

// mostAlike returns the line that has the most of text's pairs of letters, and
// how many that is. It is 0 unless the line has half of them.
func mostAlike(lines []string, text string) (line, shared int) {
	seenOn := make([]int32, 1<<16) // by pair: 0 if text lacks it, else 2 + the line that last had it
	pairs := 0
	pair := func(s string, i int) *int32 { return &seenOn[int(s[i])<<8|int(s[i+1])] }
	for i := range len(text) - 1 {
		if seen := pair(text, i); *seen == 0 {
			*seen, pairs = 1, pairs+1
		}
	}
	for n, l := range lines {
		has := 0
		for i := range len(l) - 1 {
			if seen := pair(l, i); *seen != 0 && *seen != int32(n+2) {
				*seen, has = int32(n+2), has+1
			}
		}
		if has*2 >= pairs && (has > shared || has == shared && len(l) < len(lines[line])) {
			line, shared = n, has
		}
	}
	return line, shared
}

func excerpt(lines []string, span diff.Span) string {
	var rows []string
	for i := span.From; i < min(span.To, span.From+maxExcerptLines); i++ {
		text := strings.TrimSuffix(lines[i], "\n")
		if len(text) > maxExcerptWidth {
			text = truncate.Bytes(text, maxExcerptWidth) + truncate.Ellipsis
		}
		rows = append(rows, fmt.Sprintf("%d\t%s", i+1, text))
	}
	if span.Len() > maxExcerptLines {
		rows = append(rows, "[cut: read the file for the rest]")
	}
	return strings.Join(rows, "\n")
}

// uniqueSpan returns an edit that turns before into after: the changed lines
// with enough around them that they occur only once.
func uniqueSpan(before, after string) (old, replacement string) {
	d := diff.Compare(before, after)
	if len(d.Hunks) == 0 {
		return before, after
	}
	first, last := d.Hunks[0], d.Hunks[len(d.Hunks)-1]
	old = strings.Join(d.Old[first.Old.From:last.Old.To], "")
	if strings.Index(before, old) != strings.LastIndex(before, old) {
		return before, after
	}
	return old, strings.Join(d.New[first.New.From:last.New.To], "")
}
