package widgetdraw

import (
	"math"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

const plotRows = 7

// A plot is a grid of Braille cells, each two dots wide and four tall.
type plot struct {
	width  int
	dots   []byte
	series []int // which line last crossed each cell
}

func (p plot) set(x, y, series int) {
	at := y/4*p.width + x/2
	p.dots[at] |= [2][4]byte{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}[x%2][y%4]
	p.series[at] = series
}

func (p plot) trace(series int, values []float64, points int, low, high float64) {
	var lastX, lastY int
	for i, v := range values {
		x, y := i*(2*p.width-1)/max(points-1, 1), scale(1-share(v, low, high), 4*plotRows-1)
		if i == 0 {
			lastX, lastY = x, y
		}
		steps := max(x-lastX, y-lastY, lastY-y, 1)
		for step := 1; step <= steps; step++ {
			along := float64(step) / float64(steps)
			p.set(lastX+scale(along, x-lastX), lastY+scale(along, y-lastY), series)
		}
		lastX, lastY = x, y
	}
}

func (p plot) row(y int, paints []Paint) string {
	var b strings.Builder
	for at := y * p.width; at < (y+1)*p.width; at++ {
		if p.dots[at] == 0 {
			b.WriteByte(' ')
		} else {
			b.WriteString(paints[p.series[at]].on(string('⠀' + rune(p.dots[at]))))
		}
	}
	return strings.TrimRight(b.String(), " ")
}

func (d *Drawer) lineChart(n *widgetset.Node, width int) box {
	return cached(d, cacheKey{what: "plot", of: n, width: width}, func() box {
		low, high, points := math.Inf(1), math.Inf(-1), 0
		for _, s := range n.Series {
			for _, v := range s.Values {
				low, high, points = min(low, v), max(high, v), max(points, len(s.Values))
			}
		}
		if points == 0 {
			return line(d.Look.Muted.on("(empty)"))
		}
		return stack(lines(d.plotted(n, min(width, maxChart), points, low, high), nil), d.legend(n, width))
	})
}

func (d *Drawer) linePaints() []Paint {
	return []Paint{d.Look.Accent, d.Look.Good, d.Look.Agent, d.Look.Chip}
}

func (d *Drawer) plotted(n *widgetset.Node, width, points int, low, high float64) []string {
	ticks := map[int]string{plotRows - 1: formatValue(low, "")}
	if high > low {
		ticks[0], ticks[plotRows/2] = formatValue(high, ""), formatValue(low/2+high/2, "")
	}
	margin := max(len(ticks[0]), len(ticks[plotRows/2]), len(ticks[plotRows-1])) + 1
	room := max(width-margin-1, 1)
	p := plot{room, make([]byte, room*plotRows), make([]int, room*plotRows)}
	for i, s := range n.Series {
		p.trace(i, s.Values, points, low, high)
	}
	var rows []string
	for y := range plotRows {
		axis := " │"
		if ticks[y] != "" {
			axis = ticks[y] + " ┤"
		}
		rows = append(rows, d.Look.Muted.on(termtext.Spaces(margin-1-len(ticks[y]))+axis)+p.row(y, d.linePaints()))
	}
	rows = append(rows, d.Look.Muted.on(termtext.Spaces(margin)+"└"+strings.Repeat("─", room)))
	if len(n.Items) > 0 {
		rows = append(rows, d.Look.Muted.on(termtext.Spaces(margin+1)+axisLabels(n.Items, room)))
	}
	return rows
}

// axisLabels sets the first and last label at the ends, and those that fit in between.
func axisLabels(labels [][]string, width int) string {
	row := oneLine(labels[0][0], width/2-1)
	if len(labels) == 1 {
		return row
	}
	last := oneLine(labels[len(labels)-1][0], width/2)
	end, used := width-termtext.Width(last), termtext.Width(row)
	for i := 1; i < len(labels)-1; i++ {
		size := cellWidth(labels[i][0])
		if x := i*(width-1)/(len(labels)-1) - size/2; size > 0 && x >= used+gutter && x+size+gutter <= end {
			row, used = row+termtext.Spaces(x-used)+termtext.Line(labels[i][0]), x+size
		}
	}
	return row + termtext.Spaces(end-used) + last
}

// legend gives each line's last value too, which tells them apart without colour.
func (d *Drawer) legend(n *widgetset.Node, width int) box {
	var parts []box
	var widths []int
	for i, s := range n.Series {
		if len(s.Values) > 0 {
			last := " ends at " + formatValue(s.Values[len(s.Values)-1], n.Text("unit"))
			name := oneLine(s.Name, max(width-2-termtext.Width(last), 8))
			row := termtext.Truncate(d.linePaints()[i].on("━ ")+name+d.Look.Muted.on(last), width)
			parts, widths = append(parts, line(row)), append(widths, termtext.Width(row))
		}
	}
	return flow(parts, widths, width)
}
