package fspath

import (
	"path/filepath"
	"testing"
)

func TestWithinGoesByWholeNames(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "work")
	for path, want := range map[string]bool{".": true, "a/b": true, "..a": true, "..": false, "../work2": false, "a/../../b": false} {
		if rel, ok := Within(dir, filepath.Join(dir, path)); ok != want || rel != filepath.Clean(path) {
			t.Errorf("%s gives %q, %v", path, rel, ok)
		}
	}
}
