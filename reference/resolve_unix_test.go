//go:build unix

package reference

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestPipeIsRefusedAtOnce(t *testing.T) {
	f := newTree(t, emptyFiles("a"))
	for _, name := range []string{"pipe.json", ".gitignore"} {
		if err := syscall.Mkfifo(filepath.Join(f.root, name), 0o600); err != nil {
			t.Skip(err)
		}
	}
	for _, p := range []Pointer{File("pipe.json"), Lines("pipe.json", 1, 2), fieldOf("pipe.json", "a")} {
		if _, err := f.Resolve(t.Context(), p); err == nil || !strings.Contains(err.Error(), "pipe or socket") {
			t.Errorf("%s: got %v", p.Key(), err)
		}
	}
	if err := f.Search(t.Context(), "pipe.json#", func([]Candidate) {}); err == nil {
		t.Error("a pipe offered keys")
	}
	if got := texts(offered(t, f, "a")); got != "a" {
		t.Errorf("got %q", got)
	}
}

func TestAnyLegalNameIsFoundAndDelivered(t *testing.T) {
	const name = "odd/zq a\nb [x](1)#%41:2\x1b.txt"
	f := newTree(t, map[string]string{name: "content"})
	token := offered(t, f, "zq")[0].Token()
	if got := value(take(t, f, Parse(token)[0].Pointer)); got != "content" {
		t.Errorf("got %q", got)
	}
}

func TestFileReallySoNamedWins(t *testing.T) {
	f := newTree(t, emptyFiles("a", "a:1-2", "a#L1", "a!", "~/b", "../home/b"))
	for _, name := range []string{"a:1-2", "a#L1", "a!", "~/b"} {
		if got := f.Expand("@" + name + "."); got != File(name).Token()+"." {
			t.Errorf("@%s expanded to %s", name, got)
		}
		if row := offered(t, f, name)[0]; row.Pointer != File(name) || strings.Contains(take(t, f, row.Pointer).Note, "outside") {
			t.Errorf("%s offered %v", name, row)
		}
	}
}
