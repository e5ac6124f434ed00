package input

import (
	"fmt"
	"slices"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/theme"
)

const entryRows = 4

func (i *Input) drawQueue(queue composer.Queue, width, height int) []line {
	if queue.Len == 0 || height == 0 {
		return nil
	}
	var footer []line
	if queue.Paused && queue.Editing < 0 && height > 1 {
		resume := fmt.Sprintf("Paused. %s on an empty draft resumes.", i.host.KeyOf(sendID))
		footer = []line{{text: theme.Warn.Paint(resume)}}
	}
	rows := min(queue.Len, entryRows, height-len(footer))
	if rows < queue.Len && rows > 1 {
		rows--
		footer = slices.Insert(footer, 0, line{text: theme.Muted.Paint(fmt.Sprintf("and %d more", queue.Len-rows))})
	}
	var lines []line
	from, to := window(&i.queue, queue.Len, rows, max(queue.Editing, 0))
	for n := from; n < to; n++ {
		lines = append(lines, line{drawEntry(n, i.composer.Entry(n), width), func(int) { i.composer.EditEntry(n) }})
	}
	return append(lines, footer...)
}

func drawEntry(n int, entry composer.Entry, width int) string {
	label, style, note := fmt.Sprintf("queued %d", n+1), theme.Muted, ""
	switch entry.State {
	case composer.EntryPaused:
		label = fmt.Sprintf("paused %d", n+1)
	case composer.EntryEditing:
		style, note = theme.Accent+theme.Bold, "editing"
	case composer.EntryReading:
		label, note = "sending ", "reading…"
	case composer.EntrySteering:
		label, style, note = "steering", theme.Agent, "next step"
	}
	if entry.Attachments > 0 {
		note = fmt.Sprintf("+%d attached %s", entry.Attachments, note)
	}
	return termtext.Spread(style.Paint(label)+"  "+termtext.Line(entry.Text), style.Paint(note), width)
}
