package buffer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/termtext"
)

const (
	// lookBack bounds the search for the start of a grapheme cluster. It is a
	// multiple of a flag's eight bytes, so a run of flags keeps its pairs.
	lookBack = 256
	// longestQuery bounds the search for the @ that opens a mention.
	longestQuery = 1024
	// openers may stand directly before the @ of a mention.
	openers = `("'`
)

// next returns the offset after the unit at offset: a chip, a folded paste or
// a grapheme cluster.
func (d Doc) next(offset int) int {
	if offset >= len(d.text) {
		return len(d.text)
	}
	m := d.markAt(offset)
	if m.atom() {
		return m.End
	}
	return offset + len(cluster(d.text[offset:m.End]))
}

func cluster(s string) string {
	if s[0] < ' ' {
		return s[:1] // a pasted colour sequence is text like any other
	}
	unit, _ := termtext.Next(s)
	return unit
}

// previous returns the offset of the unit before offset.
func (d Doc) previous(offset int) int {
	if offset <= 0 {
		return 0
	}
	m := d.markAt(offset - 1)
	if m.atom() {
		return m.Start
	}
	start, limit := offset-1, max(m.Start, offset-lookBack)
	for start > limit && d.text[start] >= utf8.RuneSelf || !between(d.text, start) {
		start--
	}
	for end := d.next(start); end < offset; end = d.next(start) {
		start = end
	}
	return start
}

// Left is the offset one unit before the caret.
func (d Doc) Left() int { return d.previous(d.caret) }

// Right is the offset one unit after the caret.
func (d Doc) Right() int { return d.next(d.caret) }

// WordLeft is the start of the word, chip or folded paste before the caret.
func (d Doc) WordLeft() int { return d.skipBack(inWord) }

// FieldLeft is WordLeft for words that only white space ends.
func (d Doc) FieldLeft() int {
	return d.skipBack(func(r rune) bool { return !unicode.IsSpace(r) })
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (d Doc) skipBack(inside func(rune) bool) int {
	at, entered := d.caret, false
	for at > 0 {
		m := d.markAt(at - 1)
		if m.atom() && !entered {
			return m.Start
		}
		r, size := utf8.DecodeLastRuneInString(d.text[:at])
		if entered && (m.atom() || !inside(r)) {
			break
		}
		at, entered = at-size, inside(r)
	}
	if before := d.previous(at); d.next(before) > at {
		return before
	}
	return at
}

// WordRight is the end of the word, chip or folded paste after the caret.
func (d Doc) WordRight() int {
	at, entered := d.caret, false
	for at < len(d.text) {
		m := d.markAt(at)
		if m.atom() && !entered {
			return m.End
		}
		r, _ := utf8.DecodeRuneInString(d.text[at:])
		if entered && (m.atom() || !inWord(r)) {
			break
		}
		at, entered = d.next(at), inWord(r)
	}
	return at
}

// LineStart is the start of the caret's line. A line feed inside a unit ends none.
func (d Doc) LineStart() int {
	for at := d.caret; ; {
		i := strings.LastIndexByte(d.text[:at], '\n')
		if i < 0 || !d.markAt(i).atom() {
			return i + 1
		}
		at = d.markAt(i).Start
	}
}

// LineEnd is the end of the caret's line.
func (d Doc) LineEnd() int {
	for at := d.caret; ; {
		i := strings.IndexByte(d.text[at:], '\n')
		if i < 0 {
			return len(d.text)
		}
		m := d.markAt(at + i)
		if !m.atom() {
			return at + i
		}
		at = m.End
	}
}

// Mention returns the offset of the typed @ that begins the word before the
// caret, or -1.
func (d Doc) Mention() int {
	if d.caret == 0 {
		return -1
	}
	m := d.markAt(d.caret - 1)
	if m.Kind != Typed {
		return -1
	}
	start := max(m.Start, d.caret-longestQuery)
	if i := strings.LastIndexFunc(d.text[start:d.caret], unicode.IsSpace); i >= 0 {
		_, size := utf8.DecodeRuneInString(d.text[start+i:])
		start += i + size
	} else if before, _ := utf8.DecodeLastRuneInString(d.text[:start]); start > 0 && !unicode.IsSpace(before) {
		return -1
	}
	word := strings.TrimLeft(d.text[start:d.caret], openers)
	if !strings.HasPrefix(word, "@") {
		return -1
	}
	return d.caret - len(word)
}
