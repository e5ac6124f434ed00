// Package termtext makes untrusted text safe to show in a terminal, and
// measures, cuts and wraps rows that may hold colours.
package termtext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// TabWidth is the distance between tab stops.
const TabWidth = 4

// Clean returns s with nothing in it that a terminal would obey. Line feeds
// and tabs stay, CRLF becomes LF, other C0 controls become their pictures (␛),
// and C1 controls, direction overrides and invalid bytes become U+FFFD.
func Clean(s string) string {
	if isPlain(s) {
		return s
	}
	return strings.Map(safeRune, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line is Clean for text that must stay on one row, such as a file name.
func Line(s string) string {
	s = Clean(s)
	return ExpandTabs(strings.ReplaceAll(s, "\n", "␊"))
}

// Reveal is Clean for text that the user is asked to approve: every character
// that draws nothing, or passes for a space, is spelled out as <U+200B>.
func Reveal(s string) string {
	if isPlain(s) {
		return s
	}
	var b strings.Builder
	for i, r := range s {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD"):
			fmt.Fprintf(&b, "<0x%02X>", s[i])
		case r >= 0x80 && isInvisible(r):
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(safeRune(r))
		}
	}
	return b.String()
}

// ExpandTabs replaces the tabs of one row with spaces up to the next stop.
func ExpandTabs(s string) string {
	if !strings.Contains(s, "\t") {
		return s
	}
	var b strings.Builder
	column := 0
	for {
		before, after, found := strings.Cut(s, "\t")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		column += Width(before)
		gap := TabWidth - column%TabWidth
		b.WriteString(Spaces(gap))
		column, s = column+gap, after
	}
}

func isPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c >= 0x7f || c < ' ' && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

func safeRune(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
		return r
	case r < ' ':
		return '␀' + r
	case r == 0x7f:
		return '␡'
	case r >= 0x80 && r < 0xa0, r >= 0x2028 && r <= 0x202e, r >= 0x2066 && r <= 0x2069:
		return utf8.RuneError
	}
	return r
}

func isInvisible(r rune) bool {
	const blankBraille = 0x2800
	return r == blankBraille ||
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
