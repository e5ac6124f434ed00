package changes

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

type params map[string]any

// A fixture is a pane behind a real gate, in a folder of its own.
type fixture struct {
	*Changes
	t       testing.TB
	gate    *surfaces.Gate
	turn    string
	notices []string
	records map[string]json.RawMessage
	card    surfaces.Card
	// answer decides the next card. Without one, it is approved.
	answer     func(surfaces.Card) surfaces.Decision
	attachment []byte
}

func setUp(t testing.TB, files map[string]string) *fixture {
	t.Helper()
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, records: map[string]json.RawMessage{}}
	f.open(ws)
	for name, text := range files {
		f.put(name, text)
	}
	return f
}

func (f *fixture) open(ws *workspace.Workspace) {
	f.Changes = New(ws, Options{
		Notice: func(text string) { f.notices = append(f.notices, text) },
		OnRecord: func(key string, value json.RawMessage) {
			if f.records[key] = value; value == nil {
				delete(f.records, key)
			}
		},
	})
	f.gate = surfaces.NewGate(surfaces.Options{
		Filter: ws.Secrets,
		Ask: func(_ context.Context, card surfaces.Card) surfaces.Decision {
			answer := f.answer
			if f.card, f.answer = card, nil; answer == nil {
				return surfaces.Decision{Approve: true}
			}
			return answer(card)
		},
		Attachment: func(context.Context, string) (surfaces.File, error) {
			return surfaces.File{Name: "shot.png", MediaType: "image/png", Data: f.attachment}, nil
		},
	})
	_, err := f.gate.Mount(f.Surface())
	f.check(err)
	f.nextTurn()
}

// restart goes on with what was saved, as after quitting.
func (f *fixture) restart() error {
	f.open(f.ws)
	return f.Restore(maps.Clone(f.records))
}

func (f *fixture) nextTurn() { f.turn = f.gate.BeginTurn(f.t.Context()) }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) abs(name string) string { return filepath.Join(f.ws.Dir, name) }

// put saves a file as the user's editor would.
func (f *fixture) put(name, text string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.abs(name)), 0o755))
	f.check(os.WriteFile(f.abs(name), []byte(text), 0o644))
}

func (f *fixture) get(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.abs(name))
	f.check(err)
	return string(data)
}

func (f *fixture) retype(name, old, text string) {
	f.t.Helper()
	contains(f.t, f.get(name), old)
	f.put(name, strings.Replace(f.get(name), old, text, 1))
}

// meanwhile does something while the next card waits, and then approves it.
func (f *fixture) meanwhile(do func()) {
	f.answer = func(surfaces.Card) surfaces.Decision { do(); return surfaces.Decision{Approve: true} }
}

func (f *fixture) request(action string, p params) surfaces.Request {
	data, err := json.Marshal(p)
	f.check(err)
	return surfaces.Request{Surface: "changes", Action: action, Params: data}
}

func (f *fixture) try(action string, p params) surfaces.Result {
	request := f.request(action, p)
	request.TurnID = f.turn
	return f.gate.Do(f.t.Context(), request)
}

func (f *fixture) do(action string, p params) (said string) {
	f.t.Helper()
	result := f.try(action, p)
	if result.Error != nil {
		f.t.Fatalf("%s %v: %v", action, p, result.Error)
	}
	f.check(json.Unmarshal(result.Data, &said))
	return said
}

func (f *fixture) asUser(action string, p params) *surfaces.Error {
	return f.gate.DoAsUser(f.t.Context(), f.request(action, p)).Error
}

// refused runs an action that must fail, and returns why it did.
func (f *fixture) refused(action string, p params) string {
	f.t.Helper()
	result := f.try(action, p)
	if result.Error == nil {
		f.t.Fatalf("%s %v went through: %s", action, p, result.Data)
	}
	return result.Error.Message
}

func edit(path, old, text string) params { return params{"path": path, "old": old, "new": text} }

func (f *fixture) edit(path, old, text string) string {
	f.t.Helper()
	return f.do("edit_file", edit(path, old, text))
}

func (f *fixture) file(name string) *File {
	f.t.Helper()
	for _, file := range f.Listing().Files {
		if file.Path.Name == name {
			return file
		}
	}
	f.t.Fatalf("%s is not listed", name)
	return nil
}

func (f *fixture) undoLastTurn() {
	f.t.Helper()
	f.check(f.UndoTurn(f.Listing().LastTurn).Apply())
}

// tree returns all that is in the folder: modes, contents and links.
func (f *fixture) tree() map[string]string {
	tree := map[string]string{}
	f.check(filepath.WalkDir(f.ws.Dir, func(abs string, _ fs.DirEntry, err error) error {
		if e, _ := readEntry(abs); e != nil {
			tree[f.ws.At(abs).Name] = fmt.Sprintf("%v %q", e.Mode, e.Data)
		}
		return err
	}))
	return tree
}

func (f *fixture) wantTree(want map[string]string) {
	f.t.Helper()
	if got := f.tree(); !maps.Equal(got, want) {
		f.t.Fatalf("the folder holds\n%v\nwant\n%v", got, want)
	}
}

func (f *fixture) want(name, want string) {
	f.t.Helper()
	if got := f.get(name); got != want {
		f.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

// numbered returns "line 1." to "line n.", each on a line.
func numbered(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %d.\n", i+1)
	}
	return b.String()
}
