package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/textfile"
)

func TestSearchReturnsLinesInOrder(t *testing.T) {
	r := newRig(t, args{
		".gitignore": "out/\n", "out/x.go": "needle", "logo.png": "needle\x00",
		"b.go": "hay\n\tneedle needle\n", "a/c_test.go": "Needle\nneedle", "my notes.md": "needle",
	})
	for _, c := range []struct{ pattern, path, glob, want string }{
		{"needle", "", "", "a/c_test.go:2:needle\nb.go:2:\tneedle needle\n\"my notes.md\":1:needle\n[3 hits in 3 files.]"},
		{"(?i)^needle$", "a", "", "a/c_test.go:1:Needle\na/c_test.go:2:needle\n[2 hits in 1 file.]"},
		{"needle", "", "*.md", "\"my notes.md\":1:needle\n[1 hit in 1 file.]"},
		{"hay", "b.go", "", "b.go:1:hay\n[1 hit in 1 file.]"},
		{"needle", "out", "", "out/x.go:1:needle\n[1 hit in 1 file.]"},
		{"absent", "", "", "[No hits in 4 files.]"},
		{"needle", "", "*.rs", "[No text file was searched; check the path and glob.]"},
	} {
		if got := r.do("search_files", args{"pattern": c.pattern, "path": c.path, "glob": c.glob}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestFilesAsPeopleSaveThemMatchLikeCleanOnes(t *testing.T) {
	r := newRig(t, nil)
	for _, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.UTF16BE, textfile.Windows1252} {
		data, err := encoding.Encode("café\r\n" + strings.Repeat("x\r\n", 5000) + "café\r\n")
		r.must(err)
		r.write("a.txt", string(data))
		want := "a.txt:1:café\na.txt:5002:café\n[2 hits in 1 file."
		if encoding == textfile.Windows1252 {
			want += " The encoding is a guess, so letters outside ASCII may be wrong or missed: a.txt as Windows-1252."
		}
		if got := r.do("search_files", args{"pattern": "^café$"}); got != want+"]" {
			t.Errorf("%s: %q", encoding, got)
		}
	}
}

func TestLinesOfAPrivateKeyAreNotFound(t *testing.T) {
	key := fmt.Sprintf("-----BEGIN %[1]s-----\n%[2]s\n-----END %[1]s-----\n", "PRIVATE KEY", strings.Repeat("MadeUp00", 8))
	r := newRig(t, args{"notes.txt": key + "MadeUp outside\n"})
	if got := r.do("search_files", args{"pattern": "MadeUp"}); got != "notes.txt:4:MadeUp outside\n[1 hit in 1 file.]" {
		t.Errorf("got %q", got)
	}
}

func TestHitsAreBoundedAndTheSameEveryTime(t *testing.T) {
	r := newRig(t, args{"a.min.js": strings.Repeat("é", 50_000) + "needle" + strings.Repeat("é", 50_000)})
	for i := range 60 {
		r.write(fmt.Sprintf("d%d/f%d.txt", i%7, i), strings.Repeat("a needle in a line\n", 40))
	}
	first := r.do("search_files", args{"pattern": "needle"})
	line, _, _ := strings.Cut(first, "\n")
	if len(first) > 20_000 || len(line) > 300 || !utf8.ValidString(line) || !strings.Contains(line, "éneedleé") || !strings.Contains(first, "over 1000 hits") {
		t.Errorf("%d bytes, starting %q", len(first), line)
	}
	for range 5 {
		if r.do("search_files", args{"pattern": "needle"}) != first {
			t.Fatal("the results differ between runs")
		}
	}
}

func TestLargeFilesShareAScannerAndKeepTheirOwnHits(t *testing.T) {
	hay := strings.Repeat("h", largeFile) + "\n"
	r := newRig(t, args{"a": hay + "needle a", "b": "needle b\n" + hay, "c": "needle c", "d": hay})
	if got := r.do("search_files", args{"pattern": "(?i)needle"}); got != "a:2:needle a\nb:1:needle b\nc:1:needle c\n[3 hits in 3 files.]" {
		t.Errorf("got %q", got)
	}
}

func TestABadSearchIsExplained(t *testing.T) {
	r := newRig(t, nil)
	for want, params := range map[string]args{
		`use foo\(`:       {"pattern": "foo("},
		"look-ahead":      {"pattern": "a(?!b)"},
		"look-behind":     {"pattern": "(?<=a)b"},
		"back-references": {"pattern": `(a)\1`},
		"one line":        {"pattern": `a\nb`},
		"empty":           {"pattern": ""},
		"limit":           {"pattern": strings.Repeat("a", maxPattern+1)},
		"glob":            {"pattern": "a", "glob": "*.{go"},
		"does not exist":  {"pattern": "a", "path": "none"},
	} {
		if got := r.do("search_files", params); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}

func TestASearchCanBeStopped(t *testing.T) {
	r := newRig(t, args{"a.txt": "a"})
	ctx, stop := context.WithCancel(t.Context())
	stop()
	q, _ := newQuery("a", "")
	if _, err := search(ctx, r.ws, r.ws.At(r.ws.Dir), true, q); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGlobs(t *testing.T) {
	names := []string{"a.go", "src/a_test.go", "src/x/文.ts", "app/[id]/p.tsx"}
	for text, want := range (args{
		"*.go": "a.go src/a_test.go", "!*_test.go": "a.go src/x/文.ts app/[id]/p.tsx", "src/*": "src/a_test.go",
		"**/*.{ts,tsx}": "src/x/文.ts app/[id]/p.tsx", "./src/**": "src/a_test.go src/x/文.ts",
		"文.*, [a-c].go": "a.go src/x/文.ts", "app/[id]/?.tsx": "app/[id]/p.tsx",
	}) {
		g, err := parseGlob(text)
		got := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !g.matches(name) })
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}

func FuzzGlob(f *testing.F) {
	f.Add("src/**/[!a]*.{go,ts}", "src/b.go")
	f.Fuzz(func(t *testing.T, text, name string) {
		g, err := parseGlob("a" + text)
		opposite, _ := parseGlob("!a" + text)
		if err == nil && g.matches(name) == opposite.matches(name) {
			t.Error("a glob agrees with its opposite")
		}
	})
}

// FuzzScan holds the literal prefilter to running the regexp on every line.
func FuzzScan(f *testing.F) {
	const text = "foo bar\r\n\nKelvin \u212aelvin\n\u017fession\nÉté\nbaz(x)\n\ufffd\nlast"
	for _, pattern := range []string{
		"foo", "^$", "(?i)kelvin", "(?i)SESSION", "(?i)été", "ba[rz]|last", "a*", "(foo|)b", `(?i:F)oo|Été`, `\w+\(x?\)`, "bar$", `foo|a\nb`, "\ufffd",
	} {
		f.Add(pattern, text)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		q, err := newQuery(pattern, "")
		if err != nil || strings.Count(text, "\n") >= maxHits {
			return
		}
		var got, want []int
		for _, hit := range (&scanner{query: q}).scan(t.Context(), []byte(text)) {
			got = append(got, hit.Line)
			_ = hit.Text[hit.From:hit.To]
		}
		for i, line := range slices.Collect(strings.Lines(text)) {
			if q.regexp.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
				want = append(want, i+1)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("lines %v, want %v", got, want)
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	const count = 5_000
	r, text := newRig(b, nil), strings.Repeat("\tif err := handler.Serve(ctx, request); err != nil { return err }\n", 150)
	for i := range count {
		r.write(fmt.Sprintf("p%d/f%d.go", i%200, i), text)
	}
	for name, pattern := range (args{"literal": "NewGateway", "folded": "(?i)newgateway", "regexp": `func \w+Gate\(`, "no literal": `[A-Z]{4}\d`}) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(count * len(text)))
			for b.Loop() {
				r.do("search_files", args{"pattern": pattern})
			}
		})
	}
}
