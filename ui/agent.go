package ui

import (
	"slices"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/layout"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// drawAgent stacks the transcript, the waiting card and the composer. The card
// stays in sight however the transcript is scrolled.
func (m *model) drawAgent(box layout.Box) []string {
	const cardRoom = 5
	room := box.Height - 1
	if m.waits() || m.question.Waits() {
		room = box.Height - cardRoom
	}
	typing := box
	typing.X, typing.Width = box.X+1, box.Width-2
	m.input.Answering = m.answering()
	frame := m.input.Draw(typing.Width, max(min(room, max(box.Height*2/3, 14)), 1), m.composing())
	typing.Height = min(len(frame.Rows), box.Height)
	typing.Y = box.Y + box.Height - typing.Height
	m.place(m.input, frame, typing, func() { m.Focus(workspace.Agent) })

	above := box
	above.Height -= typing.Height
	var card []string
	if m.waits() {
		diffShows := slices.ContainsFunc(m.screen.boxes, func(b layout.Box) bool { return m.showsProposal(b.Pane) })
		card = m.cardRows(box.Width, min(above.Height, max(above.Height*3/4, 8)), diffShows)
		m.screen.cardShows = m.screen.cardShows || len(card) <= above.Height
	} else if m.question.Waits() {
		card = m.question.Draw(box.Width, above.Height)
	}
	card = card[:min(len(card), above.Height)]
	above.Height -= len(card)
	rows := make([]string, box.Height)
	under := copy(rows[:above.Height], m.drawTalk(above))
	copy(rows[under:], card)
	if !m.waits() && len(card) > 0 {
		asked := layout.Box{X: box.X, Y: box.Y + under, Width: box.Width, Height: len(card)}
		m.screen.areas = slices.Insert(m.screen.areas, 0, area{Box: asked, wheel: m.question.Scroll, click: func(y int) {
			m.Focus(workspace.Agent)
			m.question.Click(y)
		}})
	}
	for i, row := range frame.Rows[:typing.Height] {
		rows[box.Height-typing.Height+i] = " " + row
	}
	return rows
}

// drawTalk draws the transcript, or what stands in its place while it is empty.
func (m *model) drawTalk(box layout.Box) []string {
	switch {
	case box.Height < 1:
		return nil
	case m.session.Len() > 0:
		return m.drawView(m.transcript, box, func() {
			if m.stage.Arrangement().Focus != workspace.Agent {
				m.Focus(workspace.Agent)
			}
		})
	case m.welcoming():
		m.screen.areas = append(m.screen.areas, area{Box: box, click: m.welcome.Click})
		return m.welcome.Draw(box.Width, box.Height, m.choosing())
	}
	m.screen.areas = append(m.screen.areas, area{Box: box, click: func(int) { m.Focus(workspace.Agent) }})
	rows := []string{"", " " + theme.Bold.Paint(termtext.TruncateLeft(termtext.Line(m.desk.Workspace.Label()), box.Width-2)), ""}
	if greeting := m.voice().Greeting(); greeting != "" {
		for _, row := range pane.Paragraph(greeting + "\n")(box.Width - 2) {
			rows = append(rows, " "+theme.Agent.Paint(row))
		}
	}
	for _, tip := range [][2]string{
		{"@", "point at a file, lines or output"},
		{"/", "commands"},
		{"!", "run a shell command yourself"},
		{m.KeyOf("pane.next"), "go to the panes"},
		{m.KeyOf("mode"), "switch mode: ask, edits, plan"},
		{m.KeyOf("palette"), "everything else"},
	} {
		rows = append(rows, " "+theme.Accent.Paint(termtext.Fit(tip[0], 11))+theme.Muted.Paint(tip[1]))
	}
	return rows
}
