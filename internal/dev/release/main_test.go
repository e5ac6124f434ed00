package main

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// packed packs the same two files under a umask and with a time of their own.
func packed(t *testing.T, name string, umask fs.FileMode, modified time.Time) (archive, sum string) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "tool_v1")
	if err := os.MkdirAll(filepath.Join(folder, "docs"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, mode := range map[string]fs.FileMode{"tool": 0o777, "docs/a b.md": 0o666} {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, []byte(name), mode&^umask); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, modified, modified); err != nil {
			t.Fatal(err)
		}
	}
	archive = filepath.Join(t.TempDir(), name)
	var sums strings.Builder
	if err := run([]string{folder, archive, "1700000000"}, &sums); err != nil {
		t.Fatal(err)
	}
	return archive, sums.String()
}

func TestTheSameFilesGiveTheSameArchive(t *testing.T) {
	for _, name := range []string{"a.tar.gz", "a.zip"} {
		archive, first := packed(t, name, 0o022, time.Now())
		_, second := packed(t, name, 0o077, time.Now().Add(-time.Hour))
		data, err := os.ReadFile(archive)
		if want := fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name); err != nil || first != want || second != want {
			t.Errorf("got %q and %q, want %q (%v)", first, second, want, err)
		}
	}
}

func TestAZipUnpacksIntoOneFolder(t *testing.T) {
	archive, _ := packed(t, "a.zip", 0o022, time.Now())
	reader, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	if data, err := fs.ReadFile(reader, "tool_v1/docs/a b.md"); string(data) != "docs/a b.md" || len(reader.File) != 2 {
		t.Errorf("got %q of %d files (%v)", data, len(reader.File), err)
	}
}
