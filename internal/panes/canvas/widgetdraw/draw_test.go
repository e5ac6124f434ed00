package widgetdraw

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces/widget"
)

func read(text string) (*widgetset.Tree, error) {
	w, err := widget.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	return widgetset.Read(w)
}

func mustRead(t testing.TB, text string) *widgetset.Tree {
	t.Helper()
	tree, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// everyWidget has S wherever there is text, and N and M wherever there is a number.
const everyWidget = `{"name":"Card","props":{"title":S,"subtitle":S},"children":[
{"name":"Row","children":[{"name":"Badge","props":{"label":S}},{"name":"Checkbox","props":{"name":"c","label":S}},
 {"name":"Card","props":{"title":S},"children":[{"name":"Text","props":{"body":S}}]},{"name":"Column"}]},
{"name":"Tabs","props":{"active":N},"children":[{"name":"Tab","props":{"title":S},"children":[{"name":"Markdown","props":{"body":S}}]}]},
{"name":"Code","props":{"body":S,"language":S,"start_line":N}},
{"name":"Diff","props":{"path":S,"after":S}},{"name":"Diff","props":{"patch":S}},
{"name":"List","props":{"items":[S,N],"numbered":true}},{"name":"KeyValue","props":{"items":[[S,S]]}},
{"name":"Table","props":{"columns":[S,"n",""],"rows":[[S,N,null],["",M,S]]}},{"name":"Table","props":{"columns":[S],"rows":[]}},
{"name":"Progress","props":{"value":N,"max":7,"label":S}},{"name":"Checklist","props":{"items":[S,S],"done":N}},
{"name":"BarChart","props":{"labels":[S,S],"values":[N,M],"unit":S,"title":S}},{"name":"Sparkline","props":{"values":[N,M],"label":S}},
{"name":"LineChart","props":{"series":[{"name":S,"values":[N,M,N]},{"values":[]}],"labels":[S,S,S],"unit":S}},
{"name":"Form","props":{"on_submit":{"id":"x"},"submit_label":S},"children":[{"name":"Input","props":{"name":"i","label":S,"value":S}},
 {"name":"Select","props":{"name":"s","options":[S]}},{"name":"MultiSelect","props":{"name":"m","options":[S,S]}}]},
{"name":"Button","props":{"label":S,"on_click":{"id":"x"}}},{"name":"FileLink","props":{"path":S,"label":S,"line":N,"end_line":M}}]}`

func filled(text string, n, m float64) string {
	quoted, _ := json.Marshal(text)
	return strings.NewReplacer(":S", ":"+string(quoted), "[S", "["+string(quoted), ",S", ","+string(quoted),
		":N", fmt.Sprint(":", n), "[N", fmt.Sprint("[", n), ",N", fmt.Sprint(",", n), ":M", fmt.Sprint(":", m), ",M", fmt.Sprint(",", m)).Replace(everyWidget)
}

// checkRows looks at rows before Sheet.Row cuts them, where the width is one that must need no cut.
func checkRows(t *testing.T, tree *widgetset.Tree, width int, uncut bool) {
	t.Helper()
	rows := strings.Split(Plain(tree, nil, width), "\n")
	for _, d := range []*Drawer{{}, {MaxItems: 1}} {
		sheet := d.Layout(tree, nil, width)
		for y := range sheet.Height {
			if rows = append(rows, sheet.Row(y)); uncut {
				rows = append(rows, sheet.row(y))
			}
		}
		for _, spot := range sheet.Spots {
			if spot.Y < 0 || spot.Bottom() > sheet.Height || spot.Len() < 1 {
				t.Fatalf("width %d: %s has a spot outside the sheet", width, spot.Node.Key)
			}
		}
	}
	for _, row := range rows {
		if termtext.Width(row) > width || termtext.Line(row) != row {
			t.Fatalf("width %d: %q", width, row)
		}
	}
	if text := Plain(tree, nil, 0); termtext.Clean(text) != text {
		t.Fatalf("unwrapped: %q", text)
	}
}

func TestEveryWidgetReflowsWithoutBeingCut(t *testing.T) {
	for _, text := range []string{"ok", "你好👩‍💻 wide\tand\r\nlong " + strings.Repeat("word", 20), "\x1b[2J\x1b[31m\x1b]52;c;eA==\a\u009b\u202e"} {
		tree := mustRead(t, filled(text, -12.5, 40_000))
		for _, width := range []int{1, 2, 3, 9, 17, 28, 29, 30, 31, 47, 64, 80, 133} {
			checkRows(t, tree, width, width >= 28)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("\x1b[?1049l你\u0301\n", 1.7e308, -1.7e308, uint8(30))
	f.Add("\u0301", 5e-324, 0.0, uint8(0))
	f.Fuzz(func(t *testing.T, text string, n, m float64, width uint8) {
		if tree, err := read(filled(text, n, m)); err == nil {
			checkRows(t, tree, int(width)+1, false)
		}
	})
}

func FuzzTree(f *testing.F) {
	names, _ := filepath.Glob("../../../../examples/gallery/widgets/*.json")
	for _, name := range names {
		data, _ := os.ReadFile(name)
		f.Add(string(data), uint8(29))
	}
	f.Add(strings.Repeat(`{"name":"Card","props":{"title":"a"},"children":[`, 64)+strings.Repeat("]}", 64), uint8(40))
	f.Fuzz(func(t *testing.T, text string, width uint8) {
		if tree, err := read(text); err == nil {
			checkRows(t, tree, int(width)+1, false)
		}
	})
}

func TestANarrowTableLosesNoText(t *testing.T) {
	tree := mustRead(t, `{"name":"Table","props":{"columns":["File","Why","N"],"rows":[["a.go","it rounds half cents the wrong way",12]]}}`)
	for width, want := range map[int]string{
		30: "File  Why                    N\n────  ────────────────────  ──\na.go  it rounds half cents  12\n      the wrong way",
		19: "• a.go\n  Why   it rounds\n        half cents\n        the wrong\n        way\n  N     12",
	} {
		if got := Plain(tree, nil, width); got != want {
			t.Errorf("width %d:\n%s", width, got)
		}
	}
}

func TestUnwrappedCodeIsAsWritten(t *testing.T) {
	code := "\tcurl " + strings.Repeat("x", 200)
	if got := Plain(mustRead(t, fmt.Sprintf(`{"name":"Code","props":{"start_line":3,"body":%q}}`, code)), nil, 0); got != code {
		t.Errorf("got %q", got)
	}
}

func TestCellsSortAsPeopleExpect(t *testing.T) {
	for _, want := range [][]string{
		{"-3", "2", "10", "1,200", "1e+20", "n/a"}, {"950ms", "3.1 s", "1m5s"}, {"900 B", "2 KB", "1 MiB"}, {"$9", "$10"},
		{"a2", "A10", "b"}, {"1.9.0", "1.10.0"}, {"2025-12-31", "2026-01-02"},
	} {
		rows := [][]string{{""}}
		for _, cell := range slices.Backward(want) {
			rows = append(rows, []string{cell})
		}
		for _, by := range []int{1, -1} {
			var got []string
			for _, i := range sorted(rows, by) {
				got = append(got, rows[i][0])
			}
			if !slices.Equal(got, append(slices.Clone(want), "")) {
				t.Errorf("by %d: got %q", by, got)
			}
			slices.Reverse(want)
		}
	}
}

func TestOneLongCellDoesNotWidenEveryUnwrappedRow(t *testing.T) {
	long := strings.Repeat("word ", 1000) + "end"
	for _, text := range []string{`{"name":"Table","props":{"columns":["k","v"],"rows":[[%q,"x"],["a","b"]]}}`, `{"name":"KeyValue","props":{"items":[[%q,"x"],["a","b"]]}}`} {
		got := Plain(mustRead(t, fmt.Sprintf(text, long)), nil, 0)
		if !strings.Contains(got, long) || !strings.HasSuffix(got, "\na"+termtext.Spaces(maxAligned+gutter-1)+"b") {
			t.Errorf("%d bytes, ending %q", len(got), got[len(got)-200:])
		}
	}
}

func FuzzCellsHaveOneOrder(f *testing.F) {
	f.Add("1,200 ms", "+Inf", "a10")
	f.Add("2 KiB", "1m5s", "$-.5e400")
	f.Fuzz(func(t *testing.T, x, y, z string) {
		a, b, c := keyOf(x), keyOf(y), keyOf(z)
		if a.compare(b) != -b.compare(a) || a.compare(b) <= 0 && b.compare(c) <= 0 && a.compare(c) > 0 {
			t.Errorf("%+v, %+v and %+v have no order", a, b, c)
		}
	})
}

func TestATableWithMoreGuttersThanRoomLosesNoColumn(t *testing.T) {
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf(`"c%d"`, i))
	}
	row := strings.Join(names, ",")
	tree := mustRead(t, `{"name":"Table","props":{"columns":[`+row+`],"rows":[[`+strings.ReplaceAll(row, "c", "v")+`]]}}`)
	if got := Plain(tree, nil, 60); !strings.Contains(got, "c39   v39") {
		t.Errorf("got:\n%s", got)
	}
}
