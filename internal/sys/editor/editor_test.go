//go:build unix

package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCommand(t *testing.T) {
	vim := filepath.Join(t.TempDir(), "my tools", "vim")
	if err := os.Mkdir(filepath.Dir(vim), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(vim, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	const file = "/w/a b;$(x).go"
	t.Setenv("VISUAL", "")
	for setting, want := range map[string][]string{
		vim:                {vim, "+7", file},
		`"` + vim + `" -f`: {vim, "-f", "+7", file},
		"sh -e":            {"sh", "-e", file},
	} {
		t.Setenv("EDITOR", setting)
		if cmd, err := Command(file, 7); err != nil || !slices.Equal(cmd.Args, want) {
			t.Errorf("%s: got %v, %v", setting, cmd, err)
		}
	}
	t.Setenv("EDITOR", "no-such-editor")
	if _, err := Command(file, 0); err == nil || !strings.Contains(err.Error(), "set EDITOR") {
		t.Errorf("got %v", err)
	}
}
