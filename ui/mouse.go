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

func (m *model) mouse(msg tea.MouseMsg) {
	event := msg.Mouse()
	at, shift := pane.Point{X: event.X, Y: event.Y}, event.Mod&tea.ModShift != 0
	switch msg.(type) {
	case tea.MouseWheelMsg:
		m.wheel(at, event.Button)
	case tea.MouseClickMsg:
		if event.Button == tea.MouseLeft {
			m.press(at, shift)
		}
	case tea.MouseMotionMsg:
		m.drag(at)
	case tea.MouseReleaseMsg:
		m.release(at)
	}
}

// areaAt returns what lies under a cell. An open dialog covers everything else.
func (m *model) areaAt(at pane.Point) (area, bool) {
	if d := m.dialogs.Top(); d != nil {
		corner, size := m.dialogs.Inside()
		box := layout.Box{X: corner.X, Y: corner.Y, Width: size.X, Height: size.Y}
		return area{Box: box, view: d, click: func(int) {}}, box.Contains(at.X, at.Y)
	}
	i := slices.IndexFunc(m.screen.areas, func(a area) bool { return a.Contains(at.X, at.Y) })
	if i < 0 {
		return area{}, false
	}
	return m.screen.areas[i], true
}

func (a area) send(kind pane.MouseKind, at pane.Point, shift bool) {
	if a.view != nil {
		a.view.Mouse(pane.Mouse{Point: pane.Point{X: at.X - a.X, Y: at.Y - a.Y}, Kind: kind, Shift: shift})
	}
}

func (m *model) wheel(at pane.Point, button tea.MouseButton) {
	kind, vertical := map[tea.MouseButton]pane.MouseKind{tea.MouseWheelUp: pane.WheelUp, tea.MouseWheelDown: pane.WheelDown}[button]
	if a, ok := m.areaAt(at); ok && vertical {
		m.pointer.selected = false
		if a.view == m.panes[a.Pane] {
			m.stage.Scrolled(a.Pane)
		}
		if a.send(kind, at, false); a.wheel != nil {
			a.wheel(map[pane.MouseKind]int{pane.WheelUp: -pane.WheelRows, pane.WheelDown: pane.WheelRows}[kind])
		}
	}
}

func (m *model) press(at pane.Point, shift bool) {
	m.userActed()
	a, ok := m.areaAt(at)
	if !ok {
		if _, typing := m.dialogs.Top().(*dialog.Prompt); m.dialogs.Top() != nil && !typing {
			m.dialogs.Top().Close()
		}
		return
	}
	again := at == m.pointer.from && time.Since(m.pointer.pressedAt) < doubleClick
	m.pointer = pointer{area: a, from: at, to: at, pressedAt: time.Now(), down: true}
	opensReview := a.view == m.approval.review && !m.approval.reviewing
	if a.click(at.Y - a.Y); opensReview {
		return
	}
	if a.send(pane.Click, at, shift); again {
		a.send(pane.DoubleClick, at, shift)
	}
}

func (m *model) drag(at pane.Point) {
	p := &m.pointer
	if _, drags := p.area.view.(pane.Dragger); p.down && drags {
		p.area.send(pane.Drag, at, false)
	} else if p.down && (at != p.from || p.selected) {
		box := p.area.Box
		p.to = pane.Point{X: min(max(at.X, box.X), box.X+box.Width-1), Y: min(max(at.Y, box.Y), box.Y+box.Height-1)}
		p.selected = true
	}
}

func (m *model) release(at pane.Point) {
	p := &m.pointer
	if !p.down {
		return
	}
	if p.down = false; !p.selected {
		p.area.send(pane.Release, at, false)
		return
	}
	var lines []string
	m.eachSelected(func(y, from, to int) {
		lines = append(lines, strings.TrimRight(termtext.Plain(termtext.Slice(m.screen.rows[y], from, to)), " "))
	})
	text := strings.Join(lines, "\n")
	if p.area.view == m.transcript {
		text = m.transcript.Unwrap(min(p.from.Y, p.to.Y)-p.area.Y, text)
	}
	if strings.TrimSpace(text) != "" {
		m.Copy(text)
	}
}

// eachSelected visits the selected columns of each row. A selection never leaves its pane.
func (m *model) eachSelected(visit func(y, from, to int)) {
	p := m.pointer
	first, last := p.from, p.to
	if last.Y < first.Y || last.Y == first.Y && last.X < first.X {
		first, last = last, first
	}
	for y := first.Y; p.selected && y <= min(last.Y, len(m.screen.rows)-1); y++ {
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

func (m *model) drawSelection() {
	m.eachSelected(func(y, from, to int) {
		row := m.screen.rows[y]
		m.screen.rows[y] = termtext.Slice(row, 0, from) +
			theme.Reverse.Paint(termtext.Plain(termtext.Slice(row, from, to))) + termtext.Slice(row, to, m.screen.width)
	})
}
