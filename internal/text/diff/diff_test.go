package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i)
	}
	return b.String()
}

// randomLines draws from few distinct lines, so that alignments are ambiguous.
func randomLines(r *rand.Rand, n, distinct int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = strings.TrimPrefix(fmt.Sprintln(r.IntN(distinct)), "0")
	}
	return lines
}

func mutated(r *rand.Rand, lines []string, edits, distinct int) []string {
	lines = slices.Clone(lines)
	for range edits {
		at := r.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+r.IntN(3), len(lines)), randomLines(r, r.IntN(3), distinct)...)
	}
	return lines
}

// patch applies unified text the slow way, checking every line that it quotes.
func patch(t *testing.T, before, unified string) string {
	t.Helper()
	old, at := Lines(before), 0
	var out []string
	rows := Lines(unified)[2:]
	for i, row := range rows {
		text := row[1:]
		if i+1 < len(rows) && rows[i+1][0] == '\\' {
			text = strings.TrimSuffix(text, "\n")
		}
		switch row[0] {
		case '@':
			var from, count int
			if _, err := fmt.Sscanf(row, "@@ -%d,%d", &from, &count); err != nil {
				t.Fatal(err)
			}
			from -= min(count, 1)
			out, at = append(out, old[at:from]...), from
		case ' ', '-':
			if old[at] != text {
				t.Fatalf("line %d is %q, but the patch quotes %q", at+1, old[at], text)
			}
			at++
		}
		if row[0] == ' ' || row[0] == '+' {
			out = append(out, text)
		}
	}
	return strings.Join(append(out, old[at:]...), "")
}

func checkDiff(t *testing.T, before, after string) *Diff {
	t.Helper()
	d := Compare(before, after)
	if got := d.Apply(func(int) bool { return true }); got != after {
		t.Fatalf("all hunks of %q → %q give %q", before, after, got)
	}
	if got := d.Apply(func(int) bool { return false }); got != before {
		t.Fatalf("no hunks of %q → %q give %q", before, after, got)
	}
	if got := patch(t, before, d.Unified("f", "f")); got != after {
		t.Fatalf("the patch of %q → %q gives %q", before, after, got)
	}
	if d.Added-d.Removed != len(d.New)-len(d.Old) {
		t.Fatalf("the counts %s do not fit %q → %q", d.Counts(), before, after)
	}
	return d
}

func TestRandomDiffsRebuildBothSides(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 1500 {
		size, distinct := 1+r.IntN(40), 2+r.IntN(30)
		if i%20 == 0 {
			size, distinct = 1500, 2+r.IntN(2000)
		}
		lines := randomLines(r, r.IntN(size), distinct)
		before, after := strings.Join(lines, ""), strings.Join(mutated(r, lines, r.IntN(size/3+1), distinct), "")
		if i%3 == 0 {
			after = strings.TrimSuffix(after, "\n")
		}
		checkDiff(t, before, after)
	}
}

func TestAnySubsetOfHunksAndTheRestMergeToTheWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		lines := Lines(numbered("line %d", 80))
		before, after := strings.Join(lines, ""), strings.Join(mutated(r, lines, 6, 1<<30), "")
		d, chosen := Compare(before, after), r.Uint64()
		some := d.Apply(func(i int) bool { return chosen>>i&1 == 1 })
		rest := d.Apply(func(i int) bool { return chosen>>i&1 == 0 })
		if got, clashes := Merge(before, some, rest); got != after || clashes != nil {
			t.Fatalf("merged %q with clashes %v, want %q", got, clashes, after)
		}
	}
}

func TestMergeIsSymmetricAndKeepsALoneChange(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		lines := randomLines(r, r.IntN(20), 6)
		base, a, b := strings.Join(lines, ""), strings.Join(mutated(r, lines, 2, 6), ""), strings.Join(mutated(r, lines, 2, 6), "")
		for _, sides := range [][2]string{{a, base}, {base, a}, {a, a}} {
			if got, clashes := Merge(base, sides[0], sides[1]); got != a || clashes != nil {
				t.Fatalf("Merge(%q, %q) = %q, %v", base, sides, got, clashes)
			}
		}
		ab, clashesAB := Merge(base, a, b)
		ba, clashesBA := Merge(base, b, a)
		if (clashesAB == nil) != (clashesBA == nil) || clashesAB == nil && ab != ba {
			t.Fatalf("base %q, sides %q and %q: %q %v, but swapped %q %v", base, a, b, ab, clashesAB, ba, clashesBA)
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		name, base, ours, theirs, want string
		clashes                        []Span
	}{
		{"neighbouring lines", "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n", nil},
		{"the same line", "a\nb\nc\n", "x\na\nB\nc\n", "a\nβ\nc\n", "x\na\nB\nc\n", []Span{{2, 3}}},
		{"insertions at one place", "a\n", "a\nx\n", "a\ny\n", "a\nx\n", []Span{{1, 2}}},
		{"a changed line that was deleted", "a\nb\nc\n", "a\nc\n", "a\nB\nc\n", "a\nc\n", []Span{{1, 1}}},
		{"a line after a dropped final newline", "a\n", "a", "a\nb\n", "a", []Span{{0, 1}}},
	} {
		if got, clashes := Merge(c.base, c.ours, c.theirs); got != c.want || !slices.Equal(clashes, c.clashes) {
			t.Errorf("%s: got %q, %v", c.name, got, clashes)
		}
	}
}

func TestUnifiedText(t *testing.T) {
	want := "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"
	if got := Compare("a\nb\n", "a\nc").Unified("f", "f"); got != want {
		t.Errorf("got %q", got)
	}
	if got := Compare("", "a\n").Unified("", "x\ny"); got != "--- /dev/null\n+++ \"b/x\\ny\"\n@@ -0,0 +1,1 @@\n+a\n" {
		t.Errorf("got %q", got)
	}
}

func TestThousandsOfScatteredEditsStayApart(t *testing.T) {
	lines := Lines(numbered("line %d", 30000))
	before := strings.Join(lines, "")
	for i := 10; i < len(lines); i += 20 {
		lines[i], lines[i+1] = lines[i+1], lines[i]
	}
	if d := checkDiff(t, before, strings.Join(lines, "")); len(d.Hunks) != 1500 || d.Added != 1500 {
		t.Errorf("%d hunks, %s", len(d.Hunks), d.Counts())
	}
}

func TestHugeUnrelatedAndRepetitiveTexts(t *testing.T) {
	if d := checkDiff(t, numbered("a%d", 50000), numbered("b%d", 50000)); len(d.Hunks) != 1 {
		t.Errorf("%d hunks", len(d.Hunks))
	}
	r := rand.New(rand.NewPCG(7, 8))
	checkDiff(t, strings.Join(randomLines(r, 50000, 3), ""), strings.Join(randomLines(r, 50000, 3), ""))
}

func TestAnInsertedFunctionIsShownWhole(t *testing.T) {
	a, b, c := "func a() {\n}\n\n", "func b() {\n}\n\n", "func c() {\n}\n"
	d := Compare(a+c, a+b+c)
	if e := d.Hunks[0].Changed(); strings.Join(d.New[e.New.From:e.New.To], "") != b {
		t.Errorf("got %q", d.HunkText(0))
	}
}

func TestTheEditsOfOneRegionShareAHunk(t *testing.T) {
	middle := numbered("%d", 20)
	before, after := Lines("a\n"+middle+"z\n"), Lines("A\n"+middle+"Z\n")
	d := CompareWithin(before, after, []Edit{{Span{0, 22}, Span{0, 22}}})
	if len(d.Hunks) != 1 || d.Counts() != "+2 −2" {
		t.Errorf("%d hunks, %s", len(d.Hunks), d.Counts())
	}
}

func TestWords(t *testing.T) {
	bracket := func(text string, spans []Span) string {
		for _, s := range slices.Backward(spans) {
			text = text[:s.From] + "[" + text[s.From:s.To] + "]" + text[s.To:]
		}
		return text
	}
	plain := strings.NewReplacer("[", "", "]", "").Replace
	for _, c := range [][2]string{
		{"if s.done { [continue] }", "if s.done { [return nil] }"},
		{"the [quick brown] fox jumps", "the [slow red] fox jumps"},
		{"[\t]x := 1", "[    ]x := 1"},
		{"你好[世]界", "你好[视]界"},
		{"un bon [cafe] noir", "un bon [cafe\u0301] noir"},
		{"nothing alike here", "completely different words"},
	} {
		before, after := plain(c[0]), plain(c[1])
		removed, added := Words(before, after)
		if got := [2]string{bracket(before, removed), bracket(after, added)}; got != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a\nb\nc", "a\n\nc\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		checkDiff(t, before, after)
		removed, _ := Words(before, after)
		for _, s := range removed {
			if !(Span{0, len(before)}).Holds(s) {
				t.Fatalf("%v is outside %q", s, before)
			}
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	r := rand.New(rand.NewPCG(9, 10))
	text := numbered("line %d", 50000)
	shuffled := Lines(text)
	r.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, c := range map[string][2]string{
		"one edit":   {text, strings.Replace(text, "line 25000", "x", 1)},
		"unrelated":  {text, numbered("other %d", 50000)},
		"shuffled":   {text, strings.Join(shuffled, "")},
		"repetitive": {strings.Join(randomLines(r, 50000, 3), ""), strings.Join(randomLines(r, 50000, 3), "")},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Compare(c[0], c[1])
			}
		})
	}
}
