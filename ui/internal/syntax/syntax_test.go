package syntax

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alecthomas/chroma/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

var goLines = []string{"/* one", "two */", "func run(n int) error {", "", `    return fmt.Errorf("你好 %d", 42)`, "}"}

func nameOf(l Language) string {
	if l.lexer == nil {
		return ""
	}
	return l.lexer.Config().Name
}

func TestLanguagesAreFound(t *testing.T) {
	for file, want := range map[string]string{
		"a b/main.go": "Go", "Makefile": "Makefile", "x.py": "Python", "x.h": "C", "notes.txt": "", "x.nope": "", "[": "", "": "",
	} {
		if got := nameOf(ForFile(file)); got != want {
			t.Errorf("ForFile(%q) is %q, want %q", file, got, want)
		}
	}
	for info, want := range map[string]string{
		"go": "Go", "Python": "Python", "rust,ignore": "Rust", "js title=a": "JavaScript", "{.sh}": "Bash", "yml": "YAML",
		"src/a.go:12": "Go", "text": "", "nope": "", "": "", strings.Repeat("x", 999): "",
	} {
		if got := nameOf(ForName(info)); got != want {
			t.Errorf("ForName(%q) is %q, want %q", info, got, want)
		}
	}
}

func TestEachRowCarriesItsOwnColours(t *testing.T) {
	rows := ForName("go").Paint(goLines)
	for i, want := range map[int][]string{
		0: {theme.Muted.Paint("/* one")},
		1: {theme.Muted.Paint("two */")},
		2: {theme.Agent.Paint("func"), theme.Accent.Paint("run"), theme.Chip.Paint("int")},
		4: {theme.Good.Paint(`"你好 %d"`), theme.Warn.Paint("42")},
	} {
		for _, part := range want {
			if !strings.Contains(rows[i], part) {
				t.Errorf("row %q lacks %q", rows[i], part)
			}
		}
	}
}

func TestZeroLanguageIsPlain(t *testing.T) {
	if got := (Language{}).Paint(goLines); !slices.Equal(got, goLines) {
		t.Errorf("got %q", got)
	}
}

func TestLongLineStaysPlain(t *testing.T) {
	long := strings.Repeat("if ", maxLine)
	want := []string{long, theme.Agent.Paint("if")}
	if got := ForName("go").Paint([]string{long, "if"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestBackslashesInAnOpenStringDoNotStallTheLexer(t *testing.T) {
	backslashes := strings.Repeat(`\\`, 50)
	rows := ForName("go").Paint([]string{`"` + backslashes + `"`, `"` + backslashes, "if"})
	if rows[0] != theme.Good.Paint(`"`+backslashes+`"`) || rows[2] != theme.Agent.Paint("if") {
		t.Errorf("got %q", rows)
	}
}

// A faultyLexer yields one good line, and then whatever fault returns.
type faultyLexer struct {
	chroma.Lexer
	fault func() string
}

func (l faultyLexer) Tokenise(*chroma.TokeniseOptions, string) (chroma.Iterator, error) {
	first := true
	return func() chroma.Token {
		if first {
			first = false
			return chroma.Token{Type: chroma.Keyword, Value: "a\n"}
		}
		return chroma.Token{Type: chroma.Keyword, Value: l.fault()}
	}, nil
}

func TestFaultyLexerLeavesTheRestPlain(t *testing.T) {
	for name, fault := range map[string]func() string{
		"panics":         func() string { panic("unknown state") },
		"changes text":   func() string { return "other\n" },
		"never advances": func() string { return "" },
		"crawls":         func() string { <-time.After(time.Second); return "b\n" },
	} {
		synctest.Test(t, func(t *testing.T) {
			got := Language{faultyLexer{fault: fault}}.Paint([]string{"a", "b"})
			if want := []string{theme.Agent.Paint("a"), "b"}; !slices.Equal(got, want) {
				t.Errorf("a lexer that %s gave %q", name, got)
			}
		})
	}
}

func TestConcurrentUseAgrees(t *testing.T) {
	var wg sync.WaitGroup
	rows := make([][]string, 4)
	for i := range rows {
		wg.Go(func() { rows[i] = ForFile("a.c").Paint(goLines) })
	}
	wg.Wait()
	for _, got := range rows {
		if !slices.Equal(got, rows[0]) || slices.Equal(got, goLines) {
			t.Errorf("got %q and %q", got, rows[0])
		}
	}
}

var paintedPart = regexp.MustCompile(`\x1b\[(?:[1-3]|3[1-6])m([^\x1b]*)\x1b\[m`)

func FuzzPaint(f *testing.F) {
	for _, name := range []string{"go", "python", "html", "diff", "yaml", "sh", "md", "console"} {
		f.Add(name, strings.Join(goLines, "\n")+"\n+a: '<b c=\"\n$ `")
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = termtext.Line(lines[i])
		}
		rows := ForName(name).Paint(lines)
		for i := range rows {
			rows[i] = paintedPart.ReplaceAllString(rows[i], "$1")
		}
		if !slices.Equal(rows, lines) {
			t.Errorf("got %q, want %q", rows, lines)
		}
	})
}

func BenchmarkPaintScreen(b *testing.B) {
	lines := slices.Repeat(goLines, 7)
	for b.Loop() {
		ForName("go").Paint(lines)
	}
}

func BenchmarkLookupMiss(b *testing.B) {
	for b.Loop() {
		matchName("nope")
	}
}
