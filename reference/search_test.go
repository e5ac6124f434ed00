package reference

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/internal/sys/ignore"
)

func TestSearch(t *testing.T) {
	files := emptyFiles("src/ledger.txt", "src/old_ledger.go", "src/ledgers/x.go", "ledger/y.go", "lib/quartz_ledger.go",
		"my docs/a b.txt", "文档/产品.md", "notes/todo.md", "Émile.md", "../far/away.txt", "../home/h")
	files[".gitignore"] = "notes/"
	files["c.json"] = `{"server": {"port": 1, "tls.on": true}, "list": [7], "observer": 2}`
	f := newTree(t, files)
	for query, want := range map[string]string{
		"":              "ledger/, lib/, my docs/, src/, 文档/, c.json, Émile.md, .gitignore",
		"ledger":        "ledger/, src/ledger.txt, src/ledgers/, src/old_ledger.go, lib/quartz_ledger.go, ledger/y.go, src/ledgers/x.go",
		"quarledg":      "lib/quartz_ledger.go",
		"sr/ldgrt":      "src/ledger.txt",
		"./src/old":     "src/old_ledger.go",
		"src/":          "src/, src/ledgers/, src/ledger.txt, src/old_ledger.go, src/ledgers/x.go",
		"my docs/a b":   "my docs/a b.txt",
		"文档/":           "文档/, 文档/产品.md",
		"产品":            "文档/产品.md",
		"éMILE":         "Émile.md",
		"todo":          "",
		"notes/todo.md": "notes/todo.md",
		"notes/t":       "notes/todo.md",
		"../far/":       "../far/, ../far/away.txt",
		"~/":            "~/, ~/h",
		"scope/pkg":     "",
		"quar:10-20":    "lib/quartz_ledger.go:10-20",
		"quar#L10-L":    "lib/quartz_ledger.go:10",
		"quar:":         "lib/quartz_ledger.go",
		"quar#":         "lib/quartz_ledger.go",

		"c.json#":             "c.json#server, c.json#list, c.json#observer",
		"c.json#server":       "c.json#server, c.json#observer",
		"c.json#server.":      "c.json#server, c.json#server.port, c.json#server.tls.on",
		"c.json#server.tls.o": "c.json#server.tls.on",
		"c.json#list.0":       "c.json#list.0",
		"c.json#nothing.":     "",
		"gone.json#":          "",
	} {
		if got := texts(offered(t, f, query)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestCompletionContinuesThroughAFolderWithASpace(t *testing.T) {
	f := newTree(t, map[string]string{"my docs/a b.txt": "hello"})
	inside := offered(t, f, offered(t, f, "my")[0].Descend)
	if inside[0].Descend != "" || inside[0].Pointer != File("my docs/") {
		t.Errorf("the folder itself cannot be picked: %+v", inside[0])
	}
	if got := value(take(t, f, Parse(inside[1].Token())[0].Pointer)); got != "hello" {
		t.Errorf("got %q", got)
	}
}

func TestKeysDescendAndKeepSecrets(t *testing.T) {
	f := newTree(t, map[string]string{"conf/a.yaml": "db:\n  port: 5\n", "credentials.json": `{"key": 1}`})
	db := offered(t, f, "a.yaml#")[0]
	if port := offered(t, f, db.Descend)[1]; port.Detail != "5" || port.Descend != "" || value(take(t, f, port.Pointer)) != "5" {
		t.Errorf("got %+v", port)
	}
	if err := f.Search(t.Context(), "credentials.json#", func(rows []Candidate) { t.Errorf("offered %v", rows) }); err == nil {
		t.Error("no error")
	}
}

func TestMatchesAreByteOffsets(t *testing.T) {
	f := newTree(t, emptyFiles("文档/Ledger.txt"))
	for query, want := range map[string][]int{"ldgr": {7, 9, 10, 12}, "档/edg": {3, 6, 8, 9, 10}, "文x": {0, 15}} {
		if got := offered(t, f, query)[0].Matched; !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", query, got, want)
		}
	}
}

func TestRecencyDecidesAmongEquals(t *testing.T) {
	f := newTree(t, emptyFiles("a/log.go", "b/loop.go", "c/plot.go"))
	for _, name := range []string{"b/loop.go", "deleted.go", filepath.Join(f.root, "c/plot.go")} {
		f.MarkUsed(name)
	}
	for query, want := range map[string]string{"lo": "b/loop.go, a/log.go, c/plot.go", "": "c/plot.go, b/loop.go, a/, b/, c/"} {
		if got := texts(offered(t, f, query)); got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

func TestMatchesArriveWhileTheIndexBuilds(t *testing.T) {
	f := newTree(t, nil)
	f.index.now.updating = make(chan struct{}) // a build that never ends
	f.index.add(newFolder("a/", []ignore.Entry{{Name: "one.go"}}))
	ctx, cancel := context.WithCancel(t.Context())
	var answers []string
	err := f.Search(ctx, "go", func(rows []Candidate) {
		if answers = append(answers, texts(rows)); len(answers) == 1 {
			f.index.add(newFolder("b/", []ignore.Entry{{Name: "two.go"}}))
		} else {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(answers, []string{"a/one.go", "a/one.go, b/two.go"}) {
		t.Errorf("got %q, %v", answers, err)
	}
}

func TestIndexFollowsTheDiskAfterAPause(t *testing.T) {
	// In the bubble every file is far from new, so only changed times give a change away.
	synctest.Test(t, func(t *testing.T) {
		f := newTree(t, emptyFiles("a/1.py", "a/b/2.py", "c/.ignore", "c/d/3.py"))
		at := func(name string) string { return filepath.Join(f.root, name) }
		for _, step := range []struct {
			change func() error
			want   string
		}{
			{func() error { return nil }, "a/1.py, a/b/2.py, c/d/3.py"},
			{func() error { write(t, f, "a/b/new/deep/4.py", ""); return os.Remove(at("a/1.py")) }, "a/b/2.py, c/d/3.py, a/b/new/deep/4.py"},
			{func() error { return os.Rename(at("a/b"), at("e")) }, "e/2.py, c/d/3.py, e/new/deep/4.py"},
			{func() error { write(t, f, "c/.ignore", "3.py"); return nil }, "e/2.py, e/new/deep/4.py"},
			{func() error { write(t, f, ".ignore", "deep/"); return os.Remove(at("c/.ignore")) }, "e/2.py, c/d/3.py"},
			{func() error { return os.Remove(at(".ignore")) }, "e/2.py, c/d/3.py, e/new/deep/4.py"},
		} {
			if err := step.change(); err != nil {
				t.Fatal(err)
			}
			<-time.After(minFreshTime)
			if got := texts(offered(t, f, ".py")); got != step.want {
				t.Fatalf("got %s, want %s", got, step.want)
			}
			backdate(t, f.root)
			offered(t, f, "")
		}
	})
}

// backdate makes everything under root a day old, so that the next change shows.
func backdate(t testing.TB, root string) {
	old := time.Now().Add(-24 * time.Hour)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() && !ignore.IsRuleFile(entry.Name()) {
			return err
		}
		return os.Chtimes(name, old, old)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFullIndexKeepsTheNearestAndReadsTypedFolders(t *testing.T) {
	f := newTree(t, emptyFiles("1.go", "a/2.go", "a/b/3.go"))
	f.index.limit = 4
	if f.Caveat() != "" {
		t.Errorf("an index with room says %q", f.Caveat())
	}
	for query, want := range map[string]string{".go": "1.go, a/2.go", "a/b/3": "a/b/3.go"} {
		if got := texts(offered(t, f, query)); got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
	if !strings.Contains(f.Caveat(), "type its folder") {
		t.Errorf("a full index says %q", f.Caveat())
	}
}

func TestAccentsMatchHoweverTheyAreSpelled(t *testing.T) {
	const whole, apart = "\u00e9", "e\u0301"
	name := "r" + whole + "gion/caf" + apart + ".txt"
	f := newTree(t, emptyFiles(name))
	for _, e := range []string{whole, apart} {
		if rows := offered(t, f, "caf"+e); texts(rows) != name || len(rows[0].Matched) == 0 {
			t.Errorf("%+q offers %+v", e, rows)
		}
		spans := Parse(f.Expand("see @r" + e + "gion/caf" + e + ".txt:1."))
		if len(spans) != 1 {
			t.Fatalf("%+q gives %+v", e, spans)
		}
		if _, err := f.Resolve(t.Context(), File(spans[0].ID)); err != nil {
			t.Error(err)
		}
	}
}

func TestMissingRootSaysSo(t *testing.T) {
	f := NewFiles(filepath.Join(t.TempDir(), "gone"), FilesOptions{})
	defer f.Close()
	if err := f.Search(t.Context(), "a", func([]Candidate) {}); err == nil || !strings.Contains(err.Error(), "cannot list") {
		t.Errorf("got %v", err)
	}
}

func FuzzSearchMarksCharactersOfTheRow(f *testing.F) {
	files := newTree(f, map[string]string{"İß/É b.json": `{"K.é": [1]}`, "a/b.go": ""})
	for _, query := range []string{"é b.json#k", "a\x00", "\xc3", "a//b:1", "İ/", "#"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		// Some queries are rightly errors; what matters is the rows of the others.
		_ = files.Search(t.Context(), "./"+strings.ReplaceAll(query, "..", ""), func(rows []Candidate) {
			for _, row := range rows {
				if n := len(row.Matched); !slices.IsSorted(row.Matched) || n > 0 && row.Matched[n-1] >= len(row.Text) {
					t.Errorf("%q: %+v", query, row)
				}
			}
		})
	})
}
