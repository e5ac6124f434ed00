package changesview

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type fixture struct {
	t    testing.TB
	ws   *workspace.Workspace
	gate *surfaces.Gate
	turn string
	host *panetest.Host
	view pane.Pane
}

func setUp(t testing.TB) *fixture {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	state := changes.New(ws, changes.Options{})
	gate := surfaces.NewGate(surfaces.Options{Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Allow} }})
	if _, err := gate.Mount(state.Surface()); err != nil {
		t.Fatal(err)
	}
	host := panetest.NewHost(nil)
	return &fixture{t, ws, gate, gate.BeginTurn(t.Context()), host, New(host, state)}
}

func (f *fixture) put(name, text string) {
	if err := os.WriteFile(filepath.Join(f.ws.Dir, name), []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) get(name string) string {
	data, _ := os.ReadFile(filepath.Join(f.ws.Dir, name))
	return string(data)
}

func (f *fixture) write(name, text string) {
	params, _ := json.Marshal(map[string]string{"path": name, "content": text})
	if err := f.gate.Do(f.t.Context(), surfaces.Request{Surface: "changes", Action: "write_file", Params: params, TurnID: f.turn}).Error; err != nil {
		f.t.Fatal(err)
	}
}

const gap = "1\n2\n3\n4\n5\n6\n7\n8\n"

func (f *fixture) twoHunks(name string) {
	f.put(name, "top\n"+gap+"end\n")
	f.write(name, "TOP\n"+gap+"END\n")
}

func (f *fixture) shows(parts ...string) {
	f.t.Helper()
	contains(f.t, panetest.Screen(f.t, f.view, 70, 40), parts...)
}

func (f *fixture) dialog() string {
	return f.host.Dialog.Title + "\n" + termtext.Plain(strings.Join(f.host.Dialog.Body(60), "\n"))
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTheEmptyPaneSaysWhatItCoversAndTakesAnyKey(t *testing.T) {
	f := setUp(t)
	panetest.Press(f.view, "u", "U", "t", "T", "n", "j", "pgdown", "@", "y", "enter")
	f.shows("No changes yet.", "shell commands")
	if f.view.Title() != "Changes" || f.host.Dialog != nil {
		t.Errorf("title %q, dialog %v", f.view.Title(), f.host.Dialog)
	}
}

func TestATurnOfTwelveFilesIsAListWithCountsAndEachDiff(t *testing.T) {
	f := setUp(t)
	for i := range 11 {
		name := fmt.Sprintf("f%02d", i)
		f.put(name, "old\n")
		f.write(name, "new "+name+"\n")
	}
	f.write("new", "a\nb\n")
	f.shows("file 12/12", "+13 −11", "M f00", "A new", "+2 −0", "1 + a", "shell commands")
	for i := 10; i >= 0; i-- {
		panetest.Press(f.view, "up")
		f.shows(fmt.Sprintf("+ new f%02d", i))
	}
	if f.view.Title() != "Changes 12" {
		t.Error(f.view.Title())
	}
}

func TestThePaneFollowsTheAgentUnlessItIsInUse(t *testing.T) {
	f := setUp(t)
	f.twoHunks("b")
	f.write("c", "c\n")
	f.shows("▸ A c")
	f.write("b", "TOP\n"+gap+"THE END\n")
	f.shows("▸ M b", "▸ hunk 2/2")
	f.ws.Focus(workspace.Changes)
	f.write("a", "a\n")
	f.shows("  A a", "▸ M b", "▸ hunk 2/2")
}

func TestUndoingAHunkIsPreviewedFirst(t *testing.T) {
	f := setUp(t)
	f.twoHunks("a")
	panetest.Press(f.view, "n", "u")
	contains(t, f.dialog(), "Undo one hunk of a", "− END", "+ end")
	contains(t, f.get("a"), "END")
	f.host.Answer("")
	contains(t, f.get("a"), "TOP", "end")
	f.shows("hunk 1/1")
	panetest.Press(f.view, "T")
	f.host.Answer("")
	f.shows("No changes yet.")
}

func TestAClashIsShownWithNothingToConfirm(t *testing.T) {
	f := setUp(t)
	f.twoHunks("a")
	f.put("a", "mine\n"+gap+"END\n")
	f.shows()
	f.shows("hunk 1/2 changed since")
	panetest.Press(f.view, "t")
	contains(t, f.dialog(), "Cannot undo", "− TOP", "+ mine")
	if f.host.Dialog.Verb != "" {
		t.Errorf("it offers to %s", f.host.Dialog.Verb)
	}
}

func TestAHunkIsOpenedWhereItIsNowAndCanBeMentionedAndCopied(t *testing.T) {
	f := setUp(t)
	f.twoHunks("a")
	f.put("a", "mine\n"+f.get("a"))
	panetest.Press(f.view, "n", "enter", "@", "m", "y")
	contains(t, fmt.Sprint(f.host.Acts), "show_file", "start_line:11")
	contains(t, fmt.Sprint(f.host.Pointers), "{change a H2 a hunk 2}", "{change a  a diff}")
	if copied := f.host.Copied[0]; !strings.HasSuffix(copied, "-end\n+END\n") || strings.Contains(copied, "TOP") {
		t.Errorf("copied %q", copied)
	}
}

func TestManyFilesAreReachedByNameAndByMouse(t *testing.T) {
	f := setUp(t)
	for i := range 200 {
		f.write(fmt.Sprintf("f%03d", i), "x\n")
	}
	f.shows("▸ A f199")
	panetest.Press(f.view, "/")
	f.host.Answer("F05")
	f.shows("▸ A f050")
	f.view.Mouse(pane.Mouse{Point: pane.Point{Y: 2}, Kind: pane.WheelDown})
	f.view.Mouse(pane.Mouse{Point: pane.Point{Y: 1}, Kind: pane.Click})
	f.shows("▸ A f053")
}

func TestAnySizeAndAnyNameIsDrawnSafely(t *testing.T) {
	f := setUp(t)
	f.write("你好\x1b[2J\n.go", "\x1b]52;c;x\a👩‍💻\n")
	f.write("empty", "")
	for _, key := range []string{"right", "left"} {
		panetest.Press(f.view, key)
		for size := range 144 {
			panetest.Screen(t, f.view, 1+size%12*3, 1+size/12)
		}
	}
	f.shows("你好␛[2J␊.go", "Created.")
}

func TestTheRestOfATurnCanBeUndoneAroundAClash(t *testing.T) {
	f := setUp(t)
	f.twoHunks("a")
	f.twoHunks("b")
	f.put("a", "mine\n"+gap+"END\n")
	panetest.Press(f.view, "T")
	contains(t, f.dialog(), "Cannot undo all", "+ mine")
	f.host.Answer("")
	contains(t, f.dialog()+f.get("b"), "in part", "b: ", "+ top", "TOP\n1")
	f.host.Answer("")
	if a, b := f.get("a"), f.get("b"); a != "mine\n"+gap+"END\n" || b != "top\n"+gap+"end\n" {
		t.Errorf("a is %q and b %q", a, b)
	}
}
