package ui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/layout"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const doubleClick = 400 * time.Millisecond

// pointer is the last press of the left button, and the text dragged over since.
type pointer struct {
	area      area
	from, to  pane.Point
	pressedAt time.Time
	down      bool
	selected  bool
}

func (v *chatView) mouse(msg tea.MouseMsg) {
	event := msg.Mouse()
	at, shift := pane.Point{X: event.X, Y: event.Y}, event.Mod&tea.ModShift != 0
	switch msg.(type) {
	case tea.MouseWheelMsg:
		v.wheel(at, event.Button)
	case tea.MouseClickMsg:
		if event.Button == tea.MouseLeft {
			v.press(at, shift)
		}
	case tea.MouseMotionMsg:
		v.drag(at)
	case tea.MouseReleaseMsg:
		v.release(at)
	}
}

// areaAt returns what lies under a cell. An open dialog covers everything else.
func (w *window) areaAt(at pane.Point) (area, bool) {
	if d := w.dialogs.Top(); d != nil {
		corner, size := w.dialogs.Inside()
		box := layout.Box{X: corner.X, Y: corner.Y, Width: size.X, Height: size.Y}
		return area{Box: box, view: d, click: func(int) {}}, box.Contains(at.X, at.Y)
	}
	i := slices.IndexFunc(w.screen.areas, func(a area) bool { return a.Contains(at.X, at.Y) })
	if i < 0 {
		return area{}, false
	}
	return w.screen.areas[i], true
}

func (a area) send(kind pane.MouseKind, at pane.Point, shift bool) {
	if a.view != nil {
		a.view.Mouse(pane.Mouse{Point: pane.Point{X: at.X - a.X, Y: at.Y - a.Y}, Kind: kind, Shift: shift})
	}
}

func (v *chatView) wheel(at pane.Point, button tea.MouseButton) {
	kind, vertical := map[tea.MouseButton]pane.MouseKind{tea.MouseWheelUp: pane.WheelUp, tea.MouseWheelDown: pane.WheelDown}[button]
	if a, ok := v.areaAt(at); ok && vertical {
		v.pointer.selected = false
		if a.view == v.panes[a.Pane] {
			v.stage.Scrolled(a.Pane)
		}
		a.send(kind, at, false)
		if a.wheel != nil {
			a.wheel(map[pane.MouseKind]int{pane.WheelUp: -pane.WheelRows, pane.WheelDown: pane.WheelRows}[kind])
		}
	}
}

func (v *chatView) press(at pane.Point, shift bool) {
	v.userActed()
	a, ok := v.areaAt(at)
	if !ok {
		if _, typing := v.dialogs.Top().(*dialog.Prompt); v.dialogs.Top() != nil && !typing {
			v.dialogs.Top().Close()
		}
		return
	}
	again := at == v.pointer.from && time.Since(v.pointer.pressedAt) < doubleClick
	v.pointer = pointer{area: a, from: at, to: at, pressedAt: time.Now(), down: true}
	opensReview := a.view == v.approval.review && !v.approval.reviewing
	a.click(at.Y - a.Y)
	if opensReview {
		return
	}
	a.send(pane.Click, at, shift)
	if again {
		a.send(pane.DoubleClick, at, shift)
	}
}

func (w *window) drag(at pane.Point) {
	p := &w.pointer
	if _, drags := p.area.view.(pane.Dragger); p.down && drags {
		p.area.send(pane.Drag, at, false)
	} else if p.down && (at != p.from || p.selected) {
		box := p.area.Box
		p.to = pane.Point{X: min(max(at.X, box.X), box.X+box.Width-1), Y: min(max(at.Y, box.Y), box.Y+box.Height-1)}
		p.selected = true
	}
}

func (v *chatView) release(at pane.Point) {
	p := &v.pointer
	if !p.down {
		return
	}
	p.down = false
	if !p.selected {
		p.area.send(pane.Release, at, false)
		return
	}
	var lines []string
	v.eachSelected(func(y, from, to int) {
		lines = append(lines, strings.TrimRight(termtext.Plain(termtext.Slice(v.screen.rows[y], from, to)), " "))
	})
	text := strings.Join(lines, "\n")
	if p.area.view == v.transcript {
		text = v.transcript.Unwrap(min(p.from.Y, p.to.Y)-p.area.Y, text)
	}
	if strings.TrimSpace(text) != "" {
		v.Copy(text)
	}
}

// eachSelected visits the selected columns of each row. A selection never leaves its pane.
func (w *window) eachSelected(visit func(y, from, to int)) {
	p := w.pointer
	first, last := p.from, p.to
	if last.Y < first.Y || last.Y == first.Y && last.X < first.X {
		first, last = last, first
	}
	for y := first.Y; p.selected && y <= min(last.Y, len(w.screen.rows)-1); y++ {
		from, to := p.area.X, p.area.X+p.area.Width
		if y == first.Y {
			from = first.X
		}
		if y == last.Y {
			to = last.X + 1
		}
		visit(y, from, to)
	}
}

func (w *window) drawSelection() {
	w.eachSelected(func(y, from, to int) {
		row := w.screen.rows[y]
		w.screen.rows[y] = termtext.Slice(row, 0, from) +
			theme.Reverse.Paint(termtext.Plain(termtext.Slice(row, from, to))) + termtext.Slice(row, to, w.screen.width)
	})
}
