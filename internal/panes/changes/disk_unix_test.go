//go:build unix

package changes

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/copane/copane/surfaces"
)

func (f *fixture) stat(name string) fs.FileInfo {
	f.t.Helper()
	info, err := os.Lstat(f.abs(name))
	f.check(err)
	return info
}

func TestAnEditKeepsTheMode(t *testing.T) {
	for _, mode := range []fs.FileMode{0o755, 0o600, 0o666, 0o755 | fs.ModeSetuid} {
		f := setUp(t, map[string]string{"a": "a\n"})
		f.check(os.Chmod(f.abs("a"), mode))
		f.edit("a", "a", "b")
		if got := f.stat("a").Mode(); got != mode {
			t.Errorf("%v became %v", mode, got)
		}
	}
}

func TestAnEditAndAnUndoneDeletionKeepTheOwner(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a\n"})
	if os.Chown(f.abs("a"), 1234, 5678) != nil {
		t.Skip("only root can give a file away")
	}
	f.edit("a", "a", "b")
	f.nextTurn()
	f.do("delete_file", params{"path": "a"})
	f.undoLastTurn()
	if got := *ownerOf(f.stat("a")); got != (owner{1234, 5678}) {
		t.Errorf("the owner is %v", got)
	}
}

func TestAnEditThroughASymlinkChangesAndIsJudgedOnItsTarget(t *testing.T) {
	f := setUp(t, map[string]string{"real.md": "a\n"})
	f.check(os.Symlink("real.md", f.abs("link.md")))
	f.edit("link.md", "a", "b")
	f.want("real.md", "b\n")
	if f.stat("link.md").Mode()&fs.ModeSymlink == 0 {
		t.Error("the link was replaced")
	}
	if want := []surfaces.Need{{Access: surfaces.AccessWrite, Target: f.abs("real.md")}}; !slices.Equal(f.card.Needs, want) {
		t.Errorf("judged on %v", f.card.Needs)
	}
}

func TestAnEditKeepsHardLinks(t *testing.T) {
	f := setUp(t, map[string]string{"a": "a long line\n"})
	f.check(os.Link(f.abs("a"), f.abs("twin")))
	before := f.tree()
	f.edit("a", "a long line", "b")
	f.want("twin", "b\n")
	f.undoLastTurn()
	f.wantTree(before)
}

func TestAWritableFileInALockedFolderIsEdited(t *testing.T) {
	f := setUp(t, map[string]string{"dir/a": "a\n"})
	f.check(os.Chmod(f.abs("dir"), 0o555))
	defer func() { f.check(os.Chmod(f.abs("dir"), 0o755)) }()
	f.edit("dir/a", "a", "b")
	f.want("dir/a", "b\n")
}

func TestAReaderNeverSeesAHalfWrittenFile(t *testing.T) {
	f := setUp(t, map[string]string{"a": "old\n"})
	reader, err := os.Open(f.abs("a"))
	f.check(err)
	defer reader.Close()
	f.edit("a", "old", "new")
	seen := make([]byte, 4)
	if _, err := reader.Read(seen); err != nil || string(seen) != "old\n" {
		t.Errorf("the file was written in place: %q, %v", seen, err)
	}
}

func TestAWriteThatFailsPartWayLeavesTheFileAsItWas(t *testing.T) {
	f := setUp(t, map[string]string{"a": "old\n", "linked": "old\n"})
	f.check(os.Link(f.abs("linked"), f.abs("twin")))
	before := f.tree()
	var limit unix.Rlimit
	f.check(unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	for _, name := range []string{"a", "linked", "new/file"} {
		f.check(unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: limit.Max}))
		result := f.try("write_file", params{"path": name, "content": numbered(100000)})
		f.check(unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
		if result.Error == nil {
			t.Fatalf("%s was written", name)
		}
		contains(t, result.Error.Message, "too large")
		f.wantTree(before)
	}
}

func TestAPathThatIsRelinkedWhileTheCardWaitsIsRefused(t *testing.T) {
	for action, p := range map[string]params{
		"edit_file":       edit("dir/a", "a", "b"),
		"write_file":      {"path": "dir/new", "content": "b"},
		"delete_file":     {"path": "dir/a"},
		"rename_file":     {"path": "dir/a", "to": "b"},
		"save_attachment": {"path": "dir/a", "file": "attachment-1"},
	} {
		f := setUp(t, map[string]string{"dir/a": "a\n", "other/a": "a\n"})
		var before map[string]string
		f.meanwhile(func() {
			f.check(os.RemoveAll(f.abs("dir")))
			f.check(os.Symlink("other", f.abs("dir")))
			before = f.tree()
		})
		contains(t, f.refused(action, p), "leads somewhere else")
		f.wantTree(before)
	}
}

func TestAnUndoDoesNotFollowALinkThatWasPutInItsWay(t *testing.T) {
	f := setUp(t, map[string]string{"dir/a": "a\n", "other/a": "b\n"})
	f.edit("dir/a", "a", "b")
	f.check(os.RemoveAll(f.abs("dir")))
	f.check(os.Symlink("other", f.abs("dir")))
	f.wantClash(f.UndoFile(f.file("dir/a")), "leads somewhere else")
}

func TestDeletingALinkLeavesItsTargetAndCanBeUndone(t *testing.T) {
	f := setUp(t, map[string]string{"dir/real": "a"})
	f.check(os.Symlink("dir", f.abs("link")))
	before := f.tree()
	f.do("delete_file", params{"path": "link/"})
	f.want("dir/real", "a")
	contains(t, f.file("link").Note, "link to dir")
	f.undoLastTurn()
	f.wantTree(before)
}

func TestAPipeIsNeverOpened(t *testing.T) {
	f := setUp(t, nil)
	f.check(unix.Mkfifo(filepath.Join(f.ws.Dir, "pipe"), 0o600))
	contains(t, f.refused("write_file", params{"path": "pipe", "content": "a"}), "pipe or socket")
	contains(t, f.refused("delete_file", params{"path": "pipe"}), "pipe or socket")
}
