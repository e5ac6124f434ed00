package question

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
)

type rig struct {
	*View
	answers []string
}

func ask(text string, multiple bool, choices ...string) *rig {
	r := &rig{}
	r.View = New(func(_ uint64, answers []string) { r.answers = answers })
	r.Show(session.Question{ID: 1, Text: text, Choices: choices, Multiple: multiple}, false)
	return r
}

func (r *rig) screen() string { return termtext.Plain(strings.Join(r.Draw(60, 10), "\n")) }

// press draws a frame before each key, as the root does, and reports whether the last was taken.
func (r *rig) press(keys ...string) (taken bool) {
	yes := func() bool { return true }
	for _, key := range keys {
		r.screen()
		taken = false
		for _, c := range r.Commands(yes, yes) {
			if !taken && slices.Contains(c.Keys, key) && c.Enabled() {
				c.Run()
				taken = true
			}
		}
	}
	return taken
}

func (r *rig) click(text string) {
	r.Click(slices.IndexFunc(strings.Split(r.screen(), "\n"), func(row string) bool { return strings.Contains(row, text) }))
}

func (r *rig) want(t *testing.T, answers ...string) {
	t.Helper()
	if !slices.Equal(r.answers, answers) {
		t.Errorf("answered %q, want %q", r.answers, answers)
	}
}

func thirtyLines() (all []string) {
	for i := range 30 {
		all = append(all, fmt.Sprintf("line %d.", i))
	}
	return all
}

func TestAllOfALongQuestionCanBeRead(t *testing.T) {
	text := thirtyLines()
	for name, page := range map[string]func(*rig){
		"on by key":     func(r *rig) { r.press("pgdown") },
		"on by click":   func(r *rig) { r.click("╰") },
		"back by key":   func(r *rig) { r.press("pgup") },
		"back by click": func(r *rig) { r.click("╭") },
	} {
		r, seen := ask(strings.Join(text, "\n"), false), ""
		if strings.HasPrefix(name, "back") {
			r = ask(strings.Join(text, "\n"), false, "yes")
			r.press("down")
		}
		for range 6 {
			seen += r.screen()
			page(r)
		}
		if i := slices.IndexFunc(text, func(line string) bool { return !strings.Contains(seen, line) }); i >= 0 {
			t.Errorf("%s: never saw %s", name, text[i])
		}
	}
}

func TestAQuestionThatFitsLeavesPagingToTheTranscript(t *testing.T) {
	if ask("Which?", false, "a", "b").press("pgup") {
		t.Error("it took the key")
	}
}

func TestEnterPicksNothingUnseen(t *testing.T) {
	r := ask("Which?", false, thirtyLines()...)
	r.press("enter", "down", "pgdown", "enter")
	r.want(t)
	r.press("down", "enter")
	r.want(t, "line 5.")
}

func TestTheCursorWrapsAndTheListStaysStillUnderIt(t *testing.T) {
	r := ask("Which?", false, thirtyLines()...)
	if r.press("up", "up"); !strings.Contains(r.screen(), "line 29.") {
		t.Errorf("the list moved:\n%s", r.screen())
	}
	r.press("down", "down", "enter")
	r.want(t, "line 0.")
}

func TestTicksOutlastPaging(t *testing.T) {
	r := ask("Which?", true, thirtyLines()...)
	r.press("down", "space", "pgdown")
	r.click("line 8.")
	r.press("pgdown", "enter")
	r.want(t, "line 0.", "line 8.")
}

func TestTypedNumbersNameChoices(t *testing.T) {
	for _, c := range []struct {
		r    *rig
		text string
		want []string
	}{
		{ask("?", false, "a", "b"), "2", []string{"b"}},
		{ask("?", false, "a", "b"), "3", []string{"3"}},
		{ask("?", false, "a", "b"), "1 2", []string{"1 2"}},
		{ask("?", true, "a", "b"), "2, 1, 2", []string{"b", "a"}},
		{ask("?", false, "4 cores", "8 cores"), "2", []string{"2"}},
	} {
		c.r.Reply(c.text)
		c.r.want(t, c.want...)
	}
}

func TestAQuestionKeepsToItsBox(t *testing.T) {
	r := ask("\x1b]0;title\a"+strings.Repeat("你好 ", 99), true, strings.Repeat("long\x1b[2J ", 30), "short")
	r.Caller = strings.Repeat("server", 20)
	for _, key := range []string{"", "down", "pgdown", "up"} {
		r.press(key)
		for _, width := range []int{1, 20, 30, 80} {
			for _, height := range []int{0, 4, 9, 200} {
				rows := r.Draw(width, height)
				for _, row := range rows {
					if len(rows) > max(height, 4) || width > 1 && termtext.Width(row) > width || strings.Contains(row, "\a") || strings.Contains(row, "\x1b[2J") {
						t.Fatalf("%dx%d: %d rows, with %q", width, height, len(rows), row)
					}
				}
			}
		}
	}
}
