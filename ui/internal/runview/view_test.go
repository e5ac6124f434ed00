//go:build unix

package runview

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type rig struct {
	*View
	t    testing.TB
	host *panetest.Host
	dir  string
}

func newRig(t testing.TB) *rig {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	state, gate := run.New(ws, nil), surfaces.NewGate(surfaces.Options{})
	t.Cleanup(state.Close)
	if _, err := gate.Mount(state.Surface()); err != nil {
		t.Fatal(err)
	}
	host := panetest.NewHost(gate)
	host.Keys = map[string]string{"move.bottom": "G", "run.new": "n"}
	ws.OnChange(host.Redraw)
	return &rig{New(host, state, func(string) bool { return true }), t, host, ws.Dir}
}

func (r *rig) until(holds func() bool) {
	r.t.Helper()
	for deadline := time.After(30 * time.Second); !holds(); {
		select {
		case <-r.host.Redraws:
		case <-deadline:
			r.t.Fatalf("still waiting at:\n%s", r.screen())
		}
	}
}

func (r *rig) start(command string) { r.host.Act("run_command", map[string]string{"command": command}) }

func (r *rig) finish(command string) {
	r.start(command)
	r.until(func() bool { return r.Title() == "Run" })
	r.screen()
}

var duration = regexp.MustCompile(` +(exit \d+ |stopped )?[\d.]+s\n`)

// screen is the pane without its durations and the rest of its rule.
func (r *rig) screen() string {
	screen := duration.ReplaceAllString(panetest.Screen(r.t, r.View, 40, 8), " ${1}T\n")
	return regexp.MustCompile(` ─+\n`).ReplaceAllString(screen, "\n")
}

func (r *rig) expect(rows ...string) {
	r.t.Helper()
	if got, want := r.screen(), strings.Join(rows, "\n"); got != want {
		r.t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestListsJobsAndShowsTheChosenOne(t *testing.T) {
	r := newRig(t)
	if !strings.Contains(r.screen(), "!command") {
		t.Errorf("the empty pane shows:\n%s", r.screen())
	}
	r.finish("echo one")
	r.finish("echo two; exit 2")
	r.expect("✓ ! echo one T", "✗ ! echo two; exit 2 exit 2 T", "─ j2", "two")
	panetest.Press(r, "left")
	r.expect("✓ ! echo one T", "✗ ! echo two; exit 2 exit 2 T", "─ j1", "one")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 1}})
	panetest.Press(r, "Y")
	if !slices.Equal(r.host.Copied, []string{"echo two; exit 2"}) {
		t.Errorf("copied %q", r.host.Copied)
	}
}

func TestStopsAndRunsAgain(t *testing.T) {
	r := newRig(t)
	r.start("echo up; sleep 999")
	r.until(func() bool { return strings.HasSuffix(r.screen(), "\nup") })
	if r.Title() != "Run 1" {
		t.Errorf("title %q", r.Title())
	}
	panetest.Press(r, "s", "r")
	r.until(func() bool { return strings.HasSuffix(r.screen(), "j2\nup") })
	r.expect("■ ! echo up; sleep 999 stopped T", "● ! echo up; sleep 999 T", "─ j2", "up")
}

func TestTextStaysPutWhileScrolledUpEvenInAFlood(t *testing.T) {
	r := newRig(t)
	fifo := filepath.Join(r.dir, "go")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	r.start("seq 20; cat go; seq 21 30000")
	r.until(func() bool { return strings.HasSuffix(r.screen(), "\n20") })
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 4}, Kind: pane.WheelUp})
	if err := os.WriteFile(fifo, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.until(func() bool { return r.Title() == "Run" })
	if got := r.screen(); !strings.HasSuffix(got, "G follows\n12\n13\n14\n15\n16\n17") {
		t.Errorf("got:\n%s", got)
	}
	panetest.Press(r, "G")
	if got := r.screen(); !strings.HasSuffix(got, "29999\n30000") {
		t.Errorf("got:\n%s", got)
	}
	panetest.Press(r, "g")
	if got := panetest.Screen(t, r, 80, 3); !strings.Contains(got, "10000 earlier lines") || !strings.HasSuffix(got, "\n10001") {
		t.Errorf("got:\n%s", got)
	}
}

func TestPagesSkipNoLine(t *testing.T) {
	r := newRig(t)
	r.finish("seq 20")
	panetest.Press(r, "pgup")
	r.expect("✓ ! seq 20 T", "─ j1 · line 15/20 · G follows", "10", "11", "12", "13", "14", "15")
	panetest.Press(r, "pgdown", "down")
	r.expect("✓ ! seq 20 T", "─ j1", "15", "16", "17", "18", "19", "20")
}

func TestSelectedLinesCopyWithoutWrappingOrColour(t *testing.T) {
	r := newRig(t)
	r.finish(`echo a; printf '\033[31m%0100d\n' 7; echo c`)
	long := strings.Repeat("0", 99) + "7"
	panetest.Press(r, "shift+up", "y", "y")
	if want := []string{long + "\nc", "a\n" + long + "\nc"}; !slices.Equal(r.host.Copied, want) {
		t.Errorf("copied %q", r.host.Copied)
	}
	panetest.Press(r, "G")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 2}})
	if strings.Contains(r.screen(), "follows") {
		t.Error("a click stopped the output from following")
	}
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 4}, Kind: pane.Drag})
	panetest.Press(r, "@", "@", "v")
	if p := r.host.Pointers; len(p) != 2 || p[0].Path != "L1-L2" || p[1].Path != "" || !r.Escape() || r.Escape() {
		t.Errorf("pointed at %+v", p)
	}
}

func TestAnySizeAnyKeyAndAnyOutput(t *testing.T) {
	r := newRig(t)
	for _, command := range []string{"", "true", "printf '你好👩‍💻\\033[2J\\t%050d\\n\\n' 1 2 3 # \x1b[2J\n"} {
		if command != "" {
			r.finish(command)
		}
		for _, size := range [][2]int{{1, 1}, {2, 3}, {30, 2}, {80, 24}} {
			for _, key := range strings.Fields("up v pgup g down J pgdown G left right y @") {
				panetest.Press(r, key)
				r.Mouse(pane.Mouse{Point: pane.Point{Y: len(key) - 2}, Kind: pane.MouseKind(len(key) % 6)})
				panetest.Screen(t, r, size[0], size[1])
			}
		}
	}
}

func BenchmarkTenfoldRunFrame(b *testing.B) {
	panetest.Tenfold(b, 2000, func(b *testing.B, lines int) {
		r := newRig(b)
		r.finish(fmt.Sprintf(`i=10000; while [ $i -lt %d ]; do echo "ok example.com/package/$i 0.012s"; i=$((i+1)); done`, 10000+lines))
		for i := 0; b.Loop(); i++ {
			r.Draw(100+i%2, 50, true)
		}
	})
}
