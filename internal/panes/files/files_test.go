package files

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

type args = map[string]string

type rig struct {
	*Files
	t       testing.TB
	gate    *surfaces.Gate
	changed chan struct{}
	needs   []surfaces.Need
}

func newRig(t testing.TB, files map[string]string) *rig {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Files: New(ws, Options{}), t: t, changed: make(chan struct{}, 1)}
	t.Cleanup(r.Close)
	ws.OnChange(func() {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	})
	r.gate = surfaces.NewGate(surfaces.Options{Filter: ws.Secrets, Judge: func(intent surfaces.Intent) surfaces.Verdict {
		r.needs = intent.Needs
		return surfaces.Verdict{Outcome: surfaces.Allow}
	}})
	if _, err := r.gate.Mount(r.Surface()); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		r.write(name, text)
	}
	return r
}

func (r *rig) abs(name string) string { return filepath.Join(r.ws.Dir, name) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.abs(name)), 0o755))
	r.must(os.WriteFile(r.abs(name), []byte(text), 0o644))
}

func request(action string, params args) surfaces.Request {
	data, _ := json.Marshal(params)
	return surfaces.Request{Surface: "files", Action: action, Params: data}
}

// do returns what a model would read.
func (r *rig) do(action string, params args) string {
	result := r.gate.Do(r.t.Context(), request(action, params))
	if result.Error != nil {
		return "error: " + result.Error.Message
	}
	var text string
	r.must(json.Unmarshal(result.Data, &text))
	return text
}

func (r *rig) until(want string, got func() string) {
	r.t.Helper()
	for deadline := time.After(30 * time.Second); got() != want; {
		select {
		case <-r.changed:
		case <-deadline:
			r.t.Fatalf("got %q, want %q", got(), want)
		}
	}
}

// rows spells the tree on one line, with > before the selection and git's marks after a colon.
func (r *rig) rows() string {
	tree := r.Tree()
	var words []string
	for i, row := range tree.Rows {
		word := row.Path
		if i == tree.Cursor {
			word = ">" + word
		}
		if mark := tree.Git(row); mark != git.Clean {
			word += ":" + mark.Letter()
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestTheTreeLoadsOnlyOpenFoldersAndHonoursIgnoreFiles(t *testing.T) {
	r := newRig(t, args{".gitignore": "*.log\n", "a/b/c.txt": "", "a/x.log": "", "z.txt": ""})
	r.Refresh()
	if !r.Tree().Loading {
		t.Error("it listed before Start")
	}
	r.Start()
	r.until(">a .gitignore z.txt", r.rows)
	r.mu.Lock()
	if len(r.listings) != 1 {
		t.Errorf("%d folders were listed", len(r.listings))
	}
	r.mu.Unlock()
	r.Reveal("a/b/c.txt")
	r.until("a a/b >a/b/c.txt .gitignore z.txt", r.rows)
	r.ToggleIgnored()
	r.until("a a/b >a/b/c.txt a/x.log .gitignore z.txt", r.rows)
	r.CloseAll()
	r.until(">a .gitignore z.txt", r.rows)
}

func TestTheTreeFollowsTheDisk(t *testing.T) {
	r := newRig(t, args{"src/b.txt": "", "src/c.txt": ""})
	r.Reveal("src/b.txt")
	r.Start()
	r.until("src >src/b.txt src/c.txt", r.rows)
	r.write("src/a.txt", "")
	r.until("src src/a.txt >src/b.txt src/c.txt", r.rows)
	r.must(os.Remove(r.abs("src/b.txt")))
	r.until("src src/a.txt >src/c.txt", r.rows)
	r.write(".ignore", "a.txt\n")
	r.until("src src/c.txt >.ignore", r.rows)
	r.must(os.RemoveAll(r.abs("src")))
	r.until(">.ignore", r.rows)
}

func TestGitMarksFollowACommitMadeElsewhere(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := newRig(t, args{"src/a.txt": "one"})
	run := func(args ...string) {
		r.must(exec.Command("git", append([]string{"-C", r.ws.Dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).Run())
	}
	run("init")
	r.Start()
	r.until(">src:?", r.rows)
	r.write("top.txt", "")
	r.until(">src:? top.txt:?", r.rows)
	run("add", ".")
	run("commit", "-m", "files")
	r.until(">src top.txt", r.rows)
	r.write("src/a.txt", "changed in a closed folder")
	r.Refresh()
	r.until(">src:M top.txt", r.rows)
}

func TestAClosedFolderShowsWhatTheAgentDidInside(t *testing.T) {
	r := newRig(t, args{"a/b/c.txt": ""})
	r.Start()
	r.until(">a", r.rows)
	r.ws.Touch(r.ws.At(r.abs("a/b/c.txt")), workspace.Written)
	r.Refresh()
	r.until("true", func() string { return fmt.Sprint(r.Touched(r.Tree().Rows[0]) == workspace.Written) })
}

func TestOpenFoldersAreRestoredAndObserved(t *testing.T) {
	r := newRig(t, args{"a/b/c.txt": ""})
	if r.Save() != nil || r.observe() != nil {
		t.Error("an untouched tree has state")
	}
	r.Reveal("a/b/c.txt")
	data := r.Save()
	r = newRig(t, args{"a/b/c.txt": ""})
	if r.Load(json.RawMessage(`[`)) == nil {
		t.Error("a bad record loaded")
	}
	r.must(r.Load(data))
	r.Start()
	r.until("a a/b >a/b/c.txt", r.rows)
	if seen, _ := json.Marshal(r.observe()); string(seen) != `{"open":["a","a/b"],"selected":"a/b/c.txt"}` {
		t.Errorf("observed %s", seen)
	}
}

func TestListingGivesTheShapeOfAFolder(t *testing.T) {
	r := newRig(t, args{
		".gitignore": "out/\n*.log\n", "out/x/y.js": "", "src/api/a b.go": "", "src/main.go": "", "src/x.log": "", ".ssh/config": "",
	})
	for path, want := range (args{
		"":            "./: .ssh/ src/ .gitignore (ignored: out/)\nsrc/: api/ main.go\nsrc/api/: \"a b.go\"\n",
		"src":         "src/: api/ main.go\nsrc/api/: \"a b.go\"\n",
		"out":         "out/: x/\nout/x/: y.js\n",
		"src/none":    "error: src/none does not exist; list src to see what does",
		"src/main.go": "error: src/main.go is not a folder; use read_file for a file",
	}) {
		if got := r.do("list_files", args{"path": path}); got != want {
			t.Errorf("%q:\n%s\nwant:\n%s", path, got, want)
		}
	}
}

func TestListingIsBoundedAndBreadthFirst(t *testing.T) {
	r := newRig(t, args{"z/last.txt": ""})
	for i := range 600 {
		r.write(fmt.Sprintf("a/folder-with-a-long-name-%03d/file.txt", i), "")
	}
	got := r.do("list_files", args{})
	if len(got) > 10_000 || !strings.Contains(got, "z/: last.txt") || !strings.Contains(got, "of them folders)") || !strings.Contains(got, "Not opened") {
		t.Errorf("%d bytes:\n%s", len(got), got)
	}
}

func TestListingThroughALinkIsJudgedWhereItLeads(t *testing.T) {
	r, outside := newRig(t, nil), newRig(t, args{"sub/there.txt": ""})
	if err := os.Symlink(outside.ws.Dir, r.abs("link")); err != nil {
		t.Skip(err)
	}
	if got := r.do("list_files", args{}); got != "./: link/\n" {
		t.Errorf("the link was followed: %s", got)
	}
	got := r.do("list_files", args{"path": "link"})
	if !strings.Contains(got, "there.txt") || !slices.Equal(r.needs, []surfaces.Need{{Access: surfaces.AccessRead, Target: outside.ws.Dir}}) {
		t.Errorf("got %s with needs %v", got, r.needs)
	}
}

func TestTheAgentDoesNotMoveWhatTheUserIsUsing(t *testing.T) {
	r := newRig(t, args{"src/a.txt": "one two three"})
	showing := func() string {
		if results, shown := r.Results(); shown {
			return results.Pattern
		}
		return string(r.Save())
	}
	r.ws.Focus(workspace.Files)
	r.do("list_files", args{"path": "src"})
	r.do("search_files", args{"pattern": "one"})
	r.until("", showing)

	r.ws.Focus(workspace.Agent)
	r.do("list_files", args{"path": "src"})
	r.until(`{"open":["src"],"selected":"src"}`, showing)
	r.do("search_files", args{"pattern": "one"})
	r.until("one", showing)

	r.gate.DoAsUser(t.Context(), request("search_files", args{"pattern": "two"}))
	r.ws.Focus(workspace.Agent)
	r.do("search_files", args{"pattern": "three"})
	r.until("two", showing)
}
