package ui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/layout"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// Below this size nothing can be read, so nothing can be approved either.
const leastWidth, leastHeight = 20, 6

// screen is the frame being drawn, and afterwards what the mouse points into.
type screen struct {
	width, height int
	rows          []string
	cursor        *pane.Point
	areas         []area
	cardShows     bool
	boxes         []layout.Box
	unseen        workspace.Pane // a tab with news from the agent, and no room to show
}

func (s *screen) shows(id workspace.Pane) bool {
	return slices.ContainsFunc(s.boxes, func(b layout.Box) bool { return b.Pane == id })
}

// An area is where a view or a tab was drawn.
type area struct {
	layout.Box
	view  pane.View      // nil for what only takes clicks
	click func(y int)    // puts the focus there
	wheel func(rows int) // for what is not a view
}

func (m *model) View() tea.View {
	m.draw()
	view := tea.View{Content: strings.Join(m.screen.rows, "\n"), AltScreen: true, ReportFocus: true}
	if m.options.Settings.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if c := m.screen.cursor; c != nil {
		view.Cursor = tea.NewCursor(min(c.X, m.screen.width-1), min(c.Y, m.screen.height-1))
	}
	return view
}

func (m *model) draw() {
	s := &m.screen
	s.rows, s.cursor, s.areas, s.cardShows = make([]string, s.height), nil, s.areas[:0], false
	if s.width < leastWidth || s.height < leastHeight {
		copy(s.rows, termtext.Wrap("The window is too small. Enlarge it; nothing is lost.", s.width))
		m.cardDrawn(false)
		return
	}
	top, bottom := m.bannerRows(), m.statusRows()
	top = top[:min(len(top), s.height-leastHeight)]
	bottom = bottom[max(len(bottom)-(s.height-len(top)-leastHeight+1), 0):]
	copy(s.rows, top)
	copy(s.rows[s.height-len(bottom):], bottom)

	arrangement := m.stage.Arrangement()
	s.boxes = layout.Boxes(s.width, s.height-len(top)-len(bottom), m.tabs(), arrangement)
	s.unseen = m.stage.Cover(!s.shows(arrangement.Front))
	for _, box := range s.boxes {
		box.Y += len(top)
		m.drawBox(box)
	}
	if m.dialogs.Top() != nil {
		s.cursor, s.cardShows = m.dialogs.Draw(s.rows[:s.height-len(bottom)], s.width, m.keys), false
	}
	m.drawSelection()
	m.cardDrawn(s.cardShows)
	if m.dialogs.Busy() || m.session.Status().Running && !m.holds() && !m.question.Waits() {
		m.waker.at(time.Now().Truncate(dialog.SpinInterval).Add(dialog.SpinInterval))
	}
}

func (m *model) bannerRows() []string {
	if m.options.Banner == nil {
		return nil
	}
	rows := termtext.Wrap(termtext.Clean(m.options.Banner(m.KeyOf, m.composer.Queued())), m.screen.width-2)
	for i, row := range rows {
		rows[i] = (theme.Agent + theme.Reverse).Paint(termtext.Fit(" "+row, m.screen.width))
	}
	return rows
}

// drawBox adds a pane to the screen's rows. Every row passes termtext.Fit,
// which lets nothing through but text and colours.
func (m *model) drawBox(box layout.Box) {
	s := &m.screen
	inside := box
	inside.Y, inside.Height = box.Y+1, box.Height-1
	rows := []string{m.tabRow(box)}
	switch {
	case box.Pane == workspace.Agent:
		rows = append(rows, m.drawAgent(inside)...)
	case m.showsProposal(box.Pane):
		s.cardShows = s.cardShows || m.approval.reviewing
		rows = append(rows, m.drawView(m.approval.review, inside, m.openReview)...)
	default:
		rows = append(rows, m.drawView(m.panes[box.Pane], inside, func() { m.Focus(box.Pane) })...)
	}
	border, joint := "", ""
	if box.X > 0 {
		border, joint = theme.Muted.Paint("│"), theme.Muted.Paint("┬")
	}
	for y := range box.Height {
		row, edge := "", border
		if y == 0 {
			edge = joint
		}
		if y < len(rows) {
			row = rows[y]
		}
		s.rows[box.Y+y] += edge + termtext.Fit(row, box.Width)
	}
}

// drawView draws a view in a box, and records it for the cursor and the mouse.
func (m *model) drawView(view pane.View, box layout.Box, focus func()) []string {
	frame := view.Draw(box.Width, box.Height, view == m.focused())
	m.place(view, frame, box, focus)
	return frame.Rows[:min(len(frame.Rows), box.Height)]
}

func (m *model) place(view pane.View, frame pane.Frame, box layout.Box, focus func()) {
	if frame.Cursor != nil && view == m.focused() {
		m.screen.cursor = &pane.Point{X: box.X + frame.Cursor.X, Y: box.Y + frame.Cursor.Y}
	}
	m.screen.areas = append(m.screen.areas, area{Box: box, view: view, click: func(int) { focus() }})
}

// tabRow is the rule over a box, with the titles of its panes set into it.
func (m *model) tabRow(box layout.Box) string {
	focus := m.stage.Arrangement().Focus
	line := theme.Muted
	if box.Pane == focus {
		line = theme.Accent
	}
	row := line.Paint("─")
	for _, id := range box.Tabs {
		title := " " + m.title(id) + " "
		tab := layout.Box{X: box.X + termtext.Width(row), Y: box.Y, Width: termtext.Width(title), Height: 1}
		m.screen.areas = append(m.screen.areas, area{Box: tab, click: func(int) { m.Focus(id) }})
		switch id {
		case focus:
			row += (theme.Bold + theme.Accent + theme.Reverse).Paint(title)
		case box.Pane:
			row += theme.Bold.Paint(title)
		default:
			row += theme.Muted.Paint(title)
		}
	}
	end := ""
	if m.stage.Arrangement().Zoom == box.Pane {
		end = theme.Muted.Paint(" "+m.KeyOf("pane.zoom")+" unzoom ") + line.Paint("─")
	}
	return row + line.Paint(strings.Repeat("─", max(box.Width-termtext.Width(row+end), 0))) + end
}

func (m *model) title(id workspace.Pane) string {
	switch {
	case id == workspace.Agent:
		return "Agent"
	case m.waits() && m.approval.tab() == id:
		return termtext.Line(m.panes[id].Title()) + " ?"
	case id == m.screen.unseen:
		return termtext.Line(m.panes[id].Title()) + " •"
	}
	return termtext.Line(m.panes[id].Title())
}
