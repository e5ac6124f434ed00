// Package units estimates and writes counts, and amounts of tokens and money.
package units

import (
	"fmt"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
)

const charactersPerToken = 4

// Tokens estimates what s costs a model.
func Tokens(s string) int {
	return (utf8.RuneCountInString(s) + charactersPerToken - 1) / charactersPerToken
}

// Count writes a number of tokens in a few cells, such as 8.4k.
func Count(tokens int) string {
	switch {
	case tokens < 1000:
		return fmt.Sprint(tokens)
	case tokens < 10_000:
		return fmt.Sprintf("%.1fk", float64(tokens)/1e3)
	case tokens < 1_000_000:
		return fmt.Sprintf("%dk", tokens/1000)
	}
	return fmt.Sprintf("%.1fM", float64(tokens)/1e6)
}

// Dollars gives a cost to the cent, or more finely while it is small, and marks one that is an estimate.
func Dollars(cost float64, estimated bool) string {
	text := fmt.Sprintf("$%.4f", cost)
	if cost >= 0.1 {
		text = fmt.Sprintf("$%.2f", cost)
	}
	if estimated {
		text += " est."
	}
	return text
}

// Plural writes a count with its noun, as in "2 files". Unlike [english.Plural], it puts no comma in the number.
func Plural(n int, noun string) string { return fmt.Sprint(n, " ", english.PluralWord(n, noun, "")) }
