package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/syntax"
)

// numbered repeats format, which takes one number, for 1 to n.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

// longTexts are single constructs of 5,000 lines, 2,000 rows and 200 KB at scale 10.
func longTexts(scale int) map[string]string {
	return map[string]string{
		"fence":     "```go\n" + numbered(scale*500, "\tif err := w.Write(ctx, %d); err != nil { return err }\n"),
		"table":     "| Id | Name | Role |\n| --: | --- | --- |\n" + numbered(scale*200, "| %d | `name` | feeds the **queue** |\n"),
		"list":      numbered(scale*500, "1. Check the **item** `%d` first\n"),
		"quote":     numbered(scale*500, "> line %d of a *long* quote\n"),
		"paragraph": numbered(scale*300, "The reader passes each **value** to `next%d`, so it never *waits*. "),
		"word":      strings.Repeat("你好", scale*3400),
	}
}

func TestLongConstructsAreCutIntoSmallBlocks(t *testing.T) {
	for name, text := range longTexts(2) {
		d := docOf(text)
		for i := range d.Blocks() {
			if size := d.block(i).size; size > maxLine+1 {
				t.Fatalf("%s: block %d holds %d bytes", name, i, size)
			}
		}
	}
}

func TestPiecesJoinWithoutGaps(t *testing.T) {
	for name, text := range longTexts(1) {
		if strings.Contains(shown(text, 60), "\n\n") {
			t.Errorf("%s has a blank row", name)
		}
	}
}

func TestLongListKeepsCounting(t *testing.T) {
	if got, want := shown(strings.Repeat("1. a\n", 500), 40)+"\n", numbered(500, "%d. a\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLongTableKeepsItsColumns(t *testing.T) {
	rows := strings.Split(shown("|n|x|\n|-|-|\n"+numbered(2000, "|%d|y|\n"), 36), "\n")
	if len(rows) != 2002 {
		t.Fatalf("got %d rows", len(rows))
	}
	for _, row := range rows[2:] {
		if strings.Index(row, "y") != strings.Index(rows[0], "x") {
			t.Fatalf("%q is not in line with %q", row, rows[0])
		}
	}
}

func TestColoursCarryAcrossPieces(t *testing.T) {
	for language, source := range map[string]string{
		"json":   "{\n" + numbered(40, "  \"k%d\": {\n    \"a\": [\n      1\n    ],\n    \"b\": \"c\"\n  },\n") + "  \"z\": 1\n}",
		"python": numbered(20, "def f%d():\n    \"\"\"If not\n\n    for this.\n    \"\"\"\n    return 1\n") + "s = '''\n" + numbered(300, "if %d or x\n") + "'''\npass",
		"go":     numbered(20, "/*\nfunc %d\n\nfor\n*/\nvar a = \"/*\"\nvar b = `\nif\n`\n") + "var c int",
	} {
		want := syntax.ForName(language).Paint(strings.Split(source, "\n"))
		for i, row := range docOf("```" + language + "\n" + source).Rows(80)[1:] {
			if strings.TrimPrefix(row, "  ") != want[i] {
				t.Fatalf("%s line %d: got %q, want %q", language, i+1, row, want[i])
			}
		}
	}
}

func TestNoWordIsLostAtAnyWidth(t *testing.T) {
	text := strings.ReplaceAll(sample(t), "你好", "") + longTexts(1)["paragraph"][:maxLine+100] + "\n\n123456789. a\n"
	letters := func(width int) []rune {
		return slices.DeleteFunc([]rune(shown(text, width)), func(r rune) bool { return r < '0' || r > '9' && r < 'a' || r > 'z' })
	}
	count := func(letters []rune) (n [128]int) {
		for _, r := range letters {
			n[r]++
		}
		return n
	}
	want := count(letters(500))
	for _, width := range []int{1, 2, 3, 7, 8, 20, 36, 44} {
		// Records repeat their titles, so there may be more.
		for r, n := range count(letters(width)) {
			if n < want[r] {
				t.Errorf("width %d shows %q %d times, want %d", width, rune(r), n, want[r])
			}
		}
	}
}

func TestPathologicalNestingIsBounded(t *testing.T) {
	for _, unit := range pathological {
		d := docOf(strings.Repeat(unit, (maxLine+100)/len(unit)) + "end")
		rows := d.Rows(36)
		for _, row := range rows {
			checkRow(t, row, 36)
		}
		if got := termtext.Plain(strings.Join(rows, "")); !strings.HasSuffix(strings.TrimSuffix(got, "`"), "nd") {
			t.Errorf("%q lost its end", unit)
		}
		if len(d.scanner.nest) > maxDepth {
			t.Errorf("%q nests %d deep", unit, len(d.scanner.nest))
		}
	}
}

var pathological = []string{">", "> - ", "1. ", "[", "![", "[a](", "[](<", "*a ", "*a _b ", "a*", "**_", "`a``", "|", "&", "\\", "<", "a@", "www."}
