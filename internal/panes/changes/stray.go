package changes

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/diff"
)

// In a document's lines, a byte that is not valid UTF-8 is held as the private-use
// character strayBase plus its value, so that it survives in a record, which is JSON.
const (
	strayBase = 0x10FE00
	// strayLead starts the UTF-8 of every such character.
	strayLead = "\xf4\x8f"
)

func isStray(r rune) bool { return strayBase+utf8.RuneSelf <= r && r <= strayBase+0xFF }

func escapeStrays(raw string) string {
	var b strings.Builder
	for at, r := range raw {
		if r == utf8.RuneError && !strings.HasPrefix(raw[at:], "\uFFFD") {
			r = strayBase + rune(raw[at])
		}
		b.WriteRune(r)
	}
	return b.String()
}

func unescapeStrays(text string) []byte {
	if !strings.Contains(text, strayLead) {
		return []byte(text)
	}
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		if isStray(r) {
			raw = append(raw, byte(r-strayBase))
		} else {
			raw = utf8.AppendRune(raw, r)
		}
	}
	return raw
}

// shown returns text as every reader gives it, with U+FFFD for each stray byte.
func shown(text string) string {
	if !strings.Contains(text, strayLead) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if isStray(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

func shownLines(lines []string) []string {
	out := make([]string, len(lines))
	for i, text := range lines {
		out[i] = shown(text)
	}
	return out
}

// keepStrays gives each U+FFFD in the lines of an edited text the stray byte that it stood for in old.
func keepStrays(old, edited []string) []string {
	byShown := map[string]string{}
	for _, text := range old {
		if visible := shown(text); visible != text {
			byShown[visible] = text
		}
	}
	if len(byShown) == 0 {
		return edited
	}
	return alignShown(old, edited, func(was, now []string) []string {
		now = slices.Clone(now)
		for i, text := range now {
			if moved, ok := byShown[text]; ok {
				now[i] = moved
			}
		}
		from, to := strings.Join(was, ""), strings.Join(now, "")
		if !strings.Contains(from, strayLead) || !strings.Contains(to, "\uFFFD") {
			return now
		}
		asTyped := func(_, now []string) []string { return now }
		letters := alignShown(strings.Split(from, ""), strings.Split(to, ""), asTyped)
		return diff.Lines(strings.Join(letters, ""))
	})
}

// alignShown returns edited with each part that looks as it does in old taken from there, and the rest from changed.
func alignShown(old, edited []string, changed func(was, now []string) []string) []string {
	var out []string
	at := 0
	for _, e := range diff.Edits(shownLines(old), edited) {
		out = append(out, old[at:e.Old.From]...)
		out = append(out, changed(old[e.Old.From:e.Old.To], edited[e.New.From:e.New.To])...)
		at = e.Old.To
	}
	return append(out, old[at:]...)
}
