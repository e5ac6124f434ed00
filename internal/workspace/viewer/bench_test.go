package viewer

import (
	"strings"
	"testing"
)

// gigabyte writes a file of 1 GiB that repeats a piece.
func gigabyte(b *testing.B, piece string) *fixture {
	f := newFixture(b)
	chunk := strings.Repeat(piece, 8<<20/len(piece))
	f.write("big", "")
	for range 128 {
		f.add("big", chunk)
	}
	return f
}

func BenchmarkGigabyte(b *testing.B) {
	for _, file := range [][2]string{{"log", "12:00:00 INFO request served in 12 ms from cache, status 200 ok\n"}, {"line", "x"}} {
		b.Run(file[0], func(b *testing.B) {
			f := gigabyte(b, file[1])
			run := func(name string, work func()) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						must(b, f.Load(nil))
						must(b, f.Open("big", 0))
						work()
					}
				})
			}
			run("open", func() {})
			run("end", func() {
				f.GoTo(End)
				must(b, f.settle(b.Context()))
			})
			run("find", func() {
				_, err := f.State().Doc.Find(b.Context(), "absent", 1, false)
				must(b, err)
			})
		})
	}
}

func BenchmarkOpenSourceFile(b *testing.B) {
	f := newFixture(b)
	content := strings.Repeat("\tif err := step(ctx, input); err != nil { return err }\n", 1000)
	paths := []string{f.write("one/a.go", content), f.write("two/b.go", content)}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		must(b, f.Open(paths[i%2], 0))
	}
}
