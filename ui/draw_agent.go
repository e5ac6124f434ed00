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
func (v *chatView) drawAgent(box layout.Box) []string {
	const cardRoom = 5
	room := box.Height - 1
	if v.waits() || v.question.Waits() {
		room = box.Height - cardRoom
	}
	typing := box
	typing.X, typing.Width = box.X+1, box.Width-2
	v.input.Answering = v.answering()
	frame := v.input.Draw(typing.Width, max(min(room, max(box.Height*2/3, 14)), 1), v.composing())
	typing.Height = min(len(frame.Rows), box.Height)
	typing.Y = box.Y + box.Height - typing.Height
	v.place(v.input, frame, typing, func() { v.Focus(workspace.Agent) })

	above := box
	above.Height -= typing.Height
	var card []string
	if v.waits() {
		diffShows := slices.ContainsFunc(v.screen.boxes, func(b layout.Box) bool { return v.showsProposal(b.Pane) })
		card = v.cardRows(box.Width, min(above.Height, max(above.Height*3/4, 8)), diffShows)
		v.screen.cardShows = v.screen.cardShows || len(card) <= above.Height
	} else if v.question.Waits() {
		card = v.question.Draw(box.Width, above.Height)
	}
	card = card[:min(len(card), above.Height)]
	above.Height -= len(card)
	rows := make([]string, box.Height)
	under := copy(rows[:above.Height], v.drawTalk(above))
	copy(rows[under:], card)
	if !v.waits() && len(card) > 0 {
		asked := layout.Box{X: box.X, Y: box.Y + under, Width: box.Width, Height: len(card)}
		v.screen.areas = slices.Insert(v.screen.areas, 0, area{Box: asked, wheel: v.question.Scroll, click: func(y int) {
			v.Focus(workspace.Agent)
			v.question.Click(y)
		}})
	}
	for i, row := range frame.Rows[:typing.Height] {
		rows[box.Height-typing.Height+i] = " " + row
	}
	return rows
}

// drawTalk draws the transcript, or what stands in its place while it is empty.
func (v *chatView) drawTalk(box layout.Box) []string {
	switch {
	case box.Height < 1:
		return nil
	case v.session.Len() > 0:
		return v.drawView(v.transcript, box, func() {
			if v.stage.Arrangement().Focus != workspace.Agent {
				v.Focus(workspace.Agent)
			}
		})
	case v.welcoming():
		v.screen.areas = append(v.screen.areas, area{Box: box, click: v.welcome.Click})
		return v.welcome.Draw(box.Width, box.Height, v.choosing())
	}
	v.screen.areas = append(v.screen.areas, area{Box: box, click: func(int) { v.Focus(workspace.Agent) }})
	rows := []string{"", " " + theme.Bold.Paint(termtext.TruncateLeft(termtext.Line(v.chat.Workspace.Label()), box.Width-2)), ""}
	if greeting := v.voice.Greeting(); greeting != "" {
		for _, row := range pane.Paragraph(greeting + "\n")(box.Width - 2) {
			rows = append(rows, " "+theme.Agent.Paint(row))
		}
	}
	for _, tip := range [][2]string{
		{"@", "point at a file, lines or output"},
		{"/", "commands"},
		{"!", "run a shell command yourself"},
		{v.KeyOf("pane.next"), "go to the panes"},
		{v.KeyOf("mode"), "switch mode: ask, edits, plan"},
		{v.KeyOf("palette"), "everything else"},
	} {
		rows = append(rows, " "+theme.Accent.Paint(termtext.Fit(tip[0], 11))+theme.Muted.Paint(tip[1]))
	}
	return rows
}
