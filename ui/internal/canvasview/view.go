// Package canvasview draws the agent's widgets: in the Canvas pane, where the
// pinned ones stay in view beside the open one, and inline for the transcript.
package canvasview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// minSection is the least height of a pinned widget: its heading and two rows.
const minSection = 3

// A View is the Canvas pane.
type View struct {
	host   pane.Host
	canvas *canvas.Canvas
	send   func(text string)
	answer func(*canvas.Widget, *widgetset.Node) // takes presses in place of send, if set

	pages    map[string]*page
	inlines  map[string]*inline
	sections []section // as last drawn
	width    int

	sent   string
	sentAt time.Time
}

// A section is the rows of the pane that one widget has, its heading first.
type section struct {
	page      *page
	y, height int
}

// New returns the view of c. send takes the text of a widget event, to go as the user's turn.
func New(host pane.Host, c *canvas.Canvas, send func(text string)) *View {
	return &View{host: host, canvas: c, send: send, pages: map[string]*page{}, inlines: map[string]*inline{}, width: 80}
}

// NewForms returns the view of the form that waits. Its buttons answer whoever asked, and send no turn.
func NewForms(host pane.Host, forms *canvas.Forms) *View {
	v := New(host, forms.Canvas, nil)
	v.answer = func(w *canvas.Widget, button *widgetset.Node) {
		if faulty, err := forms.Answer(w, button); err != nil {
			v.focusNode(w, faulty)
			host.Fail(err)
		}
	}
	return v
}

// Has reports whether the conversation has any widget.
func (v *View) Has() bool {
	_, current := v.canvas.Widgets()
	return current >= 0
}

// Title counts the widgets.
func (v *View) Title() string {
	if widgets, _ := v.canvas.Widgets(); len(widgets) > 0 {
		return "Canvas " + strconv.Itoa(len(widgets))
	}
	return "Canvas"
}

// Open shows a widget large and moves the user there. An empty id is the newest.
func (v *View) Open(id string) {
	if widgets, _ := v.canvas.Widgets(); id == "" && len(widgets) > 0 {
		id = widgets[len(widgets)-1].ID
	}
	v.canvas.Open(id)
	if p, ok := v.current(); ok {
		p.commandMode = false
	}
	v.host.Focus(workspace.Canvas)
}

// page returns the page of a widget, laid out for it as it is now.
func (v *View) page(w *canvas.Widget) *page {
	p := v.pages[w.ID]
	if p == nil {
		p = newPage()
		v.pages[w.ID] = p
	}
	p.sync(w, v.width)
	return p
}

// current returns the page of the open widget, if there is one.
func (v *View) current() (*page, bool) {
	widgets, current := v.canvas.Widgets()
	if current < 0 {
		clear(v.pages)
		clear(v.inlines)
		return nil, false
	}
	return v.page(widgets[current]), true
}

// Draw stacks the pinned widgets and the open one.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	v.width, v.sections = width, nil
	open, ok := v.current()
	if !ok {
		rows := termtext.Wrap(theme.Muted.Paint("No widgets yet.\n\nAsk the agent for a table, a chart, a plan or a form. They open here."), width)
		return pane.Frame{Rows: rows[:min(len(rows), height)]}
	}
	v.arrange(open, height)
	var frame pane.Frame
	for _, s := range v.sections {
		frame.Rows = append(frame.Rows, make([]string, s.y-len(frame.Rows))...)
		rows, caret := s.page.draw(s.height-1, focused && s.page == open)
		frame.Rows = append(append(frame.Rows, v.heading(s.page, s.page == open)), rows...)
		if caret != nil {
			frame.Cursor = &pane.Point{X: caret.X, Y: s.y + 1 + caret.Y}
		}
	}
	return frame
}

// arrange shares the height out. Where not all fit, the pinned ones get a third of it.
func (v *View) arrange(open *page, height int) {
	widgets, _ := v.canvas.Widgets()
	var pages []*page
	room := height / 3 / minSection
	for _, w := range slices.Backward(widgets) {
		if w.ID == open.widget.ID && w.Pinned {
			pages = append(pages, open)
		} else if w.Pinned && room > 0 {
			pages, room = append(pages, v.page(w)), room-1
		}
	}
	slices.Reverse(pages)
	if !slices.Contains(pages, open) {
		pages = append(pages, open)
	}
	// Each pinned widget needs its heading and a blank row besides its own.
	others := slices.DeleteFunc(slices.Clone(pages), func(p *page) bool { return p == open })
	slices.SortStableFunc(others, func(a, b *page) int { return a.sheet.Height - b.sheet.Height })
	heights := map[*page]int{open: height}
	budget := max(height/3, height-open.sheet.Height-1)
	for i, p := range others {
		heights[p] = min(p.sheet.Height+2, budget/(len(others)-i))
		budget, heights[open] = budget-heights[p], heights[open]-heights[p]
	}
	y := 0
	for _, p := range pages {
		own := min(heights[p], p.sheet.Height+1)
		v.sections = append(v.sections, section{p, y, own})
		y += min(heights[p], own+1)
	}
}

func (v *View) heading(p *page, open bool) string {
	notes := []string{p.widget.ID}
	if p.widget.Pinned {
		notes = append(notes, "pinned")
	}
	if spot, ok := p.spot(); open && ok && spot.Len() > p.height {
		notes = append(notes, fmt.Sprintf("row %d/%d", p.focus.Item+1, spot.Len()))
	} else if below := p.sheet.Height - p.top - p.height; below > 0 {
		notes = append(notes, fmt.Sprintf("%d more ↓", below))
	}
	title, sign := p.widget.Title(), "◇ "
	if open {
		title, sign = theme.Bold.Paint(title), "◆ "
	}
	right := " " + strings.Join(notes, " · ")
	left := termtext.Truncate(theme.Agent.Paint(sign)+title, max(v.width-termtext.Width(right)-1, v.width/2)) + " "
	rule := strings.Repeat("─", max(v.width-termtext.Width(left+right), 0))
	return withoutCardMarks(termtext.Slice(left+theme.Agent.Paint(rule)+theme.Muted.Paint(right), 0, v.width))
}
