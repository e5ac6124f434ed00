//go:build unix

package watch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFolderIsFollowedThoughAProcessStaysInTheDeletedOne(t *testing.T) {
	for _, above := range []bool{false, true} {
		dir := filepath.Join(t.TempDir(), "parent", "project")
		write(t, dir, "old")
		t.Chdir(dir)
		_, batches := start(t, dir)
		gone := dir
		if above {
			gone = filepath.Dir(dir)
		}
		if err := os.Remove(filepath.Join(dir, "old")); err != nil {
			t.Fatal(err)
		}
		until(t, batches, filepath.Join(dir, "old"))
		if err := os.RemoveAll(gone); err != nil {
			t.Fatal(err)
		}
		write(t, dir, "new")
		until(t, batches, dir)
		until(t, batches, write(t, dir, "later"))
	}
}
