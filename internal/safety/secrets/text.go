package secrets

import (
	"strings"

	"github.com/copane/copane/internal/text/truncate"
)

// A class is a set of kinds of byte.
type class uint8

const (
	lower class = 1 << iota
	upper
	digit
	dash       // - _
	base64Sign // + / =
	dot
	blank
	quote

	letter       = lower | upper
	alphanumeric = letter | digit
	wordByte     = alphanumeric | dash
	base64Byte   = alphanumeric | base64Sign
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		dash: "-_", base64Sign: "+/=", dot: ".", blank: " \t", quote: "\"'`",
	} {
		for i := range len(members) {
			table[members[i]] = c
		}
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// skip returns the first place from at on whose byte is not of the class.
func skip(text string, at int, c class) int {
	for at < len(text) && is(text[at], c) {
		at++
	}
	return at
}

// skipBack returns where the bytes of the class that end at at begin.
func skipBack(text string, at int, c class) int {
	for at > 0 && is(text[at-1], c) {
		at--
	}
	return at
}

// has reports whether text holds a byte of the class.
func has(text string, c class) bool {
	for i := range len(text) {
		if is(text[i], c) {
			return true
		}
	}
	return false
}

func longestRun(text string, c class) (longest int) {
	for at := 0; at < len(text); at++ {
		end := skip(text, at, c)
		longest, at = max(longest, end-at), end
	}
	return longest
}

func isMixedCase(text string) bool { return has(text, lower) && has(text, upper) }

// looksRandom tells generated text from words by how often it changes between
// small letters, capitals and digits. Words in camelCase change in about one
// place of seven; hex and base62 in more than two of five.
func looksRandom(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		before, now := classes[text[i-1]]&alphanumeric, classes[text[i]]&alphanumeric
		if before != 0 && now != 0 && before != now && (before != upper || now != lower) {
			changes++
		}
	}
	return changes >= 3 && changes*4 >= len(text) || changes >= 8 && changes*6 >= len(text)
}

// startsWord reports whether a word can begin at at. The end of an escape, as in
// \n, %3D or a colour, is no part of a word.
func startsWord(text string, at int) bool {
	if at == 0 || !is(text[at-1], alphanumeric) {
		return true
	}
	before := text[max(at-len("\x1b[38;5;255m"), 0):at]
	n := len(before)
	return n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' || strings.Contains(before, "\x1b[")
}

func isCutAt(text string, at int) bool {
	return strings.HasPrefix(text[at:], truncate.Ellipsis) || strings.HasSuffix(text[:at], truncate.Ellipsis)
}

// endsLine reports whether at is the end of a line, or of the text.
func endsLine(text string, at int) bool {
	return at == len(text) || text[at] == '\n' || text[at] == '\r'
}
