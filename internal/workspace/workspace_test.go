package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsJudgedWhereItsLinksLead(t *testing.T) {
	outer, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(outer, "project")
	if err := os.MkdirAll(filepath.Join(dir, "own"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"up": outer, "dangling": "../new.txt", "notes": ".env", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	w, err := Open(dir, filepath.Join(dir, "own"))
	if err != nil {
		t.Fatal(err)
	}
	for name, guarded := range map[string]bool{
		"a/b.txt": false, "up/project/a": false, "..data": false,
		"dangling": true, "up/x": true, "up/../project/a": true, "missing/../up/x": true, "notes": true, "own/db": true, "../project2": true,
	} {
		if p, err := w.Resolve(name); err != nil || w.Guarded(p) != guarded {
			t.Errorf("%s: got %+v, %v", name, p, err)
		}
	}
	if _, err := w.Resolve("loop"); err == nil {
		t.Error("a loop of links resolved")
	}
}

func TestTheAgentMovesNeitherTheFocusNorAPaneInUse(t *testing.T) {
	w, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, use := range []func(){func() { w.Focus(Viewer) }, func() { w.Focus(Files) }, func() { w.Focus(Agent); w.Scrolled(Viewer) }} {
		use()
		if before := w.Arrangement(); w.Reveal(Run) || w.Enlarge(Run) || w.Arrangement() != before {
			t.Errorf("%+v became %+v", before, w.Arrangement())
		}
	}
	if w.Focus(Agent); !w.Reveal(Run) || w.Arrangement() != (Arrangement{Front: Run, Focus: Agent}) {
		t.Errorf("got %+v", w.Arrangement())
	}
}
