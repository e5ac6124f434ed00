package ui

import (
	"slices"
	"strings"
	"time"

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

func (v *chatView) draw() {
	s := &v.screen
	s.rows, s.cursor, s.areas, s.cardShows = make([]string, s.height), nil, s.areas[:0], false
	if s.width < leastWidth || s.height < leastHeight {
		copy(s.rows, termtext.Wrap("The window is too small. Enlarge it; nothing is lost.", s.width))
		v.cardDrawn(false)
		return
	}
	top, bottom := v.bannerRows(), v.statusRows()
	top = top[:min(len(top), s.height-leastHeight)]
	bottom = bottom[max(len(bottom)-(s.height-len(top)-leastHeight+1), 0):]
	copy(s.rows, top)
	copy(s.rows[s.height-len(bottom):], bottom)

	arrangement := v.stage.Arrangement()
	s.boxes = layout.Boxes(s.width, s.height-len(top)-len(bottom), v.tabs(), arrangement)
	s.unseen = v.stage.Cover(!s.shows(arrangement.Front))
	for _, box := range s.boxes {
		box.Y += len(top)
		v.drawBox(box)
	}
	if v.dialogs.Top() != nil {
		s.cursor, s.cardShows = v.dialogs.Draw(s.rows[:s.height-len(bottom)], s.width, v.keys), false
	}
	v.drawSelection()
	v.cardDrawn(s.cardShows)
	if v.dialogs.Busy() || v.session.Status().Running && !v.holds() && !v.question.Waits() {
		v.waker.at(time.Now().Truncate(dialog.SpinInterval).Add(dialog.SpinInterval))
	}
}

func (v *chatView) bannerRows() []string {
	if v.options.Banner == nil {
		return nil
	}
	rows := termtext.Wrap(termtext.Clean(v.options.Banner(v.KeyOf, v.composer.Queued())), v.screen.width-2)
	for i, row := range rows {
		rows[i] = (theme.Agent + theme.Reverse).Paint(termtext.Fit(" "+row, v.screen.width))
	}
	return rows
}

// drawBox adds a pane to the screen's rows. Every row passes termtext.Fit,
// which lets nothing through but text and colours.
func (v *chatView) drawBox(box layout.Box) {
	s := &v.screen
	inside := box
	inside.Y, inside.Height = box.Y+1, box.Height-1
	rows := []string{v.tabRow(box)}
	switch {
	case box.Pane == workspace.Agent:
		rows = append(rows, v.drawAgent(inside)...)
	case v.showsProposal(box.Pane):
		s.cardShows = s.cardShows || v.approval.reviewing
		rows = append(rows, v.drawView(v.approval.review, inside, v.openReview)...)
	default:
		rows = append(rows, v.drawView(v.panes[box.Pane], inside, func() { v.Focus(box.Pane) })...)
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
func (v *chatView) drawView(view pane.View, box layout.Box, focus func()) []string {
	frame := view.Draw(box.Width, box.Height, view == v.focused())
	v.place(view, frame, box, focus)
	return frame.Rows[:min(len(frame.Rows), box.Height)]
}

func (v *chatView) place(view pane.View, frame pane.Frame, box layout.Box, focus func()) {
	if frame.Cursor != nil && view == v.focused() {
		v.screen.cursor = &pane.Point{X: box.X + frame.Cursor.X, Y: box.Y + frame.Cursor.Y}
	}
	v.screen.areas = append(v.screen.areas, area{Box: box, view: view, click: func(int) { focus() }})
}

// tabRow is the rule over a box, with the titles of its panes set into it.
func (v *chatView) tabRow(box layout.Box) string {
	focus := v.stage.Arrangement().Focus
	line := theme.Muted
	if box.Pane == focus {
		line = theme.Accent
	}
	row := line.Paint("─")
	for _, id := range box.Tabs {
		title := " " + v.title(id) + " "
		tab := layout.Box{X: box.X + termtext.Width(row), Y: box.Y, Width: termtext.Width(title), Height: 1}
		v.screen.areas = append(v.screen.areas, area{Box: tab, click: func(int) { v.Focus(id) }})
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
	if v.stage.Arrangement().Zoom == box.Pane {
		end = theme.Muted.Paint(" "+v.KeyOf("pane.zoom")+" unzoom ") + line.Paint("─")
	}
	return row + line.Paint(strings.Repeat("─", max(box.Width-termtext.Width(row+end), 0))) + end
}

func (v *chatView) title(id workspace.Pane) string {
	switch {
	case id == workspace.Agent:
		return "Agent"
	case v.waits() && v.approval.tab == id:
		return termtext.Line(v.panes[id].Title()) + " ?"
	case id == v.screen.unseen:
		return termtext.Line(v.panes[id].Title()) + " •"
	}
	return termtext.Line(v.panes[id].Title())
}
