package changes

import (
	"fmt"
	"strings"
	"testing"
)

// tenfoldEdit replaces each "old" in a file, then undoes the first hunk, and the rest.
func tenfoldEdit(b *testing.B, size int, content func(size int) string) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			f := setUp(b, map[string]string{"a": content(times * size)})
			b.ReportAllocs()
			for b.Loop() {
				f.do("edit_file", params{"path": "a", "old": "old", "new": "new", "all": true})
				f.check(f.UndoHunk(f.file("a"), 0).Apply())
				f.undoLastTurn()
			}
		})
	}
}

// oldEvery returns numbered lines, of which every nth is followed by one to change.
func oldEvery(n, lines int) string {
	var b strings.Builder
	for i := range lines {
		if fmt.Fprintf(&b, "line %d.\n", i); i%n == 0 {
			b.WriteString("old\n")
		}
	}
	return b.String()
}

func BenchmarkTenfoldEdit(b *testing.B) {
	tenfoldEdit(b, 3_000, func(lines int) string { return oldEvery(lines, lines) })
}

func BenchmarkTenfoldEditOfManyHunks(b *testing.B) {
	tenfoldEdit(b, 3_000, func(lines int) string { return oldEvery(10, lines) })
}

func BenchmarkTenfoldEditOfOneDenseHunk(b *testing.B) {
	tenfoldEdit(b, 2_000, func(lines int) string { return oldEvery(1, lines) })
}

func BenchmarkTenfoldEditOfALongLine(b *testing.B) {
	tenfoldEdit(b, 200_000, func(bytes int) string { return strings.Repeat("an old é ", bytes/10) })
}
