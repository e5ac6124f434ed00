package secrets

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

var tree = flag.String("tree", "", "a folder whose text TestHitsInATree masks")

// sampleFilter knows the values of a typical .env file.
func sampleFilter(t testing.TB) *Filter {
	return filterFor(t, map[string]string{".env": "PORT=3000\nNODE_ENV=production\nAPP_NAME=my-application\n" +
		"POSTGRES_PASSWORD=postgres\nDATABASE_URL=postgres://app:Tr0ub4dor-and-3@localhost:5432/app\n" +
		"SESSION_SECRET=correct-horse-battery-staple\nAPI_KEY=" + random(1, 40) + "\n"})
}

// TestHitsInATree lists what is masked in real code. It fails if that is more than one line in 2,000.
func TestHitsInATree(t *testing.T) {
	if *tree == "" {
		t.Skip("no -tree is given")
	}
	f := sampleFilter(t)
	var files, size, lines, hits, hitFiles int
	err := filepath.WalkDir(*tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		text := string(data)
		if err != nil || !utf8.Valid(data) || strings.Contains(text, "\x00") {
			return err
		}
		found := f.find(text, nil)
		files, size, lines = files+1, size+len(text), lines+strings.Count(text, "\n")
		hits, hitFiles = hits+len(found), hitFiles+min(len(found), 1)
		for _, s := range found {
			lead := text[max(s.from-40, 0):s.from]
			t.Logf("%s: %q %.70q", path, lead[strings.LastIndexByte(lead, '\n')+1:], text[s.from:s.to])
		}
		return nil
	})
	t.Logf("%d files, %d MB, %d lines: %d masks in %d files", files, size/1e6, lines, hits, hitFiles)
	if err != nil || files == 0 || hits*2000 > lines {
		t.Fatalf("too many masks, or nothing was read: %v", err)
	}
}

func BenchmarkMask(b *testing.B) {
	b.Setenv("GITHUB_TOKEN", random(3, 40))
	AddKey(random(4, 48))
	paths, _ := filepath.Glob(filepath.Join("..", "..", "*", "*", "*.go"))
	var source strings.Builder
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		source.Write(data)
	}
	for name, text := range map[string]string{
		"source": source.String(),
		"json":   strings.Repeat(`{"id":7,"key":"row-1","url":"https://example.com/a?b=c","ok":true},`, 20_000),
		"base64": random(2, 1<<20),
	} {
		b.Run(name, func(b *testing.B) {
			f := sampleFilter(b)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f.Mask(text)
			}
		})
	}
}
