package widgetdraw

import (
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	// minFramed is the least width at which a card is worth its border.
	minFramed = 16
	// minColumn is the least width of a child that shares a Row.
	minColumn = 24
)

func (d *Drawer) column(n *widgetset.Node, width int) box {
	var parts []box
	if subtitle := n.Text("subtitle"); subtitle != "" {
		parts = append(parts, lines(wrap(subtitle, width), d.Look.Muted))
	}
	var above *widgetset.Node
	for _, child := range n.Children {
		part := d.node(child, width)
		if part.height == 0 {
			continue
		}
		if above != nil && !needNoGap(above, child, parts[len(parts)-1].height+part.height) {
			parts = append(parts, line(""))
		}
		parts, above = append(parts, part), child
	}
	return stack(parts...)
}

// needNoGap reports whether two neighbours of that height together need no blank row between them.
func needNoGap(above, below *widgetset.Node, height int) bool {
	return height == 2 || above.Is(widgetset.Input) && below.Is(widgetset.Input, widgetset.Select, widgetset.MultiSelect)
}

func (d *Drawer) card(n *widgetset.Node, width int) box {
	if width < minFramed || d.unwrapped {
		return stack(lines(wrap(n.Text("title"), width), d.Look.Bold), d.column(n, width))
	}
	edge, inner := d.Look.Muted, width-4
	title := oneLine(n.Text("title"), width-6)
	return stack(
		line(edge.on("╭─ ")+d.Look.Bold.on(title)+edge.on(" "+strings.Repeat("─", max(width-5-termtext.Width(title), 0))+"╮")),
		decorated(d.column(n, inner), 2, func(row string) string { return edge.on("│ ") + termtext.Fit(row, inner) + edge.on(" │") }),
		line(edge.on("╰"+strings.Repeat("─", width-2)+"╯")),
	)
}

// row gives small children the width that they need, and shares the rest out evenly.
func (d *Drawer) row(n *widgetset.Node, width int) box {
	parts, widths := make([]box, len(n.Children)), make([]int, len(n.Children))
	left, large := width+gutter, 0
	for i, child := range n.Children {
		left -= gutter
		if !child.Is(widgetset.Badge, widgetset.Button, widgetset.FileLink, widgetset.Checkbox) {
			large++
			continue
		}
		parts[i] = d.node(child, width)
		for y := range parts[i].height {
			widths[i] = max(widths[i], termtext.Width(strings.TrimRight(termtext.Plain(parts[i].row(y)), " ")), 1)
		}
		for j := range parts[i].spots {
			parts[i].spots[j].Width = min(parts[i].spots[j].Width, widths[i])
		}
		left -= widths[i]
	}
	if large > 0 && (left/large < minColumn || d.unwrapped) {
		return d.column(n, width)
	}
	for i, child := range n.Children {
		if widths[i] == 0 {
			parts[i], widths[i] = d.node(child, left/large), left/large
		}
	}
	return flow(parts, widths, width)
}

func (d *Drawer) tabs(n *widgetset.Node, width int) box {
	if len(n.Children) == 0 {
		return box{}
	}
	parts, widths := make([]box, len(n.Children)), make([]int, len(n.Children))
	active := d.state.Of(n).Chosen[0]
	for i, tab := range n.Children {
		title := oneLine(tab.Text("title"), width-2)
		widths[i] = termtext.Width(title) + 2
		switch {
		case d.static:
			parts[i] = stack(line("["+title+"]"), d.column(tab, width))
		case i == active:
			parts[i] = d.control(n, i, d.Look.Accent.on(d.Look.Bold.on("["+title+"]")))
		default:
			parts[i] = d.control(n, i, d.Look.Muted.on(" "+title+" "))
		}
	}
	if d.static {
		return spaced(parts...)
	}
	return stack(flow(parts, widths, width), line(d.Look.Muted.on(strings.Repeat("─", width))), d.column(n.Children[active], width))
}
