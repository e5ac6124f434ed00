package textfile

import "strings"

// CRLFToLF changes only CRLF, and so keeps the number of lines as git and compilers count them. It is for text that
// is shown with line numbers, compared with a file, or written back: a lone CR is content there.
func CRLFToLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// EndsLinesWithCR judges a file, or its start. Among line feeds a lone CR ends no line: in a log, it redraws one.
func EndsLinesWithCR(text string) bool {
	return !strings.Contains(text, "\n") && strings.Contains(text, "\r")
}

// FileToLF is [CRLFToLF] for a file that is only read, and also converts one that [EndsLinesWithCR].
func FileToLF(text string) string {
	if EndsLinesWithCR(text) {
		return AllToLF(text)
	}
	return CRLFToLF(text)
}

// AllToLF takes every CR for a line end, as YAML does, and as a terminal means it in a paste.
func AllToLF(text string) string { return strings.ReplaceAll(CRLFToLF(text), "\r", "\n") }
