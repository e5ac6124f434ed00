package buffer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/reference"
)

// A paste with more lines or bytes than these is folded.
const (
	inlineLines = 10
	inlineBytes = 2000
)

// Pasted returns pasted text, folded if it is long.
func Pasted(text string) Doc {
	d := New(text, Typed)
	switch lines := countLines(d.text); {
	case lines > inlineLines || len(d.text) > inlineBytes:
		return build(d.text, d.caret, []Mark{{End: len(d.text), Kind: Folded}})
	case lines > 1 && strings.ContainsAny(d.text[:1], "!/"):
		// A block of text that happens to start so is no command.
		return build(d.text, d.caret, []Mark{{End: 1, Kind: Quoted}})
	}
	return d
}

func countLines(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }

func foldLabel(text string) string {
	if lines := countLines(text); lines > 1 {
		return fmt.Sprintf("[pasted %s lines]", humanize.Comma(int64(lines)))
	}
	return fmt.Sprintf("[pasted %s]", humanize.Bytes(uint64(len(text))))
}

// Replace puts part in place of a range, with the caret after it.
func (d Doc) Replace(from, to int, part Doc) Doc {
	end := from + len(part.text)
	marks := slices.Concat(d.cut(0, from, 0), part.cut(0, len(part.text), from), d.cut(to, len(d.text), end))
	return build(d.text[:from]+part.text+d.text[to:], end, marks)
}

// Insert puts part at the caret.
func (d Doc) Insert(part Doc) Doc { return d.Replace(d.caret, d.caret, part) }

// Append puts part at the end, on a line of its own.
func (d Doc) Append(part Doc) Doc {
	d = d.At(len(d.text))
	if d.text != "" && part.text != "" && !strings.HasSuffix(d.text, "\n") {
		d = d.Insert(New("\n", Typed))
	}
	return d.Insert(part)
}

// Slice returns a range as a Doc of its own.
func (d Doc) Slice(from, to int) Doc {
	return build(strings.Clone(d.text[from:to]), to-from, d.cut(from, to, 0))
}

// PutToken puts a token in place of a range, with a space on either side.
func (d Doc) PutToken(from, to int, p reference.Pointer) Doc {
	token := p.Token() + " "
	if from > 0 && !strings.ContainsAny(d.text[from-1:from], " \t\n"+openers) {
		token = " " + token
	}
	if strings.HasPrefix(d.text[to:], " ") {
		to++
	}
	return d.Replace(from, to, New(token, Typed))
}

// RemoveTokens deletes every token with a key, and closes the gaps they leave.
func (d Doc) RemoveTokens(key string) Doc {
	var text strings.Builder
	var marks []Mark
	kept, caret := 0, -1 // how much of d is dealt with, and where its caret has gone
	keep := func(from, to int) {
		if caret < 0 && d.caret <= to {
			caret = text.Len() + max(d.caret-from, 0)
		}
		marks = append(marks, d.cut(from, to, text.Len())...)
		text.WriteString(d.text[from:to])
	}
	for _, token := range d.tokens {
		if token.Key() != key {
			continue
		}
		keep(kept, token.Start)
		kept = token.End
		if strings.HasPrefix(d.text[kept:], " ") && (token.Start == 0 || strings.ContainsAny(d.text[token.Start-1:token.Start], " \n")) {
			kept++
		}
	}
	keep(kept, len(d.text))
	return build(text.String(), caret, marks)
}

// HasFold reports whether there is a folded paste.
func (d Doc) HasFold() bool {
	return slices.ContainsFunc(d.marks, func(m Mark) bool { return m.Kind == Folded })
}

// Unfold opens the folded paste nearest to the caret.
func (d Doc) Unfold() Doc {
	marks, nearest := d.Marks(), -1
	distance := func(m Mark) int { return max(m.Start-d.caret, d.caret-m.End) }
	for i, m := range marks {
		if m.Kind == Folded && (nearest < 0 || distance(m) < distance(marks[nearest])) {
			nearest = i
		}
	}
	if nearest < 0 {
		return d
	}
	marks[nearest].Kind = Quoted
	return build(d.text, d.caret, marks)
}

// Rewrite returns the Doc as an editor has left it. The lines before and after
// the change keep their marks. The changed ones count as typed only if all that
// they replace was, and their chips stay chips either way.
func (d Doc) Rewrite(edited string) Doc {
	edited = New(edited, Typed).text
	if edited == d.text {
		return d
	}
	head, tail := sameLines(d.text, edited)
	from, to, middle := head, len(d.text)-tail, edited[head:len(edited)-tail]
	if len(d.cut(from, to, 0)) == 0 {
		return d.Replace(from, to, New(middle, Typed))
	}
	return d.Replace(from, to, Quote(middle, func(p reference.Pointer) bool { return d.HasChip(p.Key()) }))
}

// HasChip reports whether a chip has the key.
func (d Doc) HasChip(key string) bool {
	return slices.ContainsFunc(d.tokens, func(t Token) bool { return t.Chip && t.Key() == key })
}

// sameLines returns how many bytes of whole lines a and b share at either end.
func sameLines(a, b string) (head, tail int) {
	shortest := min(len(a), len(b))
	for head < shortest && a[head] == b[head] {
		head++
	}
	if head < shortest || (a[head:] + b[head:])[0] != '\n' {
		head = strings.LastIndexByte(a[:head], '\n') + 1
	}
	for tail < shortest-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	if i := strings.IndexByte(a[len(a)-tail:], '\n'); i >= 0 {
		return head, tail - i
	}
	return head, 0
}
