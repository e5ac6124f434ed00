package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
)

func TestEveryWayToNameAGuardedFileIsFound(t *testing.T) {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HERE", ws.Dir)
	for _, name := range []string{".env", "sub/.env", "my keys (old)/.env", "bob's/.env"} {
		path := filepath.Join(ws.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("A=made-up\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, commands := range map[string][]string{
		".env": {
			"cat .env", "cat .e*", `cat ".e?v"`, "cat $HERE/.env", `cat "${HERE}/.e"*`, "F=.env; cat $F", "x=(.env)",
			"docker run --env-file=.env app", "app --file=$HERE/.env", `for f in .env; do cat "$f"; done`, "[[ -f .env ]]",
			"echo $(<.env)", "echo `cat .env`", "xargs cat <<< .env", "cat $F # .env", "case .env in *) ;; esac",
			"python3 <<EOF\nprint(open('.env').read())\nEOF", "sh <<'EOF'\ncat $HERE/.e*\nEOF", "cat .env; fi (",
			"cat .env\n" + strings.Repeat("echo a long script\n", 10_000), "f() { cat .env; }; f", "command -v .env",
			`sh -c "cat .env"`, `cat .e\nv`, "cat .{env,x}", "git show HEAD:.env",
		},
		"bob's/.env": {`for f in "bob's/.env"; do cat "$f"; done`},
		"sub/.env":   {"cat sub/.e*", "cat */.env", "cd sub && cat .e''nv"},
		"my keys (old)/.env": {
			`cat "$HERE/my keys (old)/.env"`, "python3 <<EOF\n# don't\nopen(\"my keys (old)/.env\")\nEOF",
		},
	} {
		for _, command := range commands {
			if found := guardedFiles(ws, command); !slices.Contains(found, filepath.Join(ws.Dir, name)) {
				t.Errorf("%.60q: found %q, want %s", command, found, name)
			}
		}
	}
	for _, command := range []string{"ls", "cat *", `git commit -m "ignore .env"`, "/bin/sh -c true", "make 2>/dev/null"} {
		if found := guardedFiles(ws, command); found != nil {
			t.Errorf("%q: found %q", command, found)
		}
	}
}
