package files

import (
	"fmt"
	"strings"
	"testing"
)

// tenfoldPaths lists and searches 1,000 files, and 10,000.
func tenfoldPaths(b *testing.B, name func(i int) string) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			r := newRig(b, args{".gitignore": "*.log\nbuild/\n", "z.txt": "needle"})
			for i := range 1_000 * times {
				r.write(name(i), "hay\n")
			}
			b.ReportAllocs()
			for b.Loop() {
				listed, found := r.do("list_files", args{"path": "src"}), r.do("search_files", args{"pattern": "needle"})
				if !strings.Contains(listed, "File0.go") || !strings.Contains(found, "1 hit") {
					b.Fatalf("got %.200s and %.200s", listed, found)
				}
			}
		})
	}
}

func BenchmarkTenfoldPaths(b *testing.B) {
	tenfoldPaths(b, func(i int) string { return fmt.Sprintf("src/p%d/File%d.go", i/20, i) })
}

func BenchmarkTenfoldOneFolder(b *testing.B) {
	tenfoldPaths(b, func(i int) string { return fmt.Sprintf("src/File%d.go", i) })
}
