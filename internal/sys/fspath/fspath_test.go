//go:build unix

package fspath

import "testing"

func TestOnlyALeadingTildeOfItsOwnIsTheHomeFolder(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	for path, want := range map[string]string{
		"~": "/home/me", "~/link/..": "/home/me/link/..", "~you/a": "/dir/~you/a", "./~": "/dir/~", "/a/~/b": "/a/~/b",
	} {
		if got := From("/dir", ExpandHome(path)); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
