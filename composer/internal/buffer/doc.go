// Package buffer is the text of a draft: where each part came from, which parts
// move as one unit, and how it wraps.
package buffer

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/reference"
)

// A Kind says what a stretch of text is.
type Kind string

// Only Typed text can attach a file or run a command.
const (
	Typed   Kind = ""
	Chip    Kind = "chip"    // a token in typed text
	Folded  Kind = "folded"  // a long paste, shown as one unit
	Quoted  Kind = "quoted"  // an opened paste, or text that was sent before
	Offered Kind = "offered" // an agent's words
)

// A Mark gives the bytes from Start to End a kind.
type Mark struct {
	Start int  `json:"start"`
	End   int  `json:"end"`
	Kind  Kind `json:"kind"`
	label string
}

// atom reports whether the mark moves and deletes as one unit.
func (m Mark) atom() bool { return m.Kind == Chip || m.Kind == Folded }

// A Token is a reference token in the text.
type Token struct {
	reference.Span
	// Chip is false in text that the user did not type.
	Chip bool
}

// A Doc is text with a caret. It is immutable, so a copy is a snapshot.
// Its zero value is empty.
type Doc struct {
	text   string
	caret  int
	marks  []Mark // ascending and disjoint; what lies between them is typed
	tokens []Token
}

// New returns text of one kind, with the caret at its end. Line ends become
// line feeds, and invalid bytes U+FFFD.
func New(text string, kind Kind) Doc {
	text = textfile.AllToLF(strings.ToValidUTF8(text, "\uFFFD"))
	if kind == Typed || text == "" {
		return build(text, len(text), nil)
	}
	return build(text, len(text), []Mark{{End: len(text), Kind: kind}})
}

// Quote is New for Quoted text in which the tokens that keep accepts are chips.
func Quote(text string, keep func(reference.Pointer) bool) Doc {
	whole := New(text, Quoted)
	var marks []Mark
	at := 0
	for _, token := range whole.tokens {
		if keep(token.Pointer) {
			marks = append(marks, Mark{Start: at, End: token.Start, Kind: Quoted})
			at = token.End
		}
	}
	return build(whole.text, whole.caret, append(marks, Mark{Start: at, End: len(whole.text), Kind: Quoted}))
}

// Restore rebuilds a Doc from what Text, Caret and Marks gave. If the marks do
// not fit the text, none of it counts as typed.
func Restore(text string, caret int, marks []Mark) Doc {
	at := 0
	for _, m := range marks {
		known := m.Kind == Folded || m.Kind == Quoted || m.Kind == Offered
		if !known || m.Start < at || m.End < m.Start || !between(text, m.Start) || !between(text, m.End) {
			return New(text, Quoted)
		}
		at = m.End
	}
	if !between(text, caret) {
		caret = len(text)
	}
	return build(text, caret, marks)
}

// between reports whether at is an offset of text that splits no character.
func between(text string, at int) bool {
	return at == len(text) || at >= 0 && at < len(text) && utf8.RuneStart(text[at])
}

// build derives the chips from the text, given the other marks in order.
func build(text string, caret int, marks []Mark) Doc {
	d := Doc{text: text}
	for _, m := range marks {
		last := len(d.marks) - 1
		switch {
		case m.Start == m.End:
		case m.Kind == Folded && m.label == "":
			m.label = foldLabel(text[m.Start:m.End])
			d.marks = append(d.marks, m)
		case last >= 0 && !m.atom() && d.marks[last].Kind == m.Kind && d.marks[last].End == m.Start:
			d.marks[last].End = m.End
		default:
			d.marks = append(d.marks, m)
		}
	}
	var chips []Mark
	for _, span := range reference.Parse(text) {
		typed := d.IsTyped(span.Start, span.End)
		d.tokens = append(d.tokens, Token{Span: span, Chip: typed})
		if typed {
			chips = append(chips, Mark{Start: span.Start, End: span.End, Kind: Chip, label: reference.Display(text[span.Start:span.End])})
		}
	}
	d.marks = append(d.marks, chips...)
	slices.SortFunc(d.marks, func(a, b Mark) int { return a.Start - b.Start })
	return d.At(caret)
}

// Text returns the whole text, with tokens and folded pastes in full.
func (d Doc) Text() string { return d.text }

// Len is the length of the text in bytes.
func (d Doc) Len() int { return len(d.text) }

// Caret is the caret's offset in the text.
func (d Doc) Caret() int { return d.caret }

// Tokens returns the tokens in text order. The caller must not change them.
func (d Doc) Tokens() []Token { return d.tokens }

// Marks returns the stretches that the user did not type.
func (d Doc) Marks() []Mark { return d.cut(0, len(d.text), 0) }

// At moves the caret to an offset, or past the unit that holds it.
func (d Doc) At(offset int) Doc {
	d.caret = offset
	if m := d.markAt(offset); m.atom() && m.Start < offset {
		d.caret = m.End
	}
	return d
}

// IsTyped reports whether the range holds only plain typed text.
func (d Doc) IsTyped(from, to int) bool {
	i := d.firstMark(from)
	return i == len(d.marks) || d.marks[i].Start >= to
}

// firstMark is the index of the first mark that ends after offset.
func (d Doc) firstMark(offset int) int {
	return sort.Search(len(d.marks), func(i int) bool { return d.marks[i].End > offset })
}

// markAt returns the mark that holds a byte, or else the typed stretch that does.
func (d Doc) markAt(offset int) Mark {
	i, gap := d.firstMark(offset), Mark{End: len(d.text)}
	if i < len(d.marks) {
		if d.marks[i].Start <= offset {
			return d.marks[i]
		}
		gap.End = d.marks[i].Start
	}
	if i > 0 {
		gap.Start = d.marks[i-1].End
	}
	return gap
}

// cut returns the marks of a range, less chips, as if the range began at origin.
// Part of a folded paste is an opened one.
func (d Doc) cut(from, to, origin int) []Mark {
	var marks []Mark
	for _, m := range d.marks[d.firstMark(from):] {
		if m.Start >= to {
			break
		}
		if m.Kind == Folded && (m.Start < from || m.End > to) {
			m.Kind = Quoted
		}
		if m.Kind != Chip {
			m.Start, m.End = max(m.Start, from)-from+origin, min(m.End, to)-from+origin
			marks = append(marks, m)
		}
	}
	return marks
}

// MapTyped returns the text with fn applied to each stretch of plain typed text.
func (d Doc) MapTyped(fn func(string) string) string {
	var b strings.Builder
	for at := 0; at < len(d.text); {
		m := d.markAt(at)
		part := d.text[m.Start:m.End]
		if m.Kind == Typed {
			part = fn(part)
		}
		b.WriteString(part)
		at = m.End
	}
	return b.String()
}
