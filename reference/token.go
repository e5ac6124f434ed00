package reference

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	tokenOpen   = "@["
	tokenMiddle = "](mention:"
	reserved    = "%)#[]"
)

// Key identifies what p points at. The label is no part of it.
func (p Pointer) Key() string {
	key := encode(p.Kind, reserved+"/") + "/" + encode(p.ID, reserved)
	if p.Path != "" {
		key += "#" + encode(p.Path, reserved)
	}
	return key
}

// Token returns p as it stands in a message: @[label](mention:kind/id#path).
// It is one line of valid UTF-8 that [Parse] reads back exactly, whatever
// bytes p holds, provided that p has a kind and an id.
func (p Pointer) Token() string {
	return tokenOpen + encode(p.Label, "[]") + tokenMiddle + p.Key() + ")"
}

// A Span is a token's pointer, and its place in a text as byte offsets.
type Span struct {
	Pointer
	Start, End int
}

// Parse returns the tokens of text in order, in linear time.
func Parse(text string) []Span {
	var spans []Span
	for at := 0; ; {
		open := strings.Index(text[at:], tokenOpen)
		if open < 0 {
			return spans
		}
		open += at
		length := strings.IndexByte(text[open:], ']')
		if length < 0 {
			return spans
		}
		at = open + length
		start := open + strings.LastIndex(text[open:at], tokenOpen)
		if p, length, ok := parseTarget(text[at:]); ok {
			p.Label = decode(text[start+len(tokenOpen) : at])
			at += length
			spans = append(spans, Span{p, start, at})
		}
	}
}

// parseTarget reads what follows a label, and returns its length.
func parseTarget(s string) (p Pointer, length int, ok bool) {
	s, ok = strings.CutPrefix(s, tokenMiddle)
	if !ok {
		return Pointer{}, 0, false
	}
	end := strings.IndexAny(s, ")[]")
	if end < 0 || s[end] != ')' {
		return Pointer{}, 0, false
	}
	kind, rest, _ := strings.Cut(s[:end], "/")
	id, path, _ := strings.Cut(rest, "#")
	p = Pointer{Kind: decode(kind), ID: decode(id), Path: decode(path)}
	return p, len(tokenMiddle) + end + 1, kind != "" && id != ""
}

// Display returns text with each token as @label.
func Display(text string) string {
	var b strings.Builder
	done := 0
	for _, span := range Parse(text) {
		b.WriteString(text[done:span.Start])
		b.WriteString("@" + cmp.Or(span.Label, span.ID))
		done = span.End
	}
	return b.String() + text[done:]
}

// encode percent-encodes the special characters, whatever an editor or a
// terminal might alter, and a percent sign that would be read as an escape.
func encode(s, special string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if _, looksEscaped := escaped(s); looksEscaped || r == utf8.RuneError || !unicode.IsGraphic(r) || strings.ContainsRune(special, r) {
			for i := range size {
				fmt.Fprintf(&b, "%%%02X", s[i])
			}
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// decode leaves alone a percent sign that starts no escape.
func decode(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var b strings.Builder
	for s != "" {
		if c, ok := escaped(s); ok {
			b.WriteByte(c)
			s = s[len("%00"):]
		} else {
			b.WriteByte(s[0])
			s = s[1:]
		}
	}
	return b.String()
}

// escaped reads the escape that s starts with.
func escaped(s string) (c byte, ok bool) {
	if len(s) < len("%00") || s[0] != '%' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[1:3], 16, 8)
	return byte(n), err == nil
}
