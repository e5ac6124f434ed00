package widgetdraw

import (
	"fmt"
	"strings"

	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	// InputLead is how far into its spot the text of an Input starts.
	InputLead = 2
	maxInput  = 60
)

func (d *Drawer) label(n *widgetset.Node, width int) box {
	label := n.Label()
	if n.Bool("required") {
		label += " *"
	}
	return lines(wrap(label, width), d.Look.Bold)
}

func (d *Drawer) input(n *widgetset.Node, width int) box {
	text, room := d.state.Of(n).Text, max(min(width, maxInput)-2*InputLead, 1)
	if d.static && cellWidth(text) > room {
		return stack(d.label(n, width), lines(wrap(text, width), nil))
	}
	resting := oneLine(text, room)
	if example := n.Text("placeholder"); text == "" && example != "" {
		resting = d.Look.Muted.on("(" + oneLine(example, room-2) + ")")
	}
	frame := func(inside string, edge Paint) string {
		return edge.on("[ ") + termtext.Fit(inside, room) + edge.on(" ]")
	}
	b := d.control(n, 0, frame(resting, d.Look.Muted))
	idle := b.row
	b.row = func(y int) string {
		switch {
		case d.Focus.Key != n.Key || d.Typing == nil:
			return idle(y)
		case text == "":
			return frame(resting, d.Look.Accent)
		}
		return frame(d.Typing(room), d.Look.Accent)
	}
	return stack(d.label(n, width), b)
}

func (d *Drawer) choice(n *widgetset.Node, width int) box {
	entry, off, on := d.state.Of(n), "[ ] ", "[x] "
	if n.Is(widgetset.Select) {
		off, on = "( ) ", "(•) "
	}
	options := d.items(run{node: n, width: width, paint: func(i int) []string {
		lead, text := d.Look.Muted.on(off), n.Items[i][0]
		if entry.Has(i) {
			lead = d.Look.Accent.on(on)
		}
		if n.Is(widgetset.Checkbox) && n.Bool("required") {
			text += " *"
		}
		return hangingIndent(lead, wrap(text, width-len(off)))
	}})
	if n.Is(widgetset.Checkbox) {
		return options
	}
	return stack(d.label(n, width), options)
}

func (d *Drawer) button(n *widgetset.Node, width int) box {
	left, paint := "[ ", d.Look.Agent
	if d.state.Of(n).Sent {
		left, paint = "[ ✓ ", d.Look.Muted
	}
	return d.control(n, 0, paint.on(left+d.Look.Bold.on(oneLine(n.Label(), width-termtext.Width(left)-2))+" ]"))
}

// fileLink always shows the place that it opens, whatever its label says.
func (d *Drawer) fileLink(n *widgetset.Node, width int) box {
	place := termtext.Line(n.Text("path"))
	if first, last := n.Int("line"), n.Int("end_line"); first > 0 && last > first {
		place += fmt.Sprintf(":%d-%d", first, last)
	} else if first > 0 {
		place += fmt.Sprintf(":%d", first)
	}
	row := d.Look.Muted.on("→ ") + d.Look.Link.on(termtext.TruncateLeft(place, width-2))
	label := strings.TrimSpace(n.Text("label"))
	switch {
	case label == "":
		return d.control(n, 0, row)
	case termtext.Width(row)+1+cellWidth(label) <= width:
		return d.control(n, 0, row+" "+termtext.Line(label))
	}
	return stack(d.control(n, 0, row), lines(hangingIndent("  ", wrap(label, width-2)), nil))
}
