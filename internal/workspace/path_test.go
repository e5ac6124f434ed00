package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFileIsSecretByEitherOfItsNames(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{"keys", "venv", "sub"} {
		if err := os.Mkdir(filepath.Join(dir, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		".env": "settings", "hop": "sub/.env.local", "sub/.env.local": "../local", ".ssh": "keys", "sub/.env": "../venv", "plain": "notes",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("links cannot be made here")
		}
	}
	w, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(secret bool, names ...string) {
		t.Helper()
		for _, name := range names {
			if p, err := w.Resolve(name); err != nil || p.Secret != secret || w.At(p.Abs) != p {
				t.Errorf("%s: got %+v, %v", name, p, err)
			}
		}
	}
	expect(true, "settings", ".env", "hop", "local", ".ssh/config")
	expect(false, "plain", "sub/.env", "sub/.env/bin/python", ".ssh/../notes")
	if err := os.Remove(filepath.Join(dir, ".env")); err != nil {
		t.Fatal(err)
	}
	expect(false, "settings")
}
