// Package truncate shortens text on its way to a model or into a message.
package truncate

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
