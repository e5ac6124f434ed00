package buffer

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
)

const token = "@[a b](mention:file/a)"

// drawn returns every row, and checks that each is found again from either side.
func drawn(t *testing.T, d Doc, width int) []string {
	t.Helper()
	l := d.Wrap(width)
	var rows []string
	for row, more := l.RowAt(0), true; more; {
		text := ""
		for _, run := range l.Runs(row) {
			text += run.Text
		}
		if cells := l.Column(row, row.End); cells > max(width, 2) || termtext.Line(text) != text {
			t.Fatalf("%q does not suit a row of %d cells", text, width)
		}
		if found := l.RowAt(row.Start); found != row {
			t.Fatalf("row %+v is found as %+v", row, found)
		}
		rows = append(rows, text)
		above := row
		if row, more = l.Below(row); more {
			if found, _ := l.Above(row); found != above {
				t.Fatalf("above %+v is %+v, want %+v", row, found, above)
			}
		}
	}
	return rows
}

func TestWrapping(t *testing.T) {
	for text, want := range map[string][]string{
		"":                     {""},
		"a\n":                  {"a", ""},
		"one two three":        {"one two ", "three"},
		"exactly8 x":           {"exactly8 ", "x"},
		"abcdefghijk":          {"abcdefgh", "ijk"},
		"a 你好世界你":              {"a 你好世", "界你"},
		"a\tb":                 {"a   b"},
		"\x1b[31mx":            {"␛[31mx"},
		"look at " + token:     {"look at ", "@a b"},
		"abcdef" + token:       {"abcdef", "@a b"},
		"@[a\nb](mention:f/x)": {"@a␊b"},
	} {
		if got := drawn(t, New(text, Typed), 9); !slices.Equal(got, want) {
			t.Errorf("%q wraps as %q, want %q", text, got, want)
		}
	}
}

func TestAHugeLineLosesNothingInWrapping(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"a", "word ", "你", "👩‍💻", "e\u0301"}
	var b strings.Builder
	for b.Len() < 4*grid {
		b.WriteString(parts[random.IntN(len(parts))])
	}
	for shift := range 4 {
		text := strings.Repeat("x", shift) + b.String()
		if got := strings.Join(drawn(t, New(text, Quoted), 120), ""); got != text {
			t.Errorf("shifted by %d, %d bytes are drawn as %d", shift, len(text), len(got))
		}
	}
}

func TestTextAroundAFoldStaysOnItsRow(t *testing.T) {
	d := New("see ", Typed).Insert(Pasted(strings.Repeat("x", 2*grid-8))).Insert(New(" and tell me why", Typed))
	if got := drawn(t, d, 60); !slices.Equal(got, []string{"see [pasted 4.1 kB] and tell me why"}) {
		t.Errorf("rows = %q", got)
	}
}

func TestMention(t *testing.T) {
	for text, want := range map[string]int{
		"@": 0, "hi @an": 3, "(@a": 1, "a\u3000@文": 4, "@a/[id]/@b": 0,
		"a@b": -1, "@an ": -1, "": -1, token: -1, token + "@a": -1, "@" + strings.Repeat("x", 2000): -1,
	} {
		if got := New(text, Typed).Mention(); got != want {
			t.Errorf("Mention(%.20q) = %d, want %d", text, got, want)
		}
	}
}

func TestRemovingTokensClosesOnlyTheirGaps(t *testing.T) {
	spell := strings.NewReplacer("A", token, "B", "@[b](mention:file/b)").Replace
	for text, want := range map[string]string{
		"see A now|": "see now|", "|A B": "|B", "x A| A y": "x |y", "(A)  z|z": "()  z|z", "a\nA |b A": "a\n|b ",
	} {
		before, after, _ := strings.Cut(spell(text), "|")
		d := New(before+after, Typed).At(len(before)).RemoveTokens("file/a")
		if got := d.text[:d.caret] + "|" + d.text[d.caret:]; got != spell(want) {
			t.Errorf("%q becomes %q, want %q", text, got, spell(want))
		}
	}
	// Rebuilding the text for each token would take minutes.
	d := Pasted(strings.Repeat("x "+token+" ", 40_000)).RemoveTokens("file/a")
	if m := d.markAt(0); d.text != strings.Repeat("x ", 40_000) || m.Kind != Quoted || m.End != d.Len() {
		t.Errorf("%d bytes are left, with %d marks", d.Len(), len(d.Marks()))
	}
}

func FuzzDoc(f *testing.F) {
	f.Add("a "+token+"\r\n你🇩🇪🇫🇷", "a \n"+token, 9)
	f.Add("\xff\u0301\t\x1b[m", "", 1)
	f.Fuzz(func(t *testing.T, text, edited string, width int) {
		d := New(text, Typed).Insert(Pasted(edited)).Insert(New(text, Offered))
		drawn(t, d, max(width%100, 2))
		if got := d.MapTyped(func(s string) string { return s }); got != d.text {
			t.Fatalf("%q maps to %q", d.text, got)
		}
		for left := d; left.caret > 0; left = left.At(left.Left()) {
			if at := left.Left(); at >= left.caret || !between(d.text, at) {
				t.Fatalf("left of %d in %q is %d", left.caret, d.text, at)
			}
		}
		if got, want := d.Rewrite(edited).text, New(edited, Typed).text; got != want {
			t.Fatalf("rewritten as %q, want %q", got, want)
		}
	})
}
