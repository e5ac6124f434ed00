package filesview

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

type rig struct {
	*View
	t      testing.TB
	host   *panetest.Host
	gate   *surfaces.Gate
	ws     *workspace.Workspace
	opened []string
}

var sample = map[string]string{
	".gitignore": "*.log\n", "a.log": "", "README.md": "a needle\n",
	"src/deep/ledger.txt": "needle\n\t\tsome long words before the needle\n", "src/a_rather_long_file_name_test.go": "",
}

func newRig(t testing.TB, contents map[string]string) *rig {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	ws, err := workspace.Open(t.TempDir())
	must(err)
	for name, text := range contents {
		must(os.MkdirAll(filepath.Dir(filepath.Join(ws.Dir, name)), 0o755))
		must(os.WriteFile(filepath.Join(ws.Dir, name), []byte(text), 0o644))
	}
	r := &rig{t: t, ws: ws, gate: surfaces.NewGate(surfaces.Options{})}
	state := files.New(ws, files.Options{Open: func(path string, line int) error {
		r.opened = append(r.opened, fmt.Sprint(path, ":", line))
		return nil
	}})
	index := reference.NewFiles(ws.Dir, reference.FilesOptions{})
	t.Cleanup(state.Close)
	t.Cleanup(index.Close)
	_, err = r.gate.Mount(state.Surface())
	must(err)
	r.host = panetest.NewHost(r.gate)
	r.View = New(r.host, state, index)
	ws.OnChange(r.host.Redraw)
	state.Start()
	index.Start()
	r.until(func() bool { return !state.Tree().Loading })
	return r
}

func (r *rig) screen() string { return panetest.Screen(r.t, r.View, 24, 10) }

func (r *rig) until(holds func() bool) {
	r.t.Helper()
	for deadline := time.After(20 * time.Second); !holds(); {
		select {
		case <-r.host.Redraws:
		case <-deadline:
			r.t.Fatalf("still waiting at:\n%s", r.screen())
		}
	}
}

func (r *rig) shows(rows ...string) {
	r.t.Helper()
	r.until(func() bool { return r.screen() == strings.Join(rows, "\n") })
}

func (r *rig) expectOpened(want ...string) {
	r.t.Helper()
	if !slices.Equal(r.opened, want) {
		r.t.Errorf("opened %q, want %q", r.opened, want)
	}
}

func TestWalksTheTreeByKeyAndMouse(t *testing.T) {
	r := newRig(t, sample)
	r.ws.Touch(r.ws.At(filepath.Join(r.ws.Dir, "README.md")), workspace.Written)
	panetest.Press(r, "right")
	r.shows("▾ src", "  ▸ deep", "    a_rather_l…e_test.go", "  .gitignore", "  README.md            ●")
	panetest.Press(r, "right", "down", "enter", "left", "left", ".")
	r.shows("▸ src", "  .gitignore", "  a.log                I", "  README.md            ●")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 3}})
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 8}})
	r.expectOpened("src/a_rather_long_file_name_test.go:0", "README.md:0")
}

func TestKeysActOnTheSelection(t *testing.T) {
	r := newRig(t, sample)
	panetest.Press(r, "@", "G", "@", "y", "e", "d")
	if len(r.host.Acts) != 0 {
		t.Fatal("it deleted before the user confirmed")
	}
	r.host.Answer("")
	panetest.Press(r, "r")
	r.host.Answer("docs/README.md")
	got := fmt.Sprint(r.host.Acts, r.host.Copied, r.host.Edited)
	want := fmt.Sprintf("[{delete_file map[path:README.md]} {rename_file map[path:README.md to:docs/README.md]}] [README.md] [{%s 0}]", filepath.Join(r.ws.Dir, "README.md"))
	if got != want || !slices.Equal(r.host.Pointers, []reference.Pointer{reference.File("src/"), reference.File("README.md")}) {
		t.Errorf("got %s, %v", got, r.host.Pointers)
	}
}

func TestTheFilterFindsFilesInClosedFolders(t *testing.T) {
	r := newRig(t, sample)
	panetest.Type(r, "/ldgrq")
	r.shows("/ ldgrq", "No path matches.")
	panetest.Press(r, "backspace")
	r.shows("/ ldgr", "src/deep/ledger.txt")
	panetest.Press(r, "enter")
	r.expectOpened("src/deep/ledger.txt:0")
	r.until(func() bool { return strings.Contains(r.screen(), "▾ deep\n      ledger.txt") })
	panetest.Press(r, "/")
	if !r.Paste("read") || !r.Escape() || r.Escape() || r.Paste("read") {
		t.Error("only an open filter takes a paste or Esc")
	}
}

func TestWalkingHitsOpensEach(t *testing.T) {
	r := newRig(t, sample)
	r.host.Act("search_files", map[string]string{"pattern": "needle"})
	r.shows("search needle", "3 hits in 2 files", "README.md", "  1 a needle", "src/deep/ledger.txt", "  1 needle", "  2 …s before the needle")
	panetest.Press(r, "enter", "down", "down", "@", "up", "up")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 4}})
	r.expectOpened("README.md:1", "src/deep/ledger.txt:1", "src/deep/ledger.txt:2", "src/deep/ledger.txt:1", "README.md:1", "src/deep/ledger.txt:1")
	if r.host.Pointers[0] != reference.Lines("src/deep/ledger.txt", 2, 2) || !r.Escape() {
		t.Errorf("pointed at %v", r.host.Pointers)
	}
	r.shows("▸ src", "  .gitignore", "  README.md")
	panetest.Press(r, "S")
	if !strings.HasPrefix(r.screen(), "search needle") {
		t.Errorf("got:\n%s", r.screen())
	}
}

func TestAnAgentsHitsLeaveTheTreeInSight(t *testing.T) {
	r := newRig(t, sample)
	r.gate.Do(t.Context(), surfaces.Request{Surface: "files", Action: "search_files", Params: []byte(`{"pattern":"a needle"}`)})
	rows := r.Draw(24, 14, false).Rows
	if len(rows) != 14 || !strings.Contains(rows[0], "src") || termtext.Plain(rows[13]) != "  1 a needle" {
		t.Fatalf("got %q", rows)
	}
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 13}})
	r.Draw(24, 14, false)
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 1}})
	r.expectOpened("README.md:1", ".gitignore:0")
	r.shows("▸ src", "  .gitignore", "  README.md")
}

func TestAnySizeAnyKeyAndAnyName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("these names cannot exist")
	}
	for _, contents := range []map[string]string{nil, {"文档\x1b[2J/a\nb\t👩‍💻.txt": "\x1b]52;c;x\a x 你好\r\n"}} {
		r := newRig(t, contents)
		for _, pattern := range []string{"x", "absent"} {
			for _, size := range [][2]int{{1, 1}, {2, 3}, {22, 2}, {80, 24}} {
				r.host.Act("search_files", map[string]string{"pattern": pattern})
				for _, key := range strings.Fields("down G pgup enter esc right G left @ / a down enter esc") {
					if key == "esc" {
						r.Escape()
					} else {
						panetest.Press(r, key)
					}
					r.Mouse(pane.Mouse{Point: pane.Point{Y: len(key) - 1}, Kind: pane.MouseKind(len(key) % 3 * 2)})
					panetest.Screen(t, r, size[0], size[1])
				}
			}
		}
	}
}

func TestEnterAndADoubleClickGoToTheViewerButLookingDoesNot(t *testing.T) {
	r := newRig(t, sample)
	r.ws.Focus(workspace.Files)
	r.screen()
	panetest.Press(r, "G", "space", "right")
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 8}})
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 8}, Kind: pane.DoubleClick})
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 2}})
	if len(r.host.Focused) > 0 {
		t.Fatalf("focused %v", r.host.Focused)
	}
	r.Mouse(pane.Mouse{Point: pane.Point{Y: 2}, Kind: pane.DoubleClick})
	panetest.Press(r, "enter", "g", "enter")
	if !slices.Equal(r.host.Focused, []workspace.Pane{workspace.Viewer, workspace.Viewer}) {
		t.Errorf("focused %v", r.host.Focused)
	}
}

func TestTheFileInTheViewerIsMarked(t *testing.T) {
	r := newRig(t, sample)
	r.ws.SetViewed("README.md")
	r.shows("▸ src", "  .gitignore", "› README.md")
}

func TestAFolderCanBeRenamedAndDeleted(t *testing.T) {
	r := newRig(t, sample)
	panetest.Press(r, "r")
	r.host.Answer("lib")
	panetest.Press(r, "d")
	title := r.host.Dialog.Title
	r.host.Answer("")
	if got := fmt.Sprint(r.host.Acts); got != "[{rename_file map[path:src to:lib]} {delete_file map[path:src]}]" || !strings.Contains(title, "folder") {
		t.Errorf("%s: %s", title, got)
	}
}

func TestEnterAloneRenamesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no name has a tab")
	}
	r := newRig(t, map[string]string{"a\tb": ""})
	panetest.Press(r, "r")
	if r.host.Answer(field.New(r.host.Dialog.Text).Text()); len(r.host.Acts) > 0 {
		t.Error(r.host.Acts)
	}
}

func BenchmarkTenfoldFilesFrame(b *testing.B) {
	panetest.Tenfold(b, 1000, func(b *testing.B, count int) {
		contents := map[string]string{}
		for i := range count {
			contents[fmt.Sprintf("file%05d.go", i)] = ""
		}
		r := newRig(b, contents)
		panetest.Press(r, "G")
		for i := 0; b.Loop(); i++ {
			r.move(i%2*2 - 1)
			r.Draw(30, 50, true)
		}
	})
}
