package diff

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// maxWordBytes is the longest line whose words are compared.
const maxWordBytes = 16 << 10

// Words returns the byte ranges that differ between two versions of a line.
// It returns none for lines so unlike that nearly all would be marked.
func Words(before, after string) (removed, added []Span) {
	if max(len(before), len(after)) > maxWordBytes {
		return nil, nil
	}
	oldWords, oldAt := words(before)
	newWords, newAt := words(after)
	changed := 0
	for _, d := range lcs.DiffLines(oldWords, newWords) {
		gone, come := Span{oldAt[d.Start], oldAt[d.End]}, Span{newAt[d.ReplStart], newAt[d.ReplEnd]}
		changed += nonSpaceLen(before[gone.From:gone.To]) + nonSpaceLen(after[come.From:come.To])
		removed, added = extend(removed, gone, before), extend(added, come, after)
	}
	if total := nonSpaceLen(before) + nonSpaceLen(after); changed*4 > total*3 {
		return nil, nil
	}
	return removed, added
}

// extend adds a span, and joins it to the last if only a space lies between.
func extend(spans []Span, s Span, text string) []Span {
	switch last := len(spans) - 1; {
	case s.Len() == 0:
	case last >= 0 && text[spans[last].To:s.From] == " ":
		spans[last].To = s.To
	default:
		spans = append(spans, s)
	}
	return spans
}

func nonSpaceLen(s string) int { return len(s) - strings.Count(s, " ") - strings.Count(s, "\t") }

// words splits a line into runs of letters and digits, and single other
// characters. starts has one more entry, for the end of the line.
func words(line string) (list []string, starts []int) {
	inWord := false
	for i, r := range line {
		// A mark or joiner must stay with the character that it modifies.
		if i > 0 && (unicode.IsMark(r) || unicode.In(r, unicode.Cf, unicode.Sk) && r > unicode.MaxLatin1) {
			continue
		}
		letter := r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		if !letter || !inWord {
			starts = append(starts, i)
		}
		inWord = letter
	}
	starts = append(starts, len(line))
	for i := range len(starts) - 1 {
		list = append(list, line[starts[i]:starts[i+1]])
	}
	return list, starts
}
