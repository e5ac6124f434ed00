//go:build unix

package files

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestSearchNeverReturnsAGuardedFile(t *testing.T) {
	r := newRig(t, args{".env": "A=needle", "denied.txt": "needle", "open.txt": "needle", "id_rsa": "no match"})
	outside := newRig(t, args{"there.txt": "needle"})
	r.ws.Hide(func(abs string) bool { return abs == r.abs("denied.txt") })
	for link, target := range (args{"to-env": ".env", "to-file": outside.abs("there.txt"), "to-folder": outside.ws.Dir, "to-open": "open.txt"}) {
		r.must(os.Symlink(target, r.abs(link)))
	}
	if got := r.do("search_files", args{"pattern": "needle"}); !strings.HasPrefix(got, "open.txt:1:needle\nto-open:1:needle\n[2 hits in 2 files. Not searched: 5 files guarded") {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{".env", "denied.txt", "to-env", "to-file", "to-folder", outside.ws.Dir, ".."} {
		if got := r.do("search_files", args{"pattern": "needle", "path": path}); strings.Contains(got, "needle") || !strings.Contains(got, "not searched") {
			t.Errorf("%s: %q", path, got)
		}
	}
}

func TestSearchSkipsPipesAndHugeFiles(t *testing.T) {
	r := newRig(t, args{"a.txt": "needle", "huge.log": strings.Repeat("needle\n", 2000)})
	r.must(syscall.Mkfifo(r.abs("pipe"), 0o600))
	r.must(os.Truncate(r.abs("huge.log"), maxFileSize+1))
	want := "a.txt:1:needle\n[1 hit in 1 file. Not searched: 1 file over 32 MiB, 1 file unreadable or special.]"
	if got := r.do("search_files", args{"pattern": "needle"}); got != want {
		t.Errorf("got %q", got)
	}
	if got := r.do("search_files", args{"pattern": "needle", "path": "pipe"}); !strings.Contains(got, "special") {
		t.Errorf("got %q", got)
	}
}
