// Package clip shortens and measures text on its way to a model.
package clip

import "unicode/utf8"

const charactersPerToken = 4

// Runes returns the first n characters of s, and whether any were left out.
// Its cost depends on n, not on the length of s.
func Runes(s string, n int) (head string, cut bool) {
	if len(s) <= n {
		return s, false
	}
	for i := range s {
		if n <= 0 {
			return s[:i], true
		}
		n--
	}
	return s, false
}

// Tokens estimates what s costs a model.
func Tokens(s string) int {
	return (utf8.RuneCountInString(s) + charactersPerToken - 1) / charactersPerToken
}
