package oui

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

func length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// head returns the first n units, or one fewer where that would split a pair.
func head(s string, n int) string {
	for i, r := range s {
		if n -= utf16.RuneLen(r); n < 0 {
			return s[:i]
		}
	}
	return s
}

// Clip shortens s to limit units, the last of them an ellipsis.
func Clip(s string, limit int) string {
	if length(s) <= limit {
		return s
	}
	return strings.TrimRightFunc(head(s, limit-1), isSpace) + "…"
}

func isSpace(r rune) bool { return r == '\uFEFF' || r != '\u0085' && unicode.IsSpace(r) }

func collapse(s string) string { return strings.Join(strings.FieldsFunc(s, isSpace), " ") }

// FirstSentence is as much of a description as the index shows.
func FirstSentence(text string) string {
	text = collapse(text)
	for i := 0; i+2 < len(text); i++ {
		if strings.IndexByte(".!?", text[i]) >= 0 && text[i+1] == ' ' && opensSentence(text[i+2]) {
			return Clip(text[:i+1], descriptionUnits)
		}
	}
	return Clip(text, descriptionUnits)
}

func opensSentence(c byte) bool {
	return 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte(`"'([`, c) >= 0
}

func withoutTitleLeadIn(description, title string) string {
	description, title = collapse(description), collapse(title)
	if title == "" {
		return description
	}
	if rest, ok := strings.CutPrefix(description, title+": "); ok {
		return rest
	}
	before, rest, ok := strings.Cut(description, `"`+title+`": `)
	if ok && length(before) <= leadInUnits && !strings.ContainsAny(before, `.:!?"`) {
		return rest
	}
	return description
}
