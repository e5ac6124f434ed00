package markdown

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

func docOf(text string) *Doc {
	d := New()
	d.SetText(text)
	return d
}

func shown(text string, width int) string {
	return termtext.Plain(strings.Join(docOf(text).Rows(width), "\n"))
}

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/sample.md")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestLayout(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"nothing", " \n\n", ""},
		{"single newlines stay", "a\nb  \nc\\\nd\n\n\n\ne", "a\nb\nc\nd\n\ne"},
		{"headings", "# One #\ntext\n### C#\n\nTwo\n---", "# One\ntext\n\n### C#\n\n## Two"},
		{"emphasis", "**a *b* `c`** 2 * 3 snake_case_name", "a b `c` 2 * 3 snake_case_name"},
		{"rule", "a\n* * *\nb", "a\n\n" + strings.Repeat("─", 30) + "\n\nb"},
		{"items hang", "- one two three four five six seven\n  - in\n- out", "• one two three four five six\n  seven\n  ◦ in\n• out"},
		{"loose items", "- a\n\n  b\n\n- c", "• a\n\n  b\n\n• c"},
		{"empty item", "-\n- b", "•\n• b"},
		{"repeated numbers count up", "1. a\n1. b\n1. c", "1. a\n2. b\n3. c"},
		{"chosen numbers stay", "3) a\n7) b", "3) a\n7) b"},
		{"shallow nesting", "1. a\n  - b\n2. c", "1. a\n   ◦ b\n2. c"},
		{"tasks", "- [ ] a\n- [x] b\n- [y] c", "[ ] a\n[✓] b\n• [y] c"},
		{"quotes", "> a\nb\n>\n> > c\n\n> d", "▎ a\n▎ b\n▎\n▎ ▎ c\n\n▎ d"},
		{"unclosed fence", "```go\n# a\n\n\t**b**", "go\n  # a\n\n      **b**"},
		{"fence in a fence", "````\n```\na\n```\n````\nb", "  ```\n  a\n  ```\n\nb"},
		{"fence that leaves its item's indent", "1. a\n   ```\nb\n   ```\n2. c", "1. a\n     b\n2. c"},
		{"fence ends with its quote", "> ```\n> a\nb", "▎   a\nb"},
		{"indented code", "a\n\n    *b*\n\n    c\nd", "a\n\n  *b*\n\n  c\n\nd"},
		{"long code wraps", "```\n" + strings.Repeat("x", 30), "  " + strings.Repeat("x", 28) + "\n↳ xx"},
		{"angle brackets", "Vec<String> <std::fmt> <a@b.c>", "Vec<String> <std::fmt> <a@b.c>"},
		{"html", "<div>\n<!-- a -->\n</div>", "<div>\n<!-- a -->\n</div>"},
		{"entities", "&lt; `&lt;` \\&lt; a&copy=1;", "< `&lt;` &lt; a&copy=1;"},
		{"backslashes", "\\* \\\\* `\\*` C:\\a", "* \\* `\\*` C:\\a"},
		{"links", "[a `b`](x.md \"t\")\n[u](u) ![i](p.png)", "a `b` (x.md \"t\")\nu image: i (p.png)"},
		{"link definitions", "[a][1]\n\n[1]: http://x.y", "[a][1]\n\n[1]: http://x.y"},
		{"table", "x\na|b|c\n-|:-:|-:\n123|456|789\n1|2|3\ny", "x\n\na     b     c\n───  ───  ───\n123  456  789\n1     2     3\n\ny"},
		{"pipes in cells", "|a|b|\n|-|-|\n|`x|y`|1\\|2|\n|p|q|r|", "a      b\n─────  ───\n`x|y`  1|2\np      q|r"},
		{"break in a cell", "|a|\n|-|\n|x<br>y|", "a\n─\nx\ny"},
		{
			"wide table becomes records", "|first|second|third|\n|-|-|-|\n|aaaaaaaaaa|bbbbbbbbbb|cccccccccc|\n|d|e|f|",
			"first: aaaaaaaaaa\nsecond: bbbbbbbbbb\nthird: cccccccccc\n" + strings.Repeat("┄", 30) + "\nfirst: d\nsecond: e\nthird: f",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := shown(c.text, 30); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestProseIsStyled(t *testing.T) {
	for text, want := range map[string]string{
		"**a**": theme.Bold.Paint("a"), "*a*": theme.Italic.Paint("a"), "`a`": string(theme.Chip),
		"# a": "\x1b[34;1ma", "http://a.bc": "\x1b[34;4mhttp://a.bc", "```go\nfunc": theme.Agent.Paint("func"),
	} {
		if got := strings.Join(docOf(text).Rows(30), "\n"); !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q in it", text, got, want)
		}
	}
}

func TestRowsAreNotPadded(t *testing.T) {
	for _, width := range []int{36, 44, 80} {
		// A line of code may be broken after a space of its own.
		if got := strings.ReplaceAll(shown(sample(t), width), "\n↳", "") + "\n"; strings.Contains(got, " \n") {
			t.Errorf("trailing space at width %d:\n%s", width, got)
		}
	}
}

func TestBOMAndCRLFChangeNothing(t *testing.T) {
	text := sample(t)
	saved := byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n")
	if got, want := shown(saved, 44), shown(text, 44); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestControlSequencesStayText(t *testing.T) {
	for _, attack := range []string{"\x1b[2J", "\x1b[8m", "&#27;[8m", "&#x1b;]52;c;aGk=&#7;", "&#x9b;2J", "\u009b2J", "&#27[8m", "&amp;#27;[8m", "&#x202e;"} {
		for _, place := range []string{"%", "# %", "`%`", "**%**", "[%](%)", "[a](b \"%\")", "![%](%)", "http://a.bc/%", "```%\n%", "|%|\n|-|\n|%|"} {
			for _, row := range docOf(strings.ReplaceAll(place, "%", attack)).Rows(80) {
				checkRow(t, row, 80)
			}
		}
	}
}

func TestCodeIsCopiedAsWritten(t *testing.T) {
	command := strings.Repeat("echo 你好 && ", 1000)
	long := numbered(300, "\tline(%d)\n") + "\nend"
	text := "```sh\n" + command + "\n```\n\n    indented\n\n- a\n  ~~~\n  x\n  \ty\n  ~~~\n```\n```\n```go\n" + long
	if got, want := docOf(text).Code(), []string{command, "x\n\ty", "", long}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherTextStartsAfresh(t *testing.T) {
	d := New()
	for _, text := range []string{"```\nabc\n", "one\ntwo\n", "a longer text\n", "short", ""} {
		d.SetText(text)
		if got, want := d.Rows(30), docOf(text).Rows(30); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBlocksAreDrawnOnDemandAndKept(t *testing.T) {
	d := docOf(sample(t))
	first := d.Block(1, 44)
	if d.block(0).rows != nil || d.block(2).rows != nil {
		t.Error("blocks were drawn unasked")
	}
	d.SetText(sample(t) + "more")
	if &d.Block(1, 44)[0] != &first[0] {
		t.Error("a finished block was drawn again")
	}
	theme.Version++
	if &d.Block(1, 44)[0] == &first[0] {
		t.Error("rows outlived their theme")
	}
}
