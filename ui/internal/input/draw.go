package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	prompt      = "› "
	promptWidth = 2

	// The most rows that each part takes.
	textRows   = 12
	noticeRows = 3
	offerRows  = 4
)

// Draw returns only the rows that it needs, and at most maxHeight.
func (i *Input) Draw(width, maxHeight int, focused bool) pane.Frame {
	view, mode := i.composer.View(), i.composer.Mode()
	ruleRows := min(maxHeight-1, 1)
	// The text always gets a few rows. The other parts get the rest, in this order.
	room := maxHeight - ruleRows - min(max(maxHeight/5, 1), 3)
	fit := func(lines []line) []line {
		lines = lines[:min(len(lines), room)]
		room -= len(lines)
		return lines
	}
	notice := fit(drawNotice(view.Notice, width))
	menu := fit(i.drawMenu(view.Menu, width, max(room-min(view.Queue.Len+len(view.Chips), 2), min(room, 2)), focused))
	chips := fit(i.drawChips(view.Chips, width, room-min(view.Queue.Len, 1)))
	queue := fit(i.drawQueue(view.Queue, width, room))
	offer := fit(i.drawOffer(view.Offer, width))
	lines := slices.Concat(menu, offer, queue, notice, chips)

	layout := i.composer.Layout(width-promptWidth, min(maxHeight-ruleRows-len(lines), textRows))
	if ruleRows > 0 {
		lines = append(lines, drawRule(i.ruleLabel(mode, view), layout, width))
	}
	i.text, i.textTop = layout.Rows, len(lines)
	i.drawn = slices.Concat(lines, i.drawText(layout, mode, focused))

	var frame pane.Frame
	for _, l := range i.drawn {
		frame.Rows = append(frame.Rows, termtext.Truncate(l.text, width))
	}
	if focused {
		frame.Cursor = &pane.Point{X: min(promptWidth+layout.X, width-1), Y: i.textTop + layout.Y}
	}
	return frame
}

func (i *Input) drawText(layout composer.Layout, mode composer.Mode, focused bool) []line {
	lead, plain := theme.Accent+theme.Bold, theme.Plain
	switch {
	case mode == composer.ModeShell:
		lead, plain = theme.Warn+theme.Bold, theme.Warn
	case !focused:
		lead = theme.Muted
	}
	var lines []line
	for y, runs := range layout.Rows {
		text := termtext.Spaces(promptWidth)
		if y == 0 {
			text = lead.Paint(prompt)
		}
		for _, run := range runs {
			style := plain
			switch run.Kind {
			case composer.RunChip:
				style = theme.Chip + theme.Underline
			case composer.RunPaste:
				style = theme.Chip
			case composer.RunOffered:
				style = theme.Agent
			}
			text += style.Paint(run.Text)
		}
		lines = append(lines, line{text, func(x int) { i.composer.Place(x-promptWidth, y) }})
	}
	if i.composer.Text() == "" && mode != composer.ModeSearching && mode != composer.ModeEditing {
		lines[0].text += theme.Muted.Paint("Ask, @ to mention, / for commands")
	}
	return lines
}

// ruleLabel says what will become of the text, when that is anything but a message sent now.
func (i *Input) ruleLabel(mode composer.Mode, view composer.View) string {
	switch {
	case mode == composer.ModePicking && i.menuScrolls:
		return theme.Muted.Paint(fmt.Sprintf("%d of %d", view.Menu.Selected+1, len(view.Menu.Rows)))
	case mode == composer.ModeShell:
		return theme.Warn.Paint("shell command")
	case mode == composer.ModeSearching:
		return theme.Accent.Paint("search earlier messages")
	case i.Answering:
		return theme.Agent.Paint("your answer")
	case mode == composer.ModeQueueing && i.composer.Can(composer.Clear):
		when := "after this turn"
		if view.Queue.Paused {
			when = "joins the pause"
		}
		return theme.Muted.Paint(fmt.Sprintf("%s %s · %s next step", i.host.KeyOf(sendID), when, i.host.KeyOf(steerID)))
	}
	if n := view.Queue.Editing; n >= 0 {
		return theme.Accent.Paint(fmt.Sprintf("editing queued %d of %d · held till saved", n+1, view.Queue.Len))
	}
	return ""
}

func drawRule(label string, layout composer.Layout, width int) line {
	more := ""
	if layout.Above {
		more += "↑"
	}
	if layout.Below {
		more += "↓"
	}
	if more != "" {
		more = " " + more + " more"
	}
	if label != "" {
		label = theme.Muted.Paint("─ ") + label + " "
	}
	dashes := strings.Repeat("─", max(width-termtext.Width(label+more), 0))
	return line{text: label + theme.Muted.Paint(dashes+more)}
}

func drawNotice(notice string, width int) []line {
	var lines []line
	for _, row := range wrapped(notice, width, noticeRows) {
		lines = append(lines, line{text: theme.Warn.Paint(row)})
	}
	return lines
}

func (i *Input) drawOffer(offer string, width int) []line {
	if offer == "" {
		return nil
	}
	bar := theme.Agent.Paint("┃ ")
	keys := fmt.Sprintf("%s take · %s dismiss", i.host.KeyOf(takeID), i.host.KeyOf(dismissID))
	lines := []line{{text: bar + theme.Agent.Paint("Agent's draft") + "  " + theme.Muted.Paint(keys)}}
	for _, row := range wrapped(offer, width-2, offerRows-1) {
		lines = append(lines, line{bar + row, func(int) { i.composer.Do(composer.TakeOffer) }})
	}
	return lines
}

// wrapped returns the first rows of text, and marks the last if there is more.
func wrapped(text string, width, most int) []string {
	if text == "" {
		return nil
	}
	const bytesPerCell = 8
	head := text[:min(len(text), max(width, 1)*most*bytesPerCell)]
	rows := termtext.Wrap(termtext.Clean(head), width)
	if len(rows) > most || len(head) < len(text) {
		rows = rows[:min(len(rows), most)]
		rows[len(rows)-1] += "…"
	}
	return rows
}
