package markdown

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
)

var calmStyle = regexp.MustCompile(`\x1b\[((22|[1-4]|3[0-7]);?)*m`)

func checkRow(t *testing.T, row string, width int) {
	t.Helper()
	if text := calmStyle.ReplaceAllString(row, ""); termtext.Line(text) != text {
		t.Fatalf("row %q holds a control", row)
	}
	if i := strings.LastIndexByte(row, '\x1b'); i >= 0 && !strings.HasPrefix(row[i:], termtext.Reset) {
		t.Fatalf("row %q leaves a style on", row)
	}
	if termtext.Width(row) > width {
		t.Fatalf("row %q is wider than %d", row, width)
	}
}

// checkStream feeds text in random deltas, drawing as it goes.
func checkStream(t *testing.T, text string, width int, rng *rand.Rand) {
	t.Helper()
	whole, d := docOf(text), New()
	settled := 0
	for end := 0; end < len(text); {
		end = min(end+1+rng.IntN(3+len(text)/25), len(text))
		d.SetText(text[:end])
		for ; settled < d.Blocks()-3; settled++ {
			if got, want := d.Block(settled, width), whole.Block(settled, width); !slices.Equal(got, want) {
				t.Fatalf("%q: block %d was %q at byte %d, and ends as %q", text, settled, got, end, want)
			}
		}
		for i := settled; i < d.Blocks(); i++ {
			if len(d.Block(i, width)) == 0 {
				t.Fatalf("%q: block %d is empty", text[:end], i)
			}
			for _, row := range d.Block(i, width) {
				checkRow(t, row, width)
			}
		}
	}
	got, want := d.Rows(width), whole.Rows(width)
	if !slices.Equal(got, want) || !slices.Equal(d.Code(), whole.Code()) {
		t.Fatalf("%q: streamed %q, at once %q", text, got, want)
	}
	for _, row := range want {
		checkRow(t, row, width)
	}
}

var fragments = []string{
	"\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "    ", "\t", "word ", "two words", "你好", "👩‍💻", "e\u0301", "\xe4", "\uFEFF",
	"# ", "- ", "1. ", "> ", "- [x] ", "---", "===", "```", "```go\n", "~~~\n", "/*", "*", "**", "_", "`", "\\",
	"|", "a|b\n", "-|-\n", "|a|b|\n|-|-:|\n", "<br>", "[", "](", ")", "![", "http://a.bc/", "<b>", "&#27;", "&#10;", "&", "\x1b[31m",
}

func TestStreamedEqualsOneShot(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		var text strings.Builder
		for range rng.IntN(40) {
			text.WriteString(fragments[rng.IntN(len(fragments))])
		}
		checkStream(t, text.String(), 1+rng.IntN(1+rng.IntN(60)), rng)
	}
	for _, text := range longTexts(1) {
		checkStream(t, text[:min(len(text), 2*maxLine+100)], 44, rand.New(rand.NewPCG(3, 4)))
	}
}

func TestEverySplitGivesTheSameRows(t *testing.T) {
	text := byteOrderMark + strings.ReplaceAll(sample(t), "\n", "\r\n")
	d := New()
	for end := range len(text) + 1 {
		d.SetText(text[:end])
		if got := termtext.Plain(strings.Join(d.Rows(44), "\n")); strings.ContainsAny(got, "\uFFFD␍") {
			t.Fatalf("half a character shows at byte %d:\n%s", end, got)
		}
	}
	if got, want := d.Rows(44), docOf(text).Rows(44); !slices.Equal(got, want) {
		t.Errorf("streamed %q, at once %q", got, want)
	}
}

func FuzzDoc(f *testing.F) {
	f.Add(sample(f), uint8(43), uint64(1))
	f.Add(strings.Join(fragments, ""), uint8(0), uint64(2))
	f.Fuzz(func(t *testing.T, text string, width uint8, seed uint64) {
		checkStream(t, text, int(width)+1, rand.New(rand.NewPCG(seed, 0)))
	})
}
