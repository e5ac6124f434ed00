package viewerview

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type fixture struct {
	testing.TB
	ws            *workspace.Workspace
	state         *viewer.Viewer
	gate          *surfaces.Gate
	host          *panetest.Host
	view          *View
	width, height int
}

func newFixture(t testing.TB, width, height int) *fixture {
	t.Helper()
	ws, err := workspace.Open(t.TempDir())
	must(t, err)
	f := &fixture{TB: t, ws: ws, state: viewer.New(ws), gate: surfaces.NewGate(surfaces.Options{}), width: width, height: height}
	t.Cleanup(f.state.Close)
	_, err = f.gate.Mount(f.state.Surface())
	must(t, err)
	f.host = panetest.NewHost(f.gate)
	ws.OnChange(f.host.Redraw)
	f.view = New(f.host, f.state)
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) write(name, content string) {
	f.Helper()
	must(f, os.WriteFile(filepath.Join(f.ws.Dir, name), []byte(content), 0o600))
}

func (f *fixture) open(name, content string) {
	f.Helper()
	f.write(name, content)
	must(f, f.state.Open(name, 0))
	f.screen()
}

func (f *fixture) agentShows(params string) {
	f.Helper()
	if result := f.gate.Do(f.Context(), surfaces.Request{Surface: "viewer", Action: "show_file", Params: []byte(params)}); result.Error != nil {
		f.Fatal(result.Error)
	}
}

func (f *fixture) screen() string {
	f.Helper()
	return panetest.Screen(f, f.view, f.width, f.height)
}

// press draws a frame after each key, as the root does.
func (f *fixture) press(keys string) {
	for key := range strings.FieldsSeq(keys) {
		panetest.Press(f.view, key)
		f.screen()
	}
}

func (f *fixture) mouse(kind pane.MouseKind, y int) {
	f.view.Mouse(pane.Mouse{Point: pane.Point{X: 8, Y: y}, Kind: kind})
	f.screen()
}

func (f *fixture) until(what string, holds func() bool) {
	f.Helper()
	for deadline := time.After(20 * time.Second); !holds(); {
		select {
		case <-f.host.Redraws:
		case <-deadline:
			f.Fatalf("waited in vain for %s:\n%s", what, f.screen())
		}
	}
}

// shows waits until the screen holds every part.
func (f *fixture) shows(parts ...string) {
	f.Helper()
	for _, part := range parts {
		f.until(fmt.Sprintf("%q", part), func() bool { return strings.Contains(f.screen(), part) })
	}
}

func (f *fixture) lacks(part string) {
	f.Helper()
	if screen := f.screen(); strings.Contains(screen, part) {
		f.Errorf("%q shows:\n%s", part, screen)
	}
}

func (f *fixture) painted() string {
	return strings.Join(f.view.Draw(f.width, f.height, true).Rows, "\n")
}

func repeated(format string, count int) string {
	var b strings.Builder
	for n := range count {
		fmt.Fprintf(&b, format, n+1)
	}
	return b.String()
}
