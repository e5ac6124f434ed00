package burst

import (
	"strings"
	"testing"
)

func TestOnlyABreakInsideABurstMakesAPaste(t *testing.T) {
	brackets := strings.NewReplacer("<", pasteStart, ">", pasteEnd)
	// A bar separates reads that follow each other at once.
	for reads, want := range map[string]string{
		"a\r\nb\rc":              "<a\r\nb\rc>",
		"a\rb\r":                 "<a\rb\r>",
		"hello\r":                "hello\r",
		"\rnext":                 "\rnext",
		"a\r\x19b":               "a\r\x19b",
		"a\rb|c\r|\nd":           "<a\rbc\r\nd>",
		"<a|b\rc|d>":             "<ab\rcd>",
		"\x1b[2|00~a|b\rc|>x":    "<ab\rc>x",
		"<a\x1b[20|1~|then\rnow": "<a><then\rnow>",
	} {
		var m marker
		got, chunks := "", strings.Split(brackets.Replace(reads), "|")
		for i, chunk := range chunks {
			got += string(m.mark([]byte(chunk), func() bool { return i < len(chunks)-1 }))
		}
		if got != brackets.Replace(want) {
			t.Errorf("%q became %q, want %q", reads, got, want)
		}
	}
}
