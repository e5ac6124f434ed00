package canvas

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
)

// tenfoldWidget shows a widget of 1,000 pieces, and of 10,000, draws its first screen and copies it.
func tenfoldWidget(b *testing.B, tree func(pieces func(format string) string) string) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) {
			r := newRig(b)
			source := tree(func(format string) string {
				var all strings.Builder
				for i := range 1_000 * times {
					fmt.Fprintf(&all, format, i)
				}
				return all.String()
			})
			b.ReportAllocs()
			for b.Loop() {
				w := r.Widget(r.show(source))
				sheet := new(widgetdraw.Drawer).Layout(w.Tree, widgetset.State{"Table1": {Sort: -1}}, 80)
				for y := range 40 {
					sheet.Row(y)
				}
				if r.Plain(w.ID, 0) == "" {
					b.Fatal("nothing was drawn")
				}
				r.widgets = nil
			}
		})
	}
}

func BenchmarkTenfoldTable(b *testing.B) {
	tenfoldWidget(b, func(pieces func(string) string) string {
		return `{"name":"Table","props":{"columns":["test","time","note"],"rows":[` + pieces(`["Test%[1]d","%[1]d ms","ok"],`) + `["last",0,"` + pieces("%d ") + `"]]}}`
	})
}

func BenchmarkTenfoldDiffWidget(b *testing.B) {
	tenfoldWidget(b, func(pieces func(string) string) string {
		const gap = `\n%d\n.\n.\n.\n.\n.\n.\n`
		return `{"name":"Diff","props":{"before":"` + pieces("old"+gap) + `","after":"` + pieces("new"+gap) + `"}}`
	})
}
