package viewerview

import (
	"strconv"
	"strings"
	"testing"

	"github.com/copane/copane/ui/internal/pane/panetest"
)

func BenchmarkPageThroughALargeLog(b *testing.B) {
	f := newFixture(b, 100, 50)
	f.open("a.log", repeated("12:00:00 INFO request %d served in 12 ms from cache, status 200 ok\n", 2_000_000))
	b.ReportAllocs()
	for b.Loop() {
		panetest.Press(f.view, "pgdown")
		f.until("the page's lines", func() bool {
			s := f.state.State()
			return s.Window.Last() >= s.Place.Bottom
		})
		f.view.Draw(f.width, f.height, true)
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, file := range [][2]string{
		{"code.go", repeated("\tif err := step(ctx, %d); err != nil { return err }\n", 5000)},
		{"line.js", strings.Repeat("f(x);", 200_000)},
		{"text.md", repeated("## Part %d\n\nSome *text* with `code` in it.\n\n", 2000)},
	} {
		b.Run(file[0], func(b *testing.B) {
			f := newFixture(b, 100, 50)
			f.open(file[0], file[1])
			b.ReportAllocs()
			for b.Loop() {
				f.view.Draw(f.width, f.height, true)
			}
		})
	}
}

func BenchmarkTenfoldViewerFrame(b *testing.B) {
	benchmarkEnd(b, "code.go", "\tif err := step(ctx, %d); err != nil { return err }\n", 1500)
}

func BenchmarkTenfoldViewerMarkdownFrame(b *testing.B) {
	benchmarkEnd(b, "text.md", "## Part %d\n\nSome *text* with `code` in it.\n\n", 500)
}

// benchmarkEnd draws the end of a file, at a new width each time so that no row is kept.
func benchmarkEnd(b *testing.B, name, format string, count int) {
	panetest.Tenfold(b, count, func(b *testing.B, count int) {
		f := newFixture(b, 100, 50)
		f.open(name, repeated(format, count))
		f.press("G")
		f.shows(strconv.Itoa(count))
		for i := 0; b.Loop(); i++ {
			f.view.Draw(f.width+i%2, f.height, true)
		}
	})
}
