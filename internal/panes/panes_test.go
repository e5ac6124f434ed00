package panes

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func optionsIn(t *testing.T, dir string) Options {
	ws, err := workspace.Open(dir)
	must(t, err)
	talk := session.New(session.Options{})
	return Options{
		Session:   func() *session.Session { return talk },
		Workspace: ws, Gate: surfaces.NewGate(surfaces.Options{}), Apps: &apps.Registry{},
		Workflows: &workflows.Workflows{}, Index: reference.NewFiles(dir, reference.FilesOptions{}),
	}
}

func newSet(t *testing.T, dir string) *Set {
	s, err := New(optionsIn(t, dir))
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestEveryActionRefusesAnUnknownParamFromAnyCaller(t *testing.T) {
	s := newSet(t, t.TempDir())
	gate := s.options.Gate
	s.OfferFetch(false) // as a sandbox does, which mounts the Viewer again
	for _, surface := range gate.Surfaces() {
		for _, action := range surface.Actions {
			request := surfaces.Request{Surface: surface.ID, Action: action.ID, Params: json.RawMessage(`{"colour":1}`)}
			byUser := gate.DoAsUser(t.Context(), request)
			request.Caller = "a peer"
			for _, result := range []surfaces.Result{byUser, gate.Do(t.Context(), request)} {
				if result.Error == nil || !strings.Contains(result.Error.Message, `unknown param "colour"`) {
					t.Errorf("%s: got %v", action.ID, result.Error)
				}
			}
		}
	}
}

func TestEveryListedPaneIsMountedInOrder(t *testing.T) {
	s := newSet(t, t.TempDir())
	var mounted, kinds []string
	for _, surface := range s.options.Gate.Surfaces() {
		mounted = append(mounted, surface.ID)
	}
	for _, source := range s.Sources() {
		kinds = append(kinds, source.Kind())
	}
	for _, c := range [][2]string{
		{fmt.Sprint(mounted), fmt.Sprint(s.Names())},
		{fmt.Sprint(s.Tabs()), "[viewer changes run canvas apps workflows]"},
		{fmt.Sprint(kinds), "[change output widget page app workflow message]"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

// notes is a pane with every optional method. It logs their calls.
type notes struct {
	log  []string
	text string
}

func (*notes) Surface() surfaces.Surface { return surfaces.Surface{ID: "notes"} }
func (n *notes) Start()                  { n.log = append(n.log, "start") }
func (n *notes) Close()                  { n.log = append(n.log, "close") }
func (n *notes) Save() json.RawMessage   { return json.RawMessage(n.text) }
func (*notes) Source() reference.Source  { return notesSource{} }

func (n *notes) Load(data json.RawMessage) error {
	n.log = append(n.log, "load "+string(data))
	return nil
}

func (n *notes) Restore(records map[string]json.RawMessage) error {
	n.log = append(n.log, "restore "+string(records["note/1"]))
	return nil
}

type notesSource struct{ reference.Source }

func (notesSource) Kind() string { return "note" }

func TestAPaneTakesPartByItsMethods(t *testing.T) {
	dir := t.TempDir()
	first := newSet(t, dir)
	add(first, 1, &notes{text: `"milk"`})
	first.options.Workspace.Front("notes")

	s := newSet(t, dir)
	pane := add(s, 1, &notes{})
	must(t, s.Load(first.Save(), map[string]json.RawMessage{"note/1": []byte("7")}, nil))
	s.Start()
	if Get[*notes](s) != pane || s.Sources()[1].Kind() != "note" || s.options.Workspace.Arrangement().Front != "notes" {
		t.Errorf("it is not found, not second in the menu, or not in front of %v", s.Tabs())
	}
	s.Close()
	if got := strings.Join(pane.log, ", "); got != `restore 7, load "milk", start, close` {
		t.Error(got)
	}
}

func TestAPaneThatCannotLoadDoesNotHoldUpTheOthers(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.txt"), []byte("a\n"), 0o600))
	first := newSet(t, dir)
	must(t, first.open("a.txt", 1))
	must(t, newSet(t, dir).Load(nil, nil, nil))

	state, s := first.Save(), newSet(t, dir)
	state["files"], state[frontKey] = []byte("["), []byte(`"workflows"`) // whose runs are not the conversation's
	err := s.Load(state, map[string]json.RawMessage{"widget/w1": []byte("{")}, nil)
	if text := fmt.Sprint(err); !strings.Contains(text, "file tree") || !strings.Contains(text, "widget w1") {
		t.Errorf("got %v", err)
	}
	doc, front := s.Viewer.State().Doc, s.options.Workspace.Arrangement().Front
	if doc == nil || doc.Name != "a.txt" || front != workspace.Viewer {
		t.Errorf("%s is in front, and the viewer has %+v", front, doc)
	}
}

func TestFetchIsWithheldFromTheModelAndGivenBack(t *testing.T) {
	s := newSet(t, t.TempDir())
	for _, offered := range []bool{true, false, false, true, false} {
		s.OfferFetch(offered)
		isFetch := func(tool surfaces.Tool) bool { return tool.Name == "fetch_url" }
		if slices.ContainsFunc(s.options.Gate.Tools(), isFetch) != offered {
			t.Errorf("OfferFetch(%v) did not hold", offered)
		}
	}
}
