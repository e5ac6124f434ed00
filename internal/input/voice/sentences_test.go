package voice

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var readings = map[string]string{
	"One. Two!  Three?\nFour":                                "One.|Two!|Three?|Four",
	"It is 1.5 times… so?! Yes":                              "It is 1.5 times…|so?!|Yes",
	"好。是的！对":                                                 "好。|是的！|对",
	"# Title\n> - **Bold.** _it_ ~~no~~\n12. Item\n- [x] ok": "Title|Bold.|it no|Item|ok",
	"Run `a_b. *c*` on snake_case, 2 * 3.":                   "Run a_b. *c* on snake_case, 2 * 3.",
	"See [the docs. Now](http://a.b/c) ![a cat](c.png).":     "See the docs. Now a cat.",
	"At https://example.org/a/b?c=d. Then":                   "At example.org.|Then",
	"Before\n```go\na. b\n~~~\n```\nAfter":                   "Before|After",
	"1. Do\n   ````\n   ```\n   x. y\n   ````\nEnd":          "Do|End",
	"Open\n~~~\nnever. closed":                               "Open",
	"| a. b | c |\n|---|---|\n| 1 | 2 |\nDone":               "Done",
	"a | b\n--|--\n1. x | 2\n\nUse a | b":                    "Use a | b",
	"A\n---\n* * *\n===\nB\r\n":                              "A|B",
	"--help \x1b[31m[[inpt PHON]]":                           "--help inpt PHON",
}

func inPieces(text string, size int) (sentences []string) {
	var s sentenceSplitter
	for end := 0; end < len(text); end += size {
		if utf8.RuneStart(text[end]) {
			sentences = append(sentences, s.read(text[:end], false)...)
		}
	}
	return append(sentences, s.read(text, true)...)
}

func TestOnlyProseIsSpokenHoweverItArrives(t *testing.T) {
	for text, want := range readings {
		for _, size := range []int{1, 2, 7, len(text)} {
			if got := strings.Join(inPieces(text, size), "|"); got != want {
				t.Errorf("%q in pieces of %d: got %q, want %q", text, size, got, want)
			}
		}
	}
}

func TestASentenceIsReadyBeforeItsLineEnds(t *testing.T) {
	if got := new(sentenceSplitter).read("- First. It is 1.", false); !slices.Equal(got, []string{"First."}) {
		t.Errorf("got %q", got)
	}
}

func FuzzScript(f *testing.F) {
	for text := range readings {
		f.Add(text)
	}
	f.Add(strings.Repeat("word ", 400))
	f.Add(strings.Repeat("é", 2000))
	f.Fuzz(func(t *testing.T, text string) {
		for _, sentence := range inPieces(text, 5) {
			if sentence == "" || utf8.RuneCountInString(sentence) > 8*longestSentence || strings.ContainsAny(sentence, "\x1b\n[") {
				t.Errorf("%q gives %q", text, sentence)
			}
		}
	})
}
