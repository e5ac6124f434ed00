package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/termtext"
)

const (
	// maxLine bounds the work that one delta can cause. A longer line is read
	// in parts, and each part starts on a new row.
	maxLine = 4096

	byteOrderMark = "\uFEFF"
)

// nextLine returns the first finished line of text, or the first part of a
// long one, and the bytes that it takes up: none if more must arrive first.
func nextLine(text string) (line string, size int) {
	window := text[:min(len(text), maxLine)]
	if i := strings.IndexByte(window, '\n'); i >= 0 {
		return cleanCopy(strings.TrimSuffix(text[:i], "\r")), i + 1
	}
	if len(window) < maxLine {
		return "", 0
	}
	size = cutPoint(window)
	return cleanCopy(text[:size]), size
}

// cutPoint picks the place in the second half of window where a break shows least.
func cutPoint(window string) int {
	half := len(window) / 2
	for _, mark := range []string{". ", "。", " "} {
		if i := strings.LastIndex(window[half:], mark); i >= 0 {
			return half + i + len(mark)
		}
	}
	return len(withoutFragment(window))
}

// unfinishedLine returns what can be shown of a line that has no end yet.
func unfinishedLine(text string) string { return termtext.Clean(withoutFragment(text)) }

// withoutFragment drops the first half of a CRLF or of a character from the end of text.
func withoutFragment(text string) string {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if !utf8.FullRuneInString(text[i:]) {
			return text[:i]
		}
	}
	return strings.TrimSuffix(text, "\r")
}

// cleanCopy returns a clean copy of line. A substring would keep alive each version
// of the whole text that a line was cut from.
func cleanCopy(line string) string { return strings.Clone(termtext.Clean(line)) }

func trim(s string) string { return strings.Trim(s, " \t") }

// indentOf returns the columns of white space that start line, and the rest.
func indentOf(line string) (columns int, rest string) {
	rest = strings.TrimLeft(line, " \t")
	for _, c := range line[:len(line)-len(rest)] {
		columns++
		if c == '\t' {
			columns += (termtext.TabWidth - columns%termtext.TabWidth) % termtext.TabWidth
		}
	}
	return columns, rest
}

// outdent removes up to columns of white space from the start of line.
func outdent(line string, columns int) string {
	for columns > 0 && line != "" {
		switch line[0] {
		case ' ':
			columns--
		case '\t':
			columns -= termtext.TabWidth
		default:
			return line
		}
		line = line[1:]
	}
	return termtext.Spaces(-columns) + line
}

// runOf counts how often one of the characters in set repeats at the start of s.
func runOf(s, set string) int {
	if s == "" || strings.IndexByte(set, s[0]) < 0 {
		return 0
	}
	return len(s) - len(strings.TrimLeft(s, s[:1]))
}
