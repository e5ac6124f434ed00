package reference

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func expandTree(t testing.TB) *Files {
	files := emptyFiles("main.go", "a b.txt", "c.json", "src/x.go", "app/[id].go", "f(1).go", "文档/产品.md", "notes/todo.md", "example.com", "../out", "../home/h")
	files[".gitignore"] = "notes/"
	return newTree(t, files)
}

func TestTypedPathsBecomeTokens(t *testing.T) {
	f := expandTree(t)
	for typed, want := range map[string]Pointer{
		"main.go": File("main.go"), "./src/../main.go": File("main.go"), "src": File("src/"), "src/": File("src/"), "./": File("./"),
		"main.go:10-20": Lines("main.go", 10, 20), "main.go#L10-L20": Lines("main.go", 10, 20),
		"main.go:10": Lines("main.go", 10, 10), "main.go#L10": Lines("main.go", 10, 10), "main.go:10:5": Lines("main.go", 10, 10),
		"c.json#server.port": fieldOf("c.json", "server.port"), "c.json#rows[0]": fieldOf("c.json", "rows[0]"),
		`"a b.txt"`: File("a b.txt"), `'a b.txt'`: File("a b.txt"), `a\ b.txt`: File("a b.txt"),
		`"a b.txt":3-4`: Lines("a b.txt", 3, 4), `"a b.txt:3"`: Lines("a b.txt", 3, 3),
		"app/[id].go": File("app/[id].go"), "f(1).go": File("f(1).go"), "文档/产品.md": File("文档/产品.md"),
		"notes/todo.md": File("notes/todo.md"), "../out": File("../out"), "~/h": File("~/h"),
		`"` + filepath.Join(f.root, "main.go") + `"`: File("main.go"),
	} {
		for _, sentence := range []string{"%s", "see %s now", "%s.", "(%s), ok?", "[%s]", "%s's bug", "%s: why...", "a\n%s\r\n", "看%s，好", "%[1]s,%[1]s"} {
			if got := f.Expand(fmt.Sprintf(sentence, "@"+typed)); got != fmt.Sprintf(sentence, want.Token()) {
				t.Errorf("%q with %s: got %q", sentence, typed, got)
			}
		}
	}
}

func TestOtherTextStaysAsTyped(t *testing.T) {
	f := expandTree(t)
	for _, text := range []string{
		"write to bob@example.com" + strings.Repeat("x", 300), "bob@example.com", "npm i @scope/pkg", "@main", "@main.go.bak",
		"@src/missing.go", "@src/.missing", "@src:3", "@main.go/", "@", "@.", "meet @ 5", "@/", "@~", "@..", "`@main.go`", `\@main.go`, `@"main.go`,
		"https://x.org/@main.go", File("main.go").Token(), "@[see @main.go](mention:doc/1)",
	} {
		if got := f.Expand(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestHugePasteTakesFewLookups(t *testing.T) {
	f := expandTree(t)
	for format, most := range map[string]int{"@user%d ": freeLookups + 1, "@src/%d ": maxLookups} {
		var paste strings.Builder
		for i := range 3 * maxLookups {
			fmt.Fprintf(&paste, format, i)
		}
		e := expander{files: f, known: map[string]string{}}
		e.expand(paste.String() + "@main.go")
		if found := len(Parse(e.out.String())) == 1; len(e.known) > most || !found && most < maxLookups {
			t.Errorf("%q: %d lookups, found the file: %v", format, len(e.known), found)
		}
	}
}

func FuzzExpandChangesOnlyWhatExists(f *testing.F) {
	files := expandTree(f)
	f.Add(`@main.go:1-2, @"a b.txt" @c.json#a[0]. @\ @'`)
	f.Fuzz(func(t *testing.T, text string) {
		got := files.Expand(text)
		if len(Parse(text)) > 0 {
			return
		}
		spans := Parse(got)
		if len(spans) == 0 && got != text {
			t.Errorf("%q became %q", text, got)
		}
		for _, span := range spans {
			if _, ok := files.existing(span.ID); !ok {
				t.Errorf("%q does not exist", span.ID)
			}
		}
	})
}
