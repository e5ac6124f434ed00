package webpage

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// A gap is what separates the next word from the last. The widest one asked for wins.
type gap int

const (
	none gap = iota
	space
	newLine
	paragraph
)

// A writer lays out Markdown. Gaps, list markers and opening marks wait for the
// next word, so an element with no text leaves nothing behind.
type writer struct {
	base *url.URL
	out  strings.Builder

	gap     gap
	opening string // marks that precede the next word
	indent  string // what starts each line of the current block
	marked  string // what starts the next line instead, if it has a list marker
	shared  string // the indent that the last line and the next have in common
	joined  bool   // everything goes on one line, so headings and tables are only their text
	inLink  bool   // and so are links. Each level of these would otherwise copy all below it
}

// full bounds the output, which long links and deep nesting can make far larger than the page.
func (w *writer) full() bool { return w.out.Len() > 2*maxBytes }

func (w *writer) word(s string) {
	started := w.out.Len() > 0
	switch {
	case w.full():
		return
	case started && (w.joined || w.gap < newLine):
		if w.gap != none {
			w.out.WriteByte(' ')
		}
	default:
		if started {
			w.out.WriteByte('\n')
		}
		if started && w.gap == paragraph {
			w.out.WriteString(strings.TrimRight(w.shared, " ") + "\n")
		}
		w.out.WriteString(w.lead())
		w.marked, w.shared = "", w.indent
	}
	w.out.WriteString(w.opening)
	w.out.WriteString(s)
	w.gap, w.opening = none, ""
}

func (w *writer) lead() string { return cmp.Or(w.marked, w.indent) }

// text writes prose, in which a "<" must not pass for a tag.
func (w *writer) text(s string) { w.words(strings.ReplaceAll(s, "<", `\<`)) }

func (w *writer) words(s string) {
	if strings.TrimLeftFunc(s, unicode.IsSpace) != s {
		w.gap = max(w.gap, space)
	}
	if collapsed := strings.Join(strings.Fields(s), " "); collapsed != "" {
		w.word(collapsed)
	}
	if strings.TrimRightFunc(s, unicode.IsSpace) != s {
		w.gap = max(w.gap, space)
	}
}

func (w *writer) lines(s string) {
	for line := range strings.SplitSeq(s, "\n") {
		w.gap = max(w.gap, newLine)
		w.word(line)
	}
}

func (w *writer) apart(g gap, write func()) {
	if w.marked == "" { // a list item's first block stays with its marker
		w.gap = max(w.gap, g)
	}
	write()
	w.gap = max(w.gap, g)
}

func (w *writer) enclosed(opening, closing string, write func()) {
	before, length := w.opening, w.out.Len()
	w.opening += opening
	write()
	if w.out.Len() == length {
		w.opening = before
	} else {
		w.out.WriteString(closing)
	}
}

// indented writes what is in n with marker before its first line, and indent before the rest.
func (w *writer) indented(marker, indent string, n *html.Node) {
	outer, marked := w.indent, w.marked
	w.marked, w.indent = w.lead()+marker, outer+indent
	w.children(n)
	w.indent = outer
	if w.marked != "" {
		w.marked = marked // nothing was written
	}
	w.shared = w.shared[:min(len(w.shared), len(outer))]
}

// flat writes what is in n without a line break, as the label of a link must be.
func (w *writer) flat(n *html.Node) {
	raw := rawText(n)
	w.words(raw[:len(raw)-len(strings.TrimLeftFunc(raw, unicode.IsSpace))])
	w.inLink = true
	w.words(w.oneLine(n))
	w.inLink = false
	w.words(raw[len(strings.TrimRightFunc(raw, unicode.IsSpace)):])
}

func (w *writer) oneLine(n *html.Node) string {
	line := &writer{base: w.base, joined: true, inLink: w.inLink}
	line.children(n)
	return line.out.String()
}
