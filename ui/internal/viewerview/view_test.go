package viewerview

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

func TestTheEmptyPaneNamesTheUsersOwnKeys(t *testing.T) {
	f := newFixture(t, 30, 20)
	f.host.Keys = map[string]string{"open_file": "ctrl+g", "pane.next": "shift+tab", "palette": "ctrl+k", "help": "f1"}
	f.shows("ctrl+g     open a file", "shift+tab  next pane", "ctrl+k     all commands", "f1         help")
}

func TestAFileLooksTheSameHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{"é\n\tb\n", "\xef\xbb\xbfé\r\n\tb", "\xe9\r\n\tb\r\n", "\xff\xfe\xe9\x00\n\x00\t\x00b\x00"} {
		f := newFixture(t, 40, 5)
		f.open("a.txt", content)
		f.shows(" a.txt", "1/2\n›  1 é\n   2     b")
	}
}

func TestAGuessedEncodingIsMarkedAtAnyWidth(t *testing.T) {
	for width, want := range map[int]string{80: "Windows-1252 (a guess) · 1/1", 40: "Windows-1252? · 1/1", 20: "encoding?"} {
		f := newFixture(t, width, 5)
		f.open("a.txt", "caf\xe9\n")
		f.shows(want)
	}
}

func TestControlSequencesInAFileOrItsNameStayText(t *testing.T) {
	f := newFixture(t, 60, 5)
	name := "a\x1b[2J.md"
	if err := os.WriteFile(filepath.Join(f.ws.Dir, name), nil, 0o600); err != nil {
		name = "a.md"
	}
	f.open(name, "x\x1b[2J \x1b[?1049l \x1b]52;c;eA==\a\r.\n")
	f.shows("␛[2J")
	f.press("/ x enter")
	f.shows("x␛[2J ␛[?1049l ␛]52")
}

func TestWhatHasNoLinesIsDescribed(t *testing.T) {
	f := newFixture(t, 40, 6)
	f.open("data", "SQLite format 3\x00")
	f.shows("SQLite database, 16 B")
	f.open("empty", "")
	f.shows("This file is empty.")
	f.write("empty", "filled\n")
	f.shows("1 filled")
}

func TestMovingThroughAFile(t *testing.T) {
	f := newFixture(t, 30, 6)
	f.open("a", repeated("line %d\n", 100))
	f.press("j j j j j")
	f.shows("6/100\n   2 line 2", "›  6 line 6")
	f.press("pgdown")
	f.shows("10/100\n   6 line 6")
	f.press("G")
	f.shows("100/100\n  96 line 96")
	f.press("k pgdown")
	f.shows("›100 line 100")
	f.press(":")
	f.host.Answer(" 50 ")
	f.shows("› 50 line 50")
	f.press("e :")
	f.host.Answer("fifty")
	if len(f.host.Failures) != 1 || f.host.Edited[0].Line != 50 {
		t.Errorf("failures %v, edits %v", f.host.Failures, f.host.Edited)
	}
	f.open("b", "other")
	f.press("b")
	f.shows("› 50 line 50")
}

func TestALargeFileIsPagedAndSearched(t *testing.T) {
	f := newFixture(t, 40, 12)
	f.open("log", repeated("line %d\n", 200_000))
	f.shows("1 · 2.2 MiB")
	f.press("/")
	f.view.Paste("line 123456")
	f.shows("›123456 line 123456")
	f.press("enter G")
	f.shows("200000/200000")
	f.press(strings.Repeat("pgup ", 100) + "y")
	f.shows("›199100 line 199100")
	if !slices.Equal(f.host.Copied, []string{"line 199100"}) {
		t.Errorf("copied %q", f.host.Copied)
	}
}

func TestSelectedLinesAreCopiedAndPointedAt(t *testing.T) {
	f := newFixture(t, 30, 20)
	long := strings.Repeat("word\t", 40)
	f.open("a.sh", "one\r\n"+long+"\r\nthree\r\n")
	f.press("v j")
	f.shows("2 selected", "▌  1 one")
	f.press("y shift+down @ @ shift+up k")
	f.lacks("selected")
	if want := []string{"one\n" + long}; !slices.Equal(f.host.Copied, want) {
		t.Errorf("copied %q", f.host.Copied)
	}
	if want := []reference.Pointer{reference.Lines("a.sh", 2, 3), reference.File("a.sh")}; !slices.Equal(f.host.Pointers, want) {
		t.Errorf("pointed at %v", f.host.Pointers)
	}
}

func TestTheMouseScrollsAndSelects(t *testing.T) {
	f := newFixture(t, 30, 6)
	f.open("a", repeated("line %d\n", 100))
	f.mouse(pane.WheelDown, 2)
	f.shows("1/100\n   4 line 4")
	f.mouse(pane.Click, 4)
	f.mouse(pane.Drag, 7)
	f.mouse(pane.Release, 7)
	f.press("y")
	if want := "line 7\nline 8\nline 9\nline 10"; f.host.Copied[0] != want {
		t.Errorf("copied %q", f.host.Copied)
	}
}

func TestFindIsSmartAboutCaseAndStepsThroughEveryMatch(t *testing.T) {
	f := newFixture(t, 30, 6)
	f.open("a", "x\nfoo FOO\n"+repeated("line %d\n", 20)+"Foo\n")
	f.press("/ f o o enter")
	current := func(want string) {
		t.Helper()
		_, after, _ := strings.Cut(f.painted(), string(hitStyle))
		if got := termtext.Plain(after); !strings.HasPrefix(got, want) {
			t.Errorf("the current match is at %.20q, want %q", got, want)
		}
	}
	current("foo FOO")
	for _, step := range [][2]string{{"n", "FOO"}, {"n", "Foo"}, {"n", "foo FOO"}, {"N N", "FOO"}, {"/ F o enter", "Foo"}} {
		f.press(step[0])
		current(step[1])
	}
	f.press("g / l i n e space 9")
	f.shows("› 11 line 9")
	f.press("9")
	f.shows("no match")
	f.press("backspace esc")
	f.shows("›  1 x")
	f.lacks(" /")
}

func TestEveryPartOfALongLineCanBeReached(t *testing.T) {
	f := newFixture(t, 30, 6)
	f.open("a", strings.Repeat("x", 250)+"needle\nnext\n")
	f.lacks("needle")
	f.press("j j j j j j")
	f.shows("needle")
	f.press("j g w")
	f.shows("xxx…\n   2 next")
	f.press(strings.Repeat("l ", 50))
	f.shows("xneedle")
	f.press("w w / n e e")
	f.shows("xneedle")
}

func TestMarkdownIsRenderedUntilLinesMatter(t *testing.T) {
	f := newFixture(t, 40, 8)
	f.open("a.md", repeated("Part **%d** here\n\n", 200))
	f.shows("rendered", "Part 1 here")
	f.press("G")
	f.shows("Part 200 here", "100%")
	f.press("g j j j j")
	f.lacks("Part 2 here")
	f.press("m")
	f.shows("›  5 Part **3** here")
	f.press("m")
	f.mouse(pane.Click, 2)
	f.mouse(pane.Drag, 4)
	f.press("y")
	if want := "Part **3** here\n\nPart **4** here\n"; f.host.Copied[0] != want {
		t.Errorf("copied %q", f.host.Copied)
	}
	f.agentShows(`{"path":"a.md","start_line":99,"end_line":101}`)
	f.shows("› 99 Part **50** here", "┃101 Part **51** here")
}

func TestRenderedMarkdownReflowsProseButNotCode(t *testing.T) {
	f := newFixture(t, 60, 20)
	f.open("a.md", "# Title\none\ntwo\n- three\n  four\n- five\n\n```\nsix\nseven\n```\neight  \nnine\n")
	f.shows("one two\n", "three four\n", "six\n", "eight\n")
}

func FuzzRendered(f *testing.F) {
	f.Add("---\na: b\n---\n\none\ntwo\n\n| a |\n|---|\n| b |\n~~~\nx")
	f.Fuzz(func(t *testing.T, source string) {
		r := newRendered(&viewer.Document{Path: workspace.Path{Abs: "a.md"}, Source: source})
		r.width = 20
		for line := 1; line <= strings.Count(source, "\n"); line++ {
			if unit := r.unit(line); !unit.Has(line) || len(r.rows(unit.First)) == 0 {
				t.Fatalf("line %d is drawn with lines %v", line, unit)
			}
		}
	})
}

func TestAnOfferWaitsInTheHeaderForOneKey(t *testing.T) {
	f := newFixture(t, 60, 6)
	f.host.Keys["viewer.accept"] = "o"
	f.ws.Focus(workspace.Viewer)
	f.write("theirs", repeated("line %d\n", 100))
	f.agentShows(`{"path":"theirs"}`)
	f.shows("Agent offers theirs")
	f.open("mine", "my text")
	f.agentShows(`{"path":"theirs","start_line":40,"end_line":44}`)
	f.shows("Agent offers theirs:40-44", "o opens it", "my text")
	f.press("o")
	f.shows("› 40 line 40", "┃ 44 line 44")
	f.press("esc")
	if f.lacks("┃"); f.view.Escape() {
		t.Error("Escape had something left to close")
	}
}

func TestCodeGetsColoursAlsoInsideALongComment(t *testing.T) {
	f := newFixture(t, 40, 6)
	f.open("a.go", repeated("var a%d = 1\n\n", 500)+"/*\n"+repeated("var inside%d = 1\n", 130)+"*/\nvar after = 1\n")
	f.press("G")
	styleOf := func(text string) string {
		rows := f.view.Draw(f.width, f.height, false).Rows
		row := rows[slices.IndexFunc(rows, func(row string) bool { return strings.Contains(termtext.Plain(row), text) })]
		_, code, _ := strings.Cut(row, termtext.Reset+" ")
		style, _, _ := strings.Cut(code, "var")
		return style
	}
	f.until("colours", func() bool { return styleOf("after") != "" })
	if inside := styleOf("inside130"); inside == "" || inside == styleOf("after") {
		t.Errorf("the comment is painted %q, and the keyword %q", inside, styleOf("after"))
	}
}

func TestNoInputAtAnySizeBreaksTheFrame(t *testing.T) {
	f := newFixture(t, 40, 10)
	files := map[string]string{
		"a.md":  "\n\n# 你好👩‍💻\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```go\n" + repeated("x := %d\n", 40) + "```\n" + strings.Repeat("x y ", 900),
		"b.go":  repeated("// 你好👩‍💻 x %d\n", 30) + strings.Repeat("x", 500),
		"c.md":  "\n\n",
		"empty": "",
		"bin":   "\x00",
	}
	names := slices.Sorted(maps.Keys(files))
	keys := strings.Fields("j k j k pgup pgdown g G v y @ m w h l / x enter n N esc b shift+up shift+down backspace")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		switch name := names[random.IntN(len(names))]; random.IntN(20) {
		case 0:
			f.open(name, files[name][:len(files[name])>>random.IntN(2)])
		case 1:
			f.width, f.height = 1+random.IntN(3)*random.IntN(25), 1+random.IntN(8)
		case 2, 3, 4:
			f.view.Mouse(pane.Mouse{Point: pane.Point{Y: random.IntN(12) - 2}, Kind: pane.MouseKind(random.IntN(6)), Shift: random.IntN(4) == 0})
		default:
			panetest.Press(f.view, keys[random.IntN(len(keys))])
		}
		f.screen()
		if s := f.state.State(); s.LastLine() > 0 && (s.Place.Cursor < 1 || max(s.Place.Cursor, s.Place.Anchor) > s.LastLine()) {
			t.Fatalf("at %+v in %d lines", s.Place, s.LastLine())
		}
	}
}

func TestShrinkingToOneCellKeepsThePlace(t *testing.T) {
	f := newFixture(t, 40, 10)
	f.open("a", repeated("你好👩‍💻 %d\n", 100))
	f.press("pgdown pgdown j")
	before := f.screen()
	panetest.Screen(t, f.view, 1, 1)
	if after := f.screen(); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestEnterTakesTheSelectionToTheComposer(t *testing.T) {
	f := newFixture(t, 40, 6)
	f.open("a", "one\ntwo\nthree\n")
	f.press("enter v j enter")
	f.shows("2 selected")
	if !slices.Equal(f.host.Focused, []workspace.Pane{workspace.Agent}) {
		t.Errorf("focused %v", f.host.Focused)
	}
}
