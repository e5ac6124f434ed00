package viewer

import (
	"fmt"
	"strings"
	"testing"
)

// gigabyte writes a file of 1 GiB that repeats a piece.
func gigabyte(b *testing.B, piece string) *fixture {
	f := newFixture(b)
	chunk := strings.Repeat(piece, 8<<20/len(piece))
	f.write("empty", "")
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
						must(b, f.Open("empty", 0)) // so that the next is read anew
						must(b, f.Open("big", 0))
						work()
					}
				})
			}
			run("open", func() {})
			run("end", func() {
				f.GoTo(End)
				must(b, f.awaitSeek(b.Context()))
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

// tenfold runs the op that prepare returns, at a size and at ten times that.
func tenfold(b *testing.B, size int, prepare func(f *fixture, size int) (op func())) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			op := prepare(newFixture(b), times*size)
			b.ReportAllocs()
			for b.Loop() {
				op()
			}
		})
	}
}

func (f *fixture) openAtTheEndAndRead(content string) (op func()) {
	f.write("empty", "")
	f.write("a", content)
	return func() {
		must(f, f.Open("empty", 0)) // so that the next is read anew
		must(f, f.Open("a", End))
		must(f, f.awaitSeek(f.Context()))
		f.expect(f.call("read_file", `{"path":"a"}`), "1\tline 1")
	}
}

func BenchmarkTenfoldFile(b *testing.B) {
	tenfold(b, 8_000, func(f *fixture, lines int) func() { return f.openAtTheEndAndRead(numberedLines(1, lines)) })
}

func BenchmarkTenfoldFileOnDisk(b *testing.B) {
	tenfold(b, largeLines, func(f *fixture, lines int) func() { return f.openAtTheEndAndRead(numberedLines(1, lines)) })
}

func BenchmarkTenfoldLongLine(b *testing.B) {
	tenfold(b, 100_000, func(f *fixture, bytes int) func() {
		return f.openAtTheEndAndRead(strings.Repeat("line 1 é ", bytes/10))
	})
}

func BenchmarkTenfoldNearNames(b *testing.B) {
	tenfold(b, 2_000, func(f *fixture, files int) func() {
		for i := range files {
			f.write(fmt.Sprintf("frames/captured-frame-%05d.png", i), "")
		}
		return func() { f.expect(f.call("read_file", `{"path":"frames/captured-frame-99999.png"}`), "Near names") }
	})
}
