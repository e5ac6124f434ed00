//go:build unix

package testkit

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// The measures of a picture, in pixels. A monospaced glyph is 0.6 of its font size wide.
const (
	fontSize, cellWidth, cellHeight = 15, 9, 20
	baseline, margin                = 15, 16
)

const paper, ink = "#16181d", "#d7dae0"

var sixteen = [...]string{
	"#282c34", "#f07681", "#8fd18a", "#e5c07b", "#6cb2f5", "#cb8ff0", "#5ccfd6", "#d7dae0",
	"#6b7280", "#ff959e", "#abe5a6", "#f2d59b", "#93c8ff", "#deb0fa", "#86e3e8", "#ffffff",
}

// The arms of the box characters. They are drawn as shapes, since few fonts make them meet.
var boxArms = map[string]string{
	"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu",
	"├": "udr", "┤": "udl", "┬": "lrd", "┴": "lru", "┼": "lrud", "┃": "UD",
}

// Picture returns the screen as SVG, in the colours of a dark terminal. Each
// glyph has a position of its own, so the columns hold in any font.
func (t *Terminal) Picture() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	d := t.display
	width, height := d.Width()*cellWidth+2*margin, d.Height()*cellHeight+2*margin
	var shapes, glyphs strings.Builder
	for y := range d.Height() {
		for x := 0; x < d.Width(); {
			run := runAt(d, x, y)
			run.draw(&shapes, &glyphs)
			x += len(run.cells)
		}
	}
	if at := d.CursorPosition(); !d.CursorHidden() {
		fmt.Fprintf(&shapes, "<path fill=%q d=%q/>\n", ink, box(at.X*cellWidth, at.Y*cellHeight+1, 2, cellHeight-2))
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="%d %[3]d %[1]d %[2]d">
<rect x="%[3]d" y="%[3]d" width="%[1]d" height="%[2]d" rx="8" fill="%[4]s"/>
<g shape-rendering="crispEdges">
%s</g>
<g font-family="ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="%d" text-anchor="middle">
%s</g>
</svg>
`, width, height, -margin, paper, &shapes, fontSize, &glyphs)
}

// A run is neighbouring cells of one style.
type run struct {
	x, y  int
	style uv.Style
	cells []uv.Cell
}

func runAt(d *display, x, y int) run {
	r := run{x: x, y: y, style: d.CellAt(x, y).Style}
	for ; x < d.Width() && d.CellAt(x, y).Style.Equal(&r.style); x++ {
		r.cells = append(r.cells, *d.CellAt(x, y))
	}
	return r
}

func (r run) draw(shapes, glyphs *strings.Builder) {
	front, back := hex(r.style.Fg, ink), hex(r.style.Bg, paper)
	if r.style.Attrs&uv.AttrReverse != 0 {
		front, back = back, front
	}
	left, top, width := r.x*cellWidth, r.y*cellHeight, len(r.cells)*cellWidth
	if back != paper {
		fmt.Fprintf(shapes, "<path fill=%q d=%q/>\n", back, box(left, top, width, cellHeight))
	}
	var lines, text strings.Builder
	if r.style.Underline != uv.UnderlineNone {
		lines.WriteString(box(left, top+baseline+2, width, 1))
	}
	for i, cell := range r.cells {
		x := left + i*cellWidth
		if arms, ok := boxArms[cell.Content]; ok {
			lines.WriteString(armsAt(x, top, arms))
		} else if strings.TrimSpace(cell.Content) != "" {
			fmt.Fprintf(&text, `<tspan x="%d">%s</tspan>`, x+(cell.Width*cellWidth+1)/2, html.EscapeString(cell.Content))
		}
	}
	paint := fmt.Sprintf("fill=%q", front)
	if r.style.Attrs&uv.AttrFaint != 0 {
		paint += ` opacity=".55"`
	}
	if lines.Len() > 0 {
		fmt.Fprintf(shapes, "<path %s d=%q/>\n", paint, &lines)
	}
	if r.style.Attrs&uv.AttrBold != 0 {
		paint += ` font-weight="bold"`
	}
	if r.style.Attrs&uv.AttrItalic != 0 {
		paint += ` font-style="italic"`
	}
	if text.Len() > 0 {
		fmt.Fprintf(glyphs, "<text y=\"%d\" %s>%s</text>\n", top+baseline, paint, &text)
	}
}

// armsAt draws from the middle of a cell to its edges. A capital is a heavy arm.
func armsAt(x, y int, arms string) string {
	midX, midY := x+cellWidth/2, y+cellHeight/2
	switch arms {
	case "lr":
		return box(x, midY, cellWidth, 1)
	case "UD":
		return box(midX-1, y, 3, cellHeight)
	}
	var path strings.Builder
	for _, arm := range arms {
		path.WriteString(map[rune]string{
			'l': box(x, midY, cellWidth/2+1, 1), 'r': box(midX, midY, cellWidth-cellWidth/2, 1),
			'u': box(midX, y, 1, cellHeight/2+1), 'd': box(midX, midY, 1, cellHeight/2),
		}[arm])
	}
	return path.String()
}

func box(x, y, width, height int) string {
	return fmt.Sprintf("M%d %dh%dv%dh%dz", x, y, width, height, -width)
}

func hex(c color.Color, usual string) string {
	switch c := c.(type) {
	case nil:
		return usual
	case ansi.BasicColor:
		return sixteen[c]
	case ansi.IndexedColor:
		if int(c) < len(sixteen) {
			return sixteen[c]
		}
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
