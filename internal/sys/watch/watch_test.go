package watch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func start(t *testing.T, dirs ...string) (*Watcher, <-chan []string) {
	t.Helper()
	batches := make(chan []string, 1000)
	w := New(func(paths []string) { batches <- paths })
	t.Cleanup(w.Close)
	w.Set(dirs)
	return w, batches
}

// until returns all that is reported up to the batch that holds one of paths.
func until(t *testing.T, batches <-chan []string, paths ...string) (seen []string) {
	t.Helper()
	for !slices.ContainsFunc(seen, func(path string) bool { return slices.Contains(paths, path) }) {
		select {
		case batch := <-batches:
			seen = append(seen, batch...)
		case <-time.After(20 * time.Second):
			t.Fatalf("%q was not reported, only %q", paths, seen)
		}
	}
	return seen
}

func write(t *testing.T, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestManyWritesArriveAsFewBatches(t *testing.T) {
	dir := t.TempDir()
	_, batches := start(t, dir)
	const writes = 300
	for range writes {
		write(t, dir, "log")
	}
	if seen := until(t, batches, write(t, dir, "last")); len(seen) > writes/2 {
		t.Errorf("%d writes were reported %d times", writes, len(seen))
	}
}

func TestSetReplacesTheFolders(t *testing.T) {
	before, after := t.TempDir(), t.TempDir()
	w, batches := start(t, before)
	w.Set([]string{after})
	dropped := write(t, before, "a")
	if seen := until(t, batches, write(t, after, "b")); slices.Contains(seen, dropped) {
		t.Errorf("a folder that was dropped is still reported: %q", seen)
	}
}

func TestAFolderIsFollowedThroughDeletionAndRecreation(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "build", "out")
	_, batches := start(t, dir)
	for _, name := range []string{"first", "second"} {
		write(t, root, "unrelated")
		if seen := until(t, batches, dir, write(t, dir, "new")); slices.Contains(seen, filepath.Join(root, "unrelated")) {
			t.Errorf("a change outside the folder is reported: %q", seen)
		}
		until(t, batches, write(t, dir, name))
		if err := os.RemoveAll(filepath.Dir(dir)); err != nil {
			t.Fatal(err)
		}
		until(t, batches, dir)
	}
}

func TestNothingIsHeldWithoutFoldersOrAfterClose(t *testing.T) {
	w, _ := start(t)
	w.Close()
	w.Set([]string{t.TempDir()})
	if w.notify != nil {
		t.Error("a system watcher was created")
	}
}
