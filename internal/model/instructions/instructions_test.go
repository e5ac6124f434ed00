package instructions

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
)

func build(t *testing.T, files, links map[string]string) (string, error) {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(root, name)); err != nil {
			t.Skip(err)
		}
	}
	ws, err := workspace.Open(filepath.Join(root, "repo", "sub"))
	if err != nil {
		t.Fatal(err)
	}
	text, faults := Build(ws, filepath.Join(root, "mine.md"), "index", false)
	return text, errors.Join(faults...)
}

func TestFilesLoadFromTheUsersOwnDownToTheFolder(t *testing.T) {
	text, err := build(t, map[string]string{
		"mine.md": "FIRST", "AGENTS.md": "OUTSIDE", "repo/.git/HEAD": "", "repo/CLAUDE.md": "SECOND", "repo/sub/AGENTS.md": "\xff\xfeT\x00H\x00I\x00R\x00D\x00",
	}, map[string]string{"repo/AGENTS.md": "CLAUDE.md"})
	first, second, third := strings.Index(text, "FIRST"), strings.Index(text, "SECOND"), strings.Index(text, "THIRD")
	if err != nil || first < 0 || second < first || third < second || strings.Contains(text, "OUTSIDE") {
		t.Errorf("%v:\n%s", err, text)
	}
}

func TestAProjectCannotLinkItsWayToAGuardedFile(t *testing.T) {
	for _, target := range []string{".env", "../../private.txt"} {
		text, err := build(t, map[string]string{"repo/sub/.env": "hunter2", "private.txt": "hunter2"}, map[string]string{"repo/sub/AGENTS.md": target})
		if err == nil || strings.Contains(text, "hunter2") {
			t.Errorf("%s: %v", target, err)
		}
	}
}

func TestALongFileIsCutAndBothAreTold(t *testing.T) {
	text, err := build(t, map[string]string{"repo/sub/AGENTS.md": strings.Repeat("x", maxChars) + "END"}, nil)
	if err == nil || strings.Contains(text, "END") || !strings.Contains(text, "[Cut here") {
		t.Errorf("got %v", err)
	}
}
