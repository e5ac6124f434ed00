package changes

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
)

func TestARecordCostsWhatIsNew(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(5000)})
	f.edit("a", "line 1.", "one")
	first := f.records[recordKey(1)]
	f.edit("a", "line 4000.", "two")
	if second := f.records[recordKey(2)]; len(second) > 300 || !bytes.Equal(first, f.records[recordKey(1)]) {
		t.Errorf("the second edit was saved as %s", second)
	}
}

func TestADamagedRecordCostsOnlyWhatCameAfterItInThatFile(t *testing.T) {
	f := setUp(t, map[string]string{"a": numbered(30), "b": "b\n"})
	f.edit("a", "line 1.", "one")
	f.edit("a", "line 15.", "two")
	f.edit("a", "line 30.", "three")
	f.edit("b", "b", "B")
	f.records[recordKey(2)] = f.records[recordKey(2)][:40]
	contains(t, f.restart().Error(), "2 file changes", "damaged")
	f.edit("a", "line 8.", "four")
	contains(t, f.restart().Error(), "2 file changes")
	f.undoLastTurn()
	contains(t, f.get("a"), "one", "line 8.")
	f.undoLastTurn()
	contains(t, f.get("a"), "line 1.", "two", "three")
	f.want("b", "b\n")
}

func TestRestoreSkipsOtherPanesRecordsAndRefusesANewerFormat(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n"})
	f.edit("a", "a", "b")
	f.records["widget/w1"] = json.RawMessage(`{}`)
	f.check(f.restart())
	f.records[recordKey(1)] = bytes.Replace(f.records[recordKey(1)], []byte(`"version":1`), []byte(`"version":2`), 1)
	contains(t, f.restart().Error(), "newer copane")
}

func TestAMentionDeliversADiffOrAHunkButNoSecret(t *testing.T) {
	f := setUp(t, map[string]string{"src/ledger.go": numbered(30), ".env": "KEY=hunter2\n"})
	f.edit("src/ledger.go", "line 1.", "one")
	f.edit("src/ledger.go", "line 30.", "two")
	f.edit(".env", "KEY", "TOKEN")
	resolve := func(query string) reference.Content {
		var found []reference.Candidate
		f.check(f.Source().Search(t.Context(), query, func(c []reference.Candidate) { found = c }))
		content, err := f.Source().Resolve(t.Context(), found[0].Pointer)
		f.check(err)
		return content
	}
	contains(t, resolve("ldgr").Text, "+++ b/src/ledger.go", "+one", "+two")
	hunk := resolve("src/ledger.go#2").Text
	contains(t, hunk, "+two")
	lacks(t, hunk, "+one")
	if secret := resolve(".env"); secret.Text != "" || !secret.Masked {
		t.Errorf("got %+v", secret)
	}
	if _, err := f.Source().Resolve(t.Context(), reference.Pointer{ID: "src/ledger.go", Path: "H3"}); err == nil {
		t.Error("a hunk that is not there was resolved")
	}
}

func FuzzLoad(f *testing.F) {
	const first = `{"version":1,"seq":1,"kind":"edit","path":"a","found":[{"at":0,"add":["a\n","b\n"]}],"wrote":[{"at":1,"drop":1,"add":["c\n"]}]}`
	f.Add(first, `{"version":1,"seq":2,"follows":1,"kind":"undo","path":"a","undone":{"changes":[1],"runs":[2]}}`)
	f.Add(first, `{"version":1,"seq":2,"follows":1,"kind":"edit","path":"a","wrote":[{"at":9,"drop":-1}]}`)
	ws, err := workspace.Open(f.TempDir())
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		c := New(ws, Options{})
		_ = c.Restore(map[string]json.RawMessage{recordKey(1): []byte(a), recordKey(2): []byte(b)})
		for _, file := range c.Listing().Files {
			if len(file.Hunks) != len(file.Diff.Hunks) {
				t.Fatalf("the hunks of %+v are out of step", file)
			}
		}
	})
}
