package widgetdraw

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

// maxChart is the width past which a chart gets no easier to read.
const maxChart = 80

// share is where v lies between low and high, from 0 to 1. Halving keeps the differences finite.
func share(v, low, high float64) float64 {
	if s := (v/2 - low/2) / (high/2 - low/2); s > 0 {
		return min(s, 1)
	}
	return 0
}

func scale(share float64, steps int) int { return int(math.Round(share * float64(steps))) }

// formatValue writes a number to about four digits, with its unit.
func formatValue(v float64, unit string) string {
	digits := 4
	if size := math.Abs(v); size >= 1e4 && size < 1e16 {
		digits = int(math.Log10(size)) + 1
	}
	if rounded, err := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64); err == nil {
		v = rounded
	}
	unit = oneLine(unit, 8)
	if unit != "" && unit != "%" {
		unit = " " + unit
	}
	return widgetset.FormatNumber(v) + unit
}

func (d *Drawer) progress(n *widgetset.Node, width int) box {
	width = min(width, maxChart)
	value, top := n.Number("value", 0), n.Number("max", 100)
	done := share(value, 0, top)
	note := fmt.Sprintf(" %d%%", int(done*100+1e-9))
	if top != 100 && top != 1 {
		note = " " + formatValue(value, "") + "/" + formatValue(top, "")
	}
	var above []string
	lead := ""
	if label := n.Text("label"); cellWidth(label) > width/3 {
		above = wrap(label, width)
	} else if label != "" {
		lead = termtext.Line(label) + " "
	}
	room, paint := max(width-termtext.Width(lead)-len(note), 1), d.Look.Accent
	if done == 1 {
		paint = d.Look.Good
	}
	full := int(done * float64(room))
	return lines(append(above, lead+paint.on(strings.Repeat("█", full))+d.Look.Muted.on(strings.Repeat("░", room-full))+note), nil)
}

func (d *Drawer) barChart(n *widgetset.Node, width int) box {
	type extent struct {
		labels, figures int
		top             float64
	}
	width, values, unit := min(width, maxChart), n.Series[0].Values, n.Text("unit")
	e := cached(d, cacheKey{what: "bars", of: n}, func() extent {
		e := extent{labels: widest(n.Items, 0)}
		for _, v := range values {
			e.figures, e.top = max(e.figures, termtext.Width(formatValue(v, unit))), max(e.top, math.Abs(v))
		}
		return e
	})
	labels := max(min(e.labels, width*2/5), 1)
	room := max(width-labels-e.figures-2, 1)
	return d.items(run{node: n, width: width, paint: func(i int) []string {
		eighths := scale(share(math.Abs(values[i]), 0, e.top), 8*room)
		if values[i] != 0 {
			eighths = max(eighths, 1)
		}
		bar := d.Look.Accent.on(strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8])
		if values[i] < 0 {
			bar = d.Look.Bad.on(strings.Repeat("▒", (eighths+7)/8))
		}
		rows := wrap(n.Items[i][0], labels)
		rows[0] = termtext.Fit(rows[0], labels) + " " + bar + " " + d.Look.Muted.on(formatValue(values[i], unit))
		return rows
	}})
}

func (d *Drawer) sparkline(n *widgetset.Node, width int) box {
	width, values := min(width, maxChart), n.Series[0].Values
	lead := oneLine(n.Text("label"), width/3)
	if lead != "" {
		lead += " "
	}
	if len(values) == 0 {
		return line(lead + d.Look.Muted.on("(empty)"))
	}
	note := " " + formatValue(values[len(values)-1], "")
	cells := min(max(width-termtext.Width(lead)-len(note), 1), len(values))
	low, high := slices.Min(values), slices.Max(values)
	spark := make([]rune, cells)
	for i := range spark {
		// A cell shows the peak of its values, so that no spike is lost.
		peak := slices.Max(values[i*len(values)/cells : (i+1)*len(values)/cells])
		spark[i] = '▁' + rune(scale(share(peak, low, high), 7))
	}
	return line(lead + d.Look.Accent.on(string(spark)) + d.Look.Muted.on(note))
}
