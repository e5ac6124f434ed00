//go:build unix

package clipboard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// desktop leaves only the given shell scripts on the PATH, and sets one variable.
func desktop(t *testing.T, variable string, tools map[string]string) {
	t.Helper()
	dir := t.TempDir()
	for name, script := range tools {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME", "SSH_TTY"} {
		t.Setenv(name, "")
	}
	if variable != "" {
		t.Setenv(variable, "fake")
	}
}

// offering lists types, and answers a request for one with its name.
func offering(types string) string {
	return `for last; do :; done; case $last in TARGETS|--list-types) printf '` + types + `';; *) printf %s "$last";; esac`
}

func mac(info, data string) map[string]string {
	return map[string]string{
		"osascript": `case $2 in *info) echo '` + info + `';; *) echo '` + data + `';; esac`,
		"pbpaste":   "printf text",
	}
}

func TestPaste(t *testing.T) {
	type tools = map[string]string
	for _, c := range []struct {
		name, system, variable string
		tools                  tools
		want, wantError        string
	}{
		{"image before text", "linux", "WAYLAND_DISPLAY", tools{"wl-paste": offering(`text/plain\nimage/png\n`)}, "image/png", ""},
		{"text", "linux", "DISPLAY", tools{"xclip": offering(`text/html\nUTF8_STRING\n`)}, "UTF8_STRING", ""},
		{"files", "linux", "DISPLAY", tools{"xclip": offering(`text/uri-list\n`)}, "text/uri-list", ""},
		{"second tool", "linux", "DISPLAY", tools{"xsel": "printf text"}, "text", ""},
		{"mac image", "darwin", "", mac("«class PNGf», 3", "«data PNGf504E47»"), "PNG", ""},
		{"mac file before its icon", "darwin", "", mac("«class furl», 9, «class PNGf», 3", "/a b.pdf"), "/a b.pdf", ""},
		{"mac text", "darwin", "", mac("string, 4", ""), "text", ""},
		{"WSL", "linux", "WSL_DISTRO_NAME", tools{"powershell.exe": "printf Y2Fmw6k="}, "café", ""},
		{"empty", "linux", "WAYLAND_DISPLAY", tools{"wl-paste": "echo Nothing is copied >&2; exit 1"}, "", "no image or text"},
		{"xsel and an image", "linux", "DISPLAY", tools{"xsel": ""}, "", "install xclip"},
		{"broken tool", "linux", "DISPLAY", tools{"xclip": "echo no display >&2; exit 1"}, "", "xclip: no display"},
		{"endless", "linux", "DISPLAY", tools{"xsel": "exec yes"}, "", "32 MiB"},
		{"no tool for X", "linux", "DISPLAY", nil, "", "install xclip"},
		{"no tool for Wayland", "linux", "WAYLAND_DISPLAY", nil, "", "install wl-clipboard"},
		{"over SSH", "darwin", "SSH_TTY", mac("string, 4", ""), "", "/attach"},
	} {
		t.Run(c.name, func(t *testing.T) {
			desktop(t, c.variable, c.tools)
			got, err := paste(t.Context(), c.system)
			if string(got) != c.want || (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
				t.Errorf("got %.40q, %v", got, err)
			}
		})
	}
}

func TestPasteFromAStuckToolCanBeStopped(t *testing.T) {
	desktop(t, "DISPLAY", map[string]string{"xclip": "exec sleep 600"})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := paste(ctx, "linux"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
