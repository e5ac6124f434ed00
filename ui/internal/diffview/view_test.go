package diffview

import (
	"fmt"
	"image/color"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
	"github.com/copane/copane/ui/internal/theme"
)

func plain(rows []string) string {
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(strings.TrimRight(termtext.Plain(row), " ") + "\n")
	}
	return b.String()
}

// scattered returns a diff that changes every nth of so many lines.
func scattered(lines, nth int) *diff.Diff {
	var before, after strings.Builder
	for i := range lines {
		fmt.Fprintf(&before, "x := call(%d, \"old\")\n", i)
		fmt.Fprintf(&after, "x := call(%d, %q)\n", i, map[bool]string{true: "new", false: "old"}[i%nth == 0])
	}
	return diff.Compare(before.String(), after.String())
}

func TestNumbersMarksWrappingAndAMissingNewline(t *testing.T) {
	got := plain(New("a.txt", diff.Compare("same\nold\n", "same\n"+strings.Repeat("0123456789", 3))).Draw(30, 10))
	want := `▸ hunk 1/1 ───────────────────
 1   same
 2 − old
 2 + 0123456789012345678901234
 ↳ + 56789
\ no newline at end of file
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNothingInvisibleHidesInALine(t *testing.T) {
	rows := New("a.go", diff.Compare("\tx\ny\n", "    x\ny \na\u200bb\x1b[2J\x1b[31m\u202e\r\n\u0301\n")).Draw(60, 20)
	for _, want := range []string{"− →   x", "+ ····x", "+ y·", "a<U+200B>b␛[2J␛[31m<U+202E>␍", "<U+0301>"} {
		if !strings.Contains(plain(rows), want) {
			t.Errorf("%q is missing from\n%s", want, plain(rows))
		}
	}
}

func TestChangedWordsAreTintedOverSyntaxColours(t *testing.T) {
	theme.Adapt(colorprofile.TrueColor, color.Black)
	defer theme.Adapt(colorprofile.ANSI, nil)
	rows := New("a.go", diff.Compare("return total + 1\n", "// Sum it.\nreturn total + offset\n")).Draw(60, 10)
	for _, want := range []theme.Style{theme.Agent + "return", theme.AddedWord + "offset", theme.Added} {
		if !strings.Contains(rows[3], string(want)) {
			t.Errorf("%q is missing from %q", want, rows[3])
		}
	}
	if strings.Contains(rows[2], string(theme.AddedWord)) {
		t.Errorf("a line that is all new has changed words: %q", rows[2])
	}
}

func TestOnlyWhatShowsIsPainted(t *testing.T) {
	v := New("a.go", scattered(50000, 1))
	v.Draw(80, 24)
	v.Scroll(pane.Far)
	if got := plain(v.Draw(80, 24)); !strings.HasSuffix(got, "call(49999, \"new\")\n") || len(v.cache) > 60 {
		t.Errorf("%d lines were painted for\n%s", len(v.cache), got)
	}
}

func TestScrollingRowByRowShowsEveryRowAndReachesEveryHunk(t *testing.T) {
	d := scattered(60, 10)
	whole := New("a", d).Draw(20, 1000)
	v := New("a", d)
	seen, hunks := v.Draw(20, 15), map[int]bool{}
	for top := v.top; v.Scroll(1); top = v.top {
		if hunks[v.Hunk()] = true; v.top != top {
			seen = append(seen, v.Draw(20, 15)[14])
		}
	}
	unmarked := strings.NewReplacer("▸", " ").Replace
	if unmarked(plain(seen)) != unmarked(plain(whole)) || len(hunks) != len(d.Hunks) {
		t.Errorf("reached hunks %v and saw\n%s", hunks, plain(seen))
	}
}

func TestTheCurrentHunkAlwaysShowsAndNoRowIsTooWide(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	v := New("a.go", scattered(80, 9))
	v.Lead = func(int) []string { return []string{"a", "b"} }
	for range 400 {
		if r.IntN(2) == 0 {
			v.Scroll(r.IntN(41) - 20)
		} else {
			v.Select(r.IntN(12) - 1)
		}
		width, height := 1+r.IntN(40), 1+r.IntN(20)
		rows := v.Draw(width, height)
		if len(rows) != height || slices.ContainsFunc(rows, func(row string) bool { return termtext.Width(row) > width }) {
			t.Fatalf("at %dx%d:\n%s", width, height, plain(rows))
		}
		if slices.Max(v.shown) >= 0 && !slices.Contains(v.shown, v.Hunk()) {
			t.Fatalf("hunk %d is not among %v", v.Hunk(), v.shown)
		}
	}
}

func TestHeadCountsWhatItLeavesOut(t *testing.T) {
	for _, d := range []*diff.Diff{scattered(30, 10), scattered(3, 10), {}} {
		all, none := Head("a", d, 80, 1000)
		for _, most := range []int{-1, 0, 1, 5} {
			if rows, more := Head("a", d, 80, most); none != 0 || len(rows)+more != len(all) || len(rows) > max(most, 0) {
				t.Errorf("%d rows and %d more, of %d", len(rows), more, len(all))
			}
		}
	}
}

func TestAVeryLongLineIsShownWholeAndPaintedOnlyWhereItShows(t *testing.T) {
	const count = 5 * pieceBytes / 3
	d := diff.Compare("", strings.Repeat("你", count))
	rows, _ := Head("a.go", d, 80, pane.Far)
	if all := plain(rows); strings.Count(all, "你") != count || strings.Count(all, " 1 +") != 1 || strings.Count(all, "no newline") != 1 {
		t.Errorf("%d of %d characters, in:\n%.500s", strings.Count(all, "你"), count, all)
	}
	v, painted := New("a.go", d), 0
	v.Draw(80, 10)
	for _, part := range v.cache {
		painted += len(part)
	}
	if painted > len(rows)/4 {
		t.Errorf("%d of %d rows were painted to show 10", painted, len(rows))
	}
}

func BenchmarkTenfoldDiffOpen(b *testing.B) {
	panetest.Tenfold(b, 5000, func(b *testing.B, lines int) {
		d := scattered(lines, 10)
		for b.Loop() {
			New("a.go", d).Draw(120, 40)
		}
	})
}

// The frames of these two differ in width, so that each is painted afresh.
func BenchmarkTenfoldDiffFrame(b *testing.B) {
	panetest.Tenfold(b, 5000, func(b *testing.B, lines int) {
		v := New("a.go", scattered(lines, 10))
		v.Select(lines / 20)
		for i := 0; b.Loop(); i++ {
			v.Draw(120+i%2, 40)
		}
	})
}

func BenchmarkTenfoldDiffLineFrame(b *testing.B) {
	panetest.Tenfold(b, 100_000, func(b *testing.B, bytes int) {
		v := New("a.js", diff.Compare("", strings.Repeat("f(x);", bytes/5)))
		for i := 0; b.Loop(); i++ {
			v.Draw(120+i%2, 40)
		}
	})
}
