package appsview

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type fixture struct {
	*Pane
	t       testing.TB
	user    *panetest.Host
	allowed []string
	sent    []string
}

func newFixture(t testing.TB) *fixture {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, user: panetest.NewHost(nil)}
	state := new(apps.Registry).NewPane(ws, surfaces.NewGate(surfaces.Options{}), nil)
	state.Attach()
	f.Pane = New(f.user, state, func(rules []string, _ bool) error { f.allowed = rules; return nil })
	return f
}

// join connects an application with the actions add and clear, some more, and an observation.
func (f *fixture) join(name string, more int) *apps.App {
	run := func(_ context.Context, call *surfaces.Call) (any, error) {
		f.sent = append(f.sent, string(call.Params))
		return "done \x1b]0;title\a", nil
	}
	s := surfaces.Surface{ID: name, Observations: []surfaces.Observation{{ID: "items", Value: func() any { return []string{"milk"} }}}, Actions: []surfaces.Action{
		{ID: "add", Description: "Add \x1b[2Jone.\nAt the end.", Run: run,
			Input: json.RawMessage(`{"properties":{"count":{"type":"integer"},"text":{"type":"string"},"top":{"type":"boolean"}},"required":["text","count"]}`)},
		{ID: "clear", Run: run},
	}}
	for i := range more {
		s.Actions = append(s.Actions, surfaces.Action{ID: fmt.Sprint("extra_", i), Run: run})
	}
	app := f.list.state.Join("app", name)
	if _, err := app.Mount(s); err != nil {
		f.t.Fatal(err)
	}
	return app
}

func (f *fixture) shows(parts ...string) {
	f.t.Helper()
	screen := panetest.Screen(f.t, f, 70, 24)
	for _, part := range parts {
		if !strings.Contains(screen, part) {
			f.t.Errorf("%q is missing from:\n%s", part, screen)
		}
	}
}

func TestAConnectionShowsItsFailureAndCanBeRevived(t *testing.T) {
	f := newFixture(t)
	if f.shows("Nothing is connected"); f.Title() != "" {
		t.Errorf("the title is %q", f.Title())
	}
	app, again := f.list.state.Join(apps.KindMCP, "db"), 0
	app.SetStatus("it ended", true)
	app.SetLog("no \x1b[2Jpassword")
	app.SetPrivate("ws://here token")
	app.SetReconnect(func() { again++ })
	f.shows("✗ db  it ended", "password", "ws://here token")
	panetest.Press(f, "r", "y")
	if again != 1 || !slices.Equal(f.user.Copied, []string{"ws://here token"}) || f.Title() != "Apps 1 ✗" {
		t.Errorf("%d reconnects, copied %q, title %q", again, f.user.Copied, f.Title())
	}
}

func TestTheUserRunsReadsPointsAndAllows(t *testing.T) {
	f := newFixture(t)
	f.join("todo", 0)
	panetest.Press(f, "A")
	f.user.Answer("")
	panetest.Press(f, "down", "enter")
	f.user.Answer("2")
	f.user.Answer("12")
	f.shows("✓ Done", "app-todo.add", "top?: boolean")
	panetest.Press(f, "e")
	f.user.Answer("{")
	f.user.Answer("")
	f.shows("✗ Failed", "not valid JSON")
	panetest.Press(f, "down", "enter") // asks first, and is not answered
	panetest.Press(f, "down", "enter", "@")
	f.shows("milk")
	if got := fmt.Sprint(f.sent, f.allowed, f.user.Pointers); got != `[{"count":2,"text":"12"}] [action app-todo.*] [{app app-todo/items  todo:items}]` {
		t.Errorf("got %s", got)
	}
}

func TestTheCursorKeepsItsRowAsOthersComeAndGo(t *testing.T) {
	f := newFixture(t)
	first := f.join("first", 0)
	f.join("many", 500)
	f.shows("▸ ● many")
	panetest.Type(f, "/extra 417\n")
	panetest.Press(f, "esc")
	first.Leave()
	f.shows("app-many.extra_417", "421 of 504")
	panetest.Press(f, "left")
	f.shows("▸ ● many")
	f.Mouse(pane.Mouse{Kind: pane.Click})
	f.shows("▾ ● many")
	f.Mouse(pane.Mouse{Kind: pane.Click, Point: pane.Point{X: 6, Y: 2}})
	f.shows("app-many.clear")
}

func TestAnySizeCanBeDrawn(t *testing.T) {
	f := newFixture(t)
	f.join("todo", 3)
	for _, keys := range []string{"j", "J", "/", "zzz"} {
		panetest.Type(f, keys)
		for size := range 100 {
			panetest.Screen(t, f, 1+size%10, 1+size/10)
			f.Mouse(pane.Mouse{Kind: pane.WheelDown, Point: pane.Point{Y: size / 10}})
		}
	}
	f.shows("Nothing matches")
}

func BenchmarkDrawOf1900Actions(b *testing.B) {
	f := newFixture(b)
	f.join("many", 1900)
	panetest.Press(f, "right", "down")
	for b.Loop() {
		f.Draw(80, 40, true)
	}
}
