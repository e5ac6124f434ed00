package reference

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/sys/fspath"
)

var privateKey = "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("SECRETsecret\n", 5) + "-----END PRIVATE KEY-----\n"

// newTree returns the source of a new folder that holds files. The user's home
// is "../home".
func newTree(t testing.TB, files map[string]string) *Files {
	t.Helper()
	root := filepath.Join(fspath.Real(t.TempDir()), "root")
	if err := os.Mkdir(root, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME"} {
		t.Setenv(name, filepath.Join(root, "../home"))
	}
	f := NewFiles(root, FilesOptions{Private: func(abs string) bool { return strings.Contains(abs, "denied") }})
	t.Cleanup(f.Close)
	for name, content := range files {
		write(t, f, name, content)
	}
	return f
}

func emptyFiles(names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		files[name] = ""
	}
	return files
}

func write(t testing.TB, f *Files, name, content string) {
	t.Helper()
	name = filepath.Join(f.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func link(t *testing.T, f *Files, name, target string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(f.root, name)); err != nil {
		t.Skip(err)
	}
}

func take(t testing.TB, source Source, p Pointer) Reference {
	t.Helper()
	ref, err := Take(t.Context(), source, p)
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

func value(ref Reference) string {
	if ref.Value == nil {
		return "(none)"
	}
	return *ref.Value
}

// offered returns the last answer to a query.
func offered(t testing.TB, f *Files, query string) (rows []Candidate) {
	t.Helper()
	answered := false
	if err := f.Search(t.Context(), query, func(found []Candidate) { rows, answered = found, true }); err != nil || !answered {
		t.Fatalf("Search(%q): answered %v, %v", query, answered, err)
	}
	return rows
}

func texts(rows []Candidate) string {
	var all []string
	for _, row := range rows {
		all = append(all, row.Text)
	}
	return strings.Join(all, ", ")
}

func TestWithSharesTheIndexAndRecentPathsButNotTheOptions(t *testing.T) {
	f := newTree(t, map[string]string{"denied.txt": "a", "other.txt": "b", "plain.txt": "red"})
	other := f.With(FilesOptions{
		Private: func(abs string) bool { return strings.HasSuffix(abs, "other.txt") },
		Mask:    func(text string) string { return strings.ReplaceAll(text, "red", "[masked]") },
	})
	for source, want := range map[*Files]string{f: "(none) b red", other: "a (none) [masked]"} {
		var got []string
		for _, name := range []string{"denied.txt", "other.txt", "plain.txt"} {
			got = append(got, value(take(t, source, Pointer{Kind: f.Kind(), ID: name})))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	other.MarkUsed("other.txt")
	f.MarkUsed("plain.txt")
	for _, source := range []*Files{f, other} {
		got := texts(offered(t, source, ""))
		if !strings.HasPrefix(got, "plain.txt, other.txt") || source.index != f.index {
			t.Errorf("got %s, or a second index", got)
		}
	}
}
