package ignore

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// tree makes files under a new root, and makes its folder "home" the user's home.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, filepath.Join(root, "home"))
	}
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", "")
	for name, content := range files {
		write(t, filepath.Join(root, name), content)
	}
	return root
}

func write(t *testing.T, name, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// walked returns the files that Walk finds, but for the ignore files.
func walked(t *testing.T, root, rel string) string {
	t.Helper()
	var mu sync.Mutex
	var files []string
	err := Walk(t.Context(), root, rel, func(dir string, entries []Entry) {
		mu.Lock()
		defer mu.Unlock()
		for _, e := range entries {
			if !e.Dir && !IsRuleFile(e.Name) {
				files = append(files, path.Join(dir, e.Name))
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(files)
	return strings.Join(files, " ")
}

func TestWalkHonoursEverySourceOfRules(t *testing.T) {
	for _, c := range []struct {
		name, root, rel string
		rules           map[string]string
		want            string
	}{
		{"none", "r", "", nil, "a.log b/c.log b/d/e.txt"},
		{"BOM and CRLF", "r", ".", map[string]string{"r/.gitignore": "\ufeff*.log\r\nd/\r\n"}, ""},
		{"UTF-16", "r", "", map[string]string{"r/.gitignore": "\xff\xfeb\x00\r\x00\n\x00"}, "a.log"},
		{".ignore wins", "r", "", map[string]string{"r/.gitignore": "*.log", "r/.ignore": "!a.log"}, "a.log b/d/e.txt"},
		{"deeper wins", "r", "", map[string]string{"r/.gitignore": "d/\n*.log", "r/b/.gitignore": "!d/"}, "b/d/e.txt"},
		{"folders only", "r", "", map[string]string{"r/.gitignore": "a.log/\nd/  "}, "a.log b/c.log"},
		{"exclude", "r", "", map[string]string{"r/.git/info/exclude": "/b"}, "a.log"},
		{"work tree", "r", "", map[string]string{"r/.git": "gitdir: ../g/w\n", "g/w/commondir": "..\n", "g/info/exclude": "/b"}, "a.log"},
		{"global", "r", "", map[string]string{"home/.config/git/ignore": "*.log"}, "b/d/e.txt"},
		{"included", "r", "", map[string]string{
			"home/.gitconfig": "[include]\npath = ~/dot/a", "home/dot/a": "[include]\npath = b",
			"home/dot/b": "[core]\nexcludesfile = ~/rules\n[include]\npath = b", "home/rules": "*.log",
		}, "b/d/e.txt"},
		{"excludesFile", "r", "", map[string]string{"home/.gitconfig": "[Core]\n\texcludesFile = \"~/my rules\" ; x", "home/my rules": "*.log"}, "b/d/e.txt"},
		{"above the root", "r/b", "", map[string]string{"r/.git/HEAD": "", "r/.gitignore": "/b/d"}, "c.log"},
		{"above the repository", "r", "", map[string]string{"r/.git/HEAD": "", ".gitignore": "*.log"}, "a.log b/c.log b/d/e.txt"},
		{"nested repository", "r", "", map[string]string{"r/.gitignore": "*.log", "r/b/.git/HEAD": ""}, "b/c.log b/d/e.txt"},
		{"ignored root", "r/b", "", map[string]string{"r/.git/HEAD": "", "r/.gitignore": "*"}, "c.log d/e.txt"},
		{"start below", "r", "b/", map[string]string{"r/.gitignore": "*.log"}, "b/d/e.txt"},
		{"ignored start", "r", "b/d", map[string]string{"r/.gitignore": "b"}, "b/d/e.txt"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := tree(t, c.rules)
			for _, name := range []string{"r/a.log", "r/b/c.log", "r/b/d/e.txt"} {
				write(t, filepath.Join(root, name), "")
			}
			if got := walked(t, filepath.Join(root, c.root), c.rel); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestListSortsAndFlags(t *testing.T) {
	root := tree(t, map[string]string{".git/HEAD": "", ".gitignore": "out", "out/x": "", "Zed": "", "apple": "", "src/y": ""})
	for rel, want := range map[string][]Entry{
		"":    {{Name: "out", Dir: true, Ignored: true}, {Name: "src", Dir: true}, {Name: ".gitignore"}, {Name: "apple"}, {Name: "Zed"}},
		"out": {{Name: "x", Ignored: true}},
	} {
		if got, err := List(root, rel); err != nil || !slices.Equal(got, want) {
			t.Errorf("List(%q) = %v, %v", rel, got, err)
		}
	}
	if _, err := List(root, "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestLinkToFolderIsListedButNotFollowed(t *testing.T) {
	root := tree(t, map[string]string{"a/f": ""})
	if err := os.Symlink("..", filepath.Join(root, "a/loop")); err != nil {
		t.Skip(err)
	}
	if got, _ := List(root, "a"); got[0] != (Entry{Name: "loop", Dir: true, Link: true}) {
		t.Errorf("listed %v", got)
	}
	if got := walked(t, root, ""); got != "a/f" {
		t.Errorf("walked %q", got)
	}
}

func TestWalkStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Walk(ctx, tree(t, map[string]string{"a/f": ""}), "", func(dir string, _ []Entry) {
		if cancel(); dir != "." {
			t.Errorf("visited %q", dir)
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWalkAgreesWithGit(t *testing.T) {
	root := tree(t, nil)
	git := func(args ...string) ([]byte, error) {
		return exec.Command("git", append([]string{"-C", root}, args...)...).Output()
	}
	if _, err := git("init"); err != nil {
		t.Skip("no git: ", err)
	}
	for _, dir := range []string{"", "a", "b", "a/a", "a/b", "b/a", "a/b/a"} {
		write(t, filepath.Join(root, dir, "x.o"), "")
		write(t, filepath.Join(root, dir, "y"), "")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(resolvePath ...string) string { return resolvePath[random.IntN(len(resolvePath))] }
	for range 100 {
		var all []string
		for _, dir := range []string{"", "a", "a/b"} {
			var rules string
			for range random.IntN(4) {
				rules += pick("", "!") + pick("", "", "/", "**/", "a/", "*/") + pick("a", "b", "y", "*.o", "*", "**") + pick("", "", "/") + "\n"
			}
			write(t, filepath.Join(root, dir, ".gitignore"), rules)
			all = append(all, rules)
		}
		out, err := git("ls-files", "--others", "--exclude-standard", "--exclude=.gitignore")
		if got, want := walked(t, root, ""), strings.Join(strings.Fields(string(out)), " "); err != nil || got != want {
			t.Fatalf("rules %q:\n got %s\nwant %s (%v)", all, got, want, err)
		}
	}
}

func FuzzExcludesSetting(f *testing.F) {
	f.Add("[core] excludesfile=\"a\n[x", "~/rules")
	f.Fuzz(func(t *testing.T, before, file string) {
		if file == "" || file != strings.TrimSpace(file) || strings.HasSuffix(before, `\`) ||
			strings.ContainsAny(file, "\"\\\n") {
			return
		}
		if got := excludesSetting(before+"\n[core]\nexcludesfile = \""+file+"\"\n", strings.ToUpper); got != file {
			t.Errorf("got %q, want %q", got, file)
		}
	})
}

func TestNamesSortWhateverTheirCase(t *testing.T) {
	entries := []Entry{{Name: "b"}, {Name: "a"}, {Name: "Z", Dir: true}, {Name: "B"}, {Name: "y", Dir: true}}
	sortEntries(entries)
	if want := []Entry{{Name: "y", Dir: true}, {Name: "Z", Dir: true}, {Name: "a"}, {Name: "B"}, {Name: "b"}}; !slices.Equal(entries, want) {
		t.Errorf("got %v", entries)
	}
}
