package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/internal/model/provider"
)

func want(t *testing.T, findings []Finding, check string, status Status, words string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Check == check && f.Status == status && strings.Contains(f.Detail+"\n"+f.Fix, words)
	}) {
		t.Errorf("want %s %s with %q in %+v", check, status, words, findings)
	}
}

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, []byte(content), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, locale variables or shell scripts")
	}
}

func TestTerminal(t *testing.T) {
	needUnix(t)
	bin := t.TempDir()
	write(t, filepath.Join(bin, "tmux"), "#!/bin/sh\ncase $3 in extended-keys) echo always;; focus-events) echo off;; *) exit 1;; esac\n", 0o755)
	for name, value := range map[string]string{"PATH": bin, "TMUX": "x", "TERM": "dumb", "COLORTERM": "", "NO_COLOR": "", "CLICOLOR_FORCE": "", "LC_ALL": "C", "LC_CTYPE": "", "LANG": "de_DE.utf8"} {
		t.Setenv(name, value)
	}
	got := Terminal(t.Context())
	want(t, got, "TERM", Warning, "export TERM=")
	want(t, got, "colours", Warning, "none")
	want(t, got, "locale", Warning, "export LC_ALL=")
	want(t, got, "extended-keys", OK, "always")
	want(t, got, "focus-events", Warning, "set -s focus-events on")
	want(t, got, "set-clipboard", Warning, "could not be asked")

	for name, value := range map[string]string{"TMUX": "", "TERM": "xterm-256color", "LC_ALL": ""} {
		t.Setenv(name, value)
	}
	got = Terminal(t.Context())
	want(t, got, "colours", OK, "256")
	want(t, got, "locale", OK, "de_DE")
}

func TestMissingProgramsAreOnlyWarnings(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("VISUAL", "absent-editor")
	t.Setenv("WAYLAND_DISPLAY", "w")
	got := Programs(t.Context())
	want(t, got, "git", Warning, "install git")
	want(t, got, "editor", Warning, "absent-editor")
	want(t, got, "clipboard", Warning, "OSC 52")
	want(t, got, "pdftotext", Warning, "poppler")
}

func TestStore(t *testing.T) {
	needUnix(t)
	path := filepath.Join(t.TempDir(), "my copane.db")
	want(t, Store(path), "database", OK, "none yet")
	write(t, path, strings.Repeat("junk", 500), 0o644)
	write(t, path+".damaged-20260101-101010", "x", 0o600)
	got := Store(path)
	want(t, got, "database", Broken, "set it aside")
	want(t, got, "access", Warning, "chmod 600 '"+path+"'")
	want(t, got, "set aside", Warning, ".recover")
	want(t, Store(filepath.Join(path, "below", "copane.db")), "access", Broken, "XDG_DATA_HOME")
	for free, status := range map[uint64]Status{0: Broken, 50 << 20: Warning, 1 << 30: OK} {
		want(t, []Finding{diskSpace(free, "/")}, "free space", status, "B")
	}
}

func TestModel(t *testing.T) {
	model := testkit.NewModel(t)
	model.RequireKey("right-key")
	with := func(name, key string) []Finding {
		return Model(t.Context(), provider.Endpoint{BaseURL: model.URL, Model: name, KeySource: "MY_KEY", Key: func(context.Context) (string, error) { return key, nil }})
	}
	want(t, Model(t.Context(), provider.Endpoint{}), "server", Warning, "nothing was contacted")
	want(t, with("", "right-key"), "server", Warning, testkit.ModelName)
	want(t, with(testkit.ModelName, "wrong-key"), "server", Broken, "MY_KEY")
	model.Reply(testkit.Text("OK"))
	want(t, with(testkit.ModelName, "right-key"), "key", OK, "MY_KEY")
}

func TestReportIsSafeAndHoldsNoCredentials(t *testing.T) {
	text := Report{{"Part", []Finding{Settings("", errors.New("did you mean \"http://me:hunter2@host/v1?key=hunter2\"?\n\x1b[2J"))}}}.String()
	if strings.Contains(text, "hunter2") || strings.Contains(text, "\x1b") || !strings.Contains(text, `@host/v1?[hidden]"?`) || !strings.HasSuffix(text, "1 broken, 0 warnings.\n") {
		t.Errorf("got %s", text)
	}
}
