// Package truncate shortens text on its way to a model or into a message.
package truncate

import "unicode/utf8"

// Ellipsis marks where text was cut. The filter for secrets masks the start of a secret that ends at one.
const Ellipsis = "…"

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

// Shorten returns s, or its first n characters and an [Ellipsis].
func Shorten(s string, n int) string {
	if head, cut := Runes(s, n); cut {
		return head + Ellipsis
	}
	return s
}

// Ends keeps n characters of a longer s: one part in so many from its end, and the other parts from its start.
// If s is not longer, head is all of it.
func Ends(s string, n, parts int) (head, tail string, cut bool) {
	if _, cut := Runes(s, n); !cut {
		return s, "", false
	}
	runes := []rune(s)
	return string(runes[:n*(parts-1)/parts]), string(runes[len(runes)-n/parts:]), true
}

// Middle returns s, or its [Ends] with a mark between them.
func Middle(s string, n, parts int) string {
	if head, tail, cut := Ends(s, n, parts); cut {
		return head + " [" + Ellipsis + "] " + tail
	}
	return s
}

// Bytes returns at most the first n bytes of s, and splits no character.
func Bytes(s string, n int) string { return s[:Boundary(s, n)] }

// Boundary moves an offset back to the start of the character that it is in, or to the end of a shorter text.
func Boundary[Text string | []byte](text Text, at int) int {
	if at >= len(text) {
		return len(text)
	}
	for back := 1; back < utf8.UTFMax && at > 0 && !utf8.RuneStart(text[at]); back++ {
		at--
	}
	return at
}
