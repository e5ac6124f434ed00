package markdown

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

const (
	deltaBytes  = 12
	frameDeltas = 33 // a thousand deltas and thirty frames a second
	screenRows  = 40
)

func drawScreen(d *Doc, width int) {
	for i, rows := d.Blocks()-1, 0; i >= 0 && rows < screenRows; i-- {
		rows += len(d.Block(i, width))
	}
}

// The time for a frame should be the same at both scales.
func BenchmarkTenfoldStream(b *testing.B) {
	for _, scale := range []int{1, 10} {
		texts := longTexts(scale)
		texts["mixed"] = strings.Repeat(sample(b)+"\n", scale*40_000/len(sample(b)))
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			b.Run(fmt.Sprintf("%s/%dx", name, scale), func(b *testing.B) {
				text, frames := texts[name], 0
				for b.Loop() {
					d := New()
					for n := 1; n*deltaBytes < len(text); n++ {
						if d.SetText(text[:n*deltaBytes]); n%frameDeltas == 0 {
							drawScreen(d, 60)
							frames++
						}
					}
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(frames), "ms/frame")
			})
		}
	}
}

func BenchmarkOpen400KB(b *testing.B) {
	text := strings.Repeat(sample(b), 400_000/len(sample(b)))
	b.ReportAllocs()
	for b.Loop() {
		drawScreen(docOf(text), 60)
	}
}

func BenchmarkResize400KB(b *testing.B) {
	d := docOf(strings.Repeat(sample(b), 400_000/len(sample(b))))
	for i := 0; b.Loop(); i++ {
		drawScreen(d, 60+i%2)
	}
}

func BenchmarkPathologicalBlock(b *testing.B) {
	for _, unit := range pathological {
		b.Run(unit, func(b *testing.B) {
			text := "a" + strings.Repeat(unit, (maxLine-2)/len(unit))
			for b.Loop() {
				docOf(text).Rows(60)
			}
		})
	}
}
