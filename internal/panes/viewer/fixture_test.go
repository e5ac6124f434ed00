package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// A fixture is a viewer behind a gate that asks about fetches and guarded files.
type fixture struct {
	testing.TB
	*Viewer
	gate    *surfaces.Gate
	unmount func()
	changed chan struct{}
	cards   []surfaces.Card
	approve func(surfaces.Card) bool
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	ws, err := workspace.Open(t.TempDir())
	must(t, err)
	f := &fixture{TB: t, Viewer: New(ws), changed: make(chan struct{}, 1), approve: func(surfaces.Card) bool { return true }}
	t.Cleanup(func() { f.Close() })
	ws.OnChange(func() {
		select {
		case f.changed <- struct{}{}:
		default:
		}
	})
	f.gate = surfaces.NewGate(surfaces.Options{
		Filter: ws.Secrets,
		Judge: func(intent surfaces.Intent) surfaces.Verdict {
			for _, need := range intent.Needs {
				if need.Access == surfaces.AccessFetch || ws.Guarded(ws.At(need.Target)) {
					return surfaces.Verdict{Outcome: surfaces.Ask}
				}
			}
			return surfaces.Verdict{Outcome: surfaces.Allow}
		},
		Ask: func(_ context.Context, card surfaces.Card) surfaces.Decision {
			f.cards = append(f.cards, card)
			return surfaces.Decision{Approve: f.approve(card)}
		},
	})
	f.mount()
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) write(name, content string) string {
	f.Helper()
	path := filepath.Join(f.ws.Dir, name)
	must(f, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (f *fixture) add(name, content string) {
	f.Helper()
	file, err := os.OpenFile(filepath.Join(f.ws.Dir, name), os.O_APPEND|os.O_WRONLY, 0)
	must(f, err)
	defer file.Close()
	_, err = file.WriteString(content)
	must(f, err)
}

// call returns what the model is told, with "error: " before a failure.
func (f *fixture) call(tool, params string, args ...any) string {
	f.Helper()
	request, err := f.gate.RequestFor(tool, fmt.Appendf(nil, params, args...))
	must(f, err)
	result := f.gate.Do(f.Context(), request)
	if result.Error != nil {
		return "error: " + result.Error.Message
	}
	var text string
	must(f, json.Unmarshal(result.Data, &text))
	return text
}

func (f *fixture) until(what string, holds func(State) bool) State {
	f.Helper()
	for deadline := time.After(30 * time.Second); ; {
		s := f.State()
		if holds(s) {
			return s
		}
		select {
		case <-f.changed:
		case <-deadline:
			f.Fatalf("waited in vain for %s: at %+v of %d lines, problem %v", what, s.Place, s.LastLine(), s.Problem)
		}
	}
}

func (f *fixture) untilCursorOn(text string) State {
	f.Helper()
	return f.until("the cursor on "+text, func(s State) bool {
		line, _ := s.Window.Line(s.Place.Cursor)
		return line.Text == text
	})
}

func (f *fixture) selectLines(first, last int) {
	s := f.State()
	s.Place.Anchor, s.Place.Cursor = first, last
	f.Move(s)
}

func (f *fixture) observation() string {
	data, err := json.Marshal(f.observe())
	must(f, err)
	return string(data)
}

func (f *fixture) expect(got string, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if absent, not := strings.CutPrefix(part, "!"); not == strings.Contains(got, absent) {
			f.Errorf("want %q in:\n%.1500s", part, got)
		}
	}
}

// numberedLines returns "line first" to "line last".
func numberedLines(first, last int) string {
	var b strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&b, "line %d\n", n)
	}
	return b.String()
}

// largeLines is enough numbered lines to be too large for memory.
const largeLines = 200_000

// renew puts an empty viewer in this one's place, as another chat in the folder has.
func (f *fixture) renew() {
	f.Close()
	f.unmount()
	f.Viewer = New(f.ws)
	f.mount()
}

func (f *fixture) mount() {
	var err error
	f.unmount, err = f.gate.Mount(f.Surface())
	must(f, err)
}
