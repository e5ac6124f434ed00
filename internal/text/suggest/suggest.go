// Package suggest finds the word that someone probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// longest bounds the quadratic comparison. Nothing longer is a mistyped name.
const longest = 200

// Closest returns the option nearest to word, or "" if none is near.
func Closest(word string, options []string) string {
	if len(word) > longest {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	best, bestDistance := "", max(len(typed)/3, 1)+1
	for _, option := range options {
		if d := distance(typed, []rune(strings.ToLower(option))); d < bestDistance {
			best, bestDistance = option, d
		}
	}
	return best
}

// Hint is the end of an error about word: the closest option, or else all of them.
func Hint(word string, options []string) string {
	if closest := Closest(word, options); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "use one of: " + strings.Join(options, ", ")
}

// distance counts the insertions, deletions, replacements and swaps that turn a into b.
func distance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			replace := old[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
