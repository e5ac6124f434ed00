package transcript

import (
	"cmp"
	"strings"

	"github.com/copane/copane/internal/panes/agent"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/markdown"
	"github.com/copane/copane/ui/internal/pane"
)

// Enter chooses the last item on screen, as the view gets the focus.
func (v *View) Enter() {
	if len(v.shown) > 0 {
		v.chosen = v.shown[len(v.shown)-1].item
	}
}

// Choose scrolls to a message and marks it.
func (v *View) Choose(message int) {
	v.Reveal(message)
	v.chosen, v.byAgent = item{message, textSlot}, false
}

// Commands returns the keys that work while the transcript has the focus.
func (v *View) Commands() []pane.Command {
	message := func() *entry { return v.entry(v.chosen.message) }
	exists := func() bool { return message().blocks(v.chosen.slot) > 0 }
	return append(pane.Motions(v.move, v.Page), []pane.Command{
		{ID: "transcript.open", Title: "Open or fold a call, reasoning or references", Keys: []string{"enter", "space"}, Hint: "open",
			Enabled: func() bool { return exists() && v.canOpen(v.chosen) }, Run: func() { v.open(v.chosen) }},
		{ID: "transcript.copy", Title: "Copy the message", Keys: []string{"y"}, Hint: "copy",
			Enabled: exists, Run: func() { v.host.Copy(message().source(v.chosen.slot)) }},
		{ID: "transcript.copy_code", Title: "Copy a code block of the message", Keys: []string{"c"}, Hint: "copy code",
			Enabled: func() bool { return v.chosen.slot == textSlot && hasFenceMark(message().Text) },
			Run:     func() { v.copyCode(codeBlocks(message().Text)) }},
		{ID: "transcript.point", Title: "Point at the message", Keys: []string{"@"}, Hint: "point",
			Enabled: exists, Run: v.point},
		{ID: "transcript.edit", Title: "Edit the message and send it again", Keys: []string{"e"}, Hint: "edit",
			Enabled: func() bool { return message().Role == session.User && !isGenerated(message().Message) },
			Run:     v.edit},
		{ID: "transcript.fork", Title: "Fork the conversation after the message", Keys: []string{"f"}, Hint: "fork",
			Enabled: exists, Run: v.fork},
	}...)
}

func (v *View) edit() {
	const words = "It goes back to the draft, in a copy of this conversation that ends before it."
	message := v.chosen.message
	v.confirmFork("Edit this message in a fork?", "edit", words, func() { v.host.Edit(message) })
}

func (v *View) fork() {
	const words = "You go on in a copy of this conversation that ends with this message."
	end := v.endOf(v.chosen.message)
	v.confirmFork("Fork after this message?", "fork", words, func() { v.host.Fork(end) })
}

// confirmFork does nothing if a compaction has moved the message while the question was open.
func (v *View) confirmFork(title, verb, words string, yes func()) {
	message := v.chosen.message
	serial := v.entry(message).serial
	v.host.Confirm(title, verb, pane.Paragraph(words+" The original stays under /sessions."), func() {
		if message >= v.session.Len() || v.entry(message).serial != serial {
			v.host.Say("The conversation has changed. Choose the message again.")
			return
		}
		yes()
	})
}

func (v *View) point() {
	pointer, ok := v.widgets.Pointer(v.entry(v.chosen.message).widget(v.chosen.slot))
	if !ok {
		pointer = agent.PointAt(v.chosen.message)
	}
	v.host.Point(pointer)
}

// endOf returns the length of the transcript up to a message and the results of its calls.
func (v *View) endOf(message int) int {
	for i := message + 1; i < v.session.Len() && len(v.entry(message).ToolCalls) > 0; i++ {
		if m := v.session.At(i); m.Role == session.Tool {
			return i + 1
		} else if !m.Local && !isGenerated(m) {
			break
		}
	}
	return message + 1
}

// move steps from item to item, but scrolls through one that is taller than the view.
func (v *View) move(rows int) {
	if len(v.shown) == 0 {
		return
	}
	edge := v.shown[0]
	if rows > 0 {
		edge = v.shown[max(len(v.shown)-2, 0)]
	}
	next, ok := v.neighbour(v.chosen, max(min(rows, 1), -1))
	if (rows == 1 || rows == -1) && ok && v.isShown(v.chosen) && v.isShown(next) {
		v.chosen = next
		return
	}
	if rows == 1 || rows == -1 {
		rows *= pane.WheelRows
	}
	v.Scroll(rows)
	v.place()
	switch {
	case rows >= pane.Far:
		v.Enter()
	case v.isShown(v.chosen) && rows > -pane.Far:
	case rows > 0 && v.isShown(edge.item):
		v.chosen = edge.item
	default:
		v.chosen = v.shown[min(1, len(v.shown)-1)].item
	}
}

func (v *View) canOpen(it item) bool {
	return it.slot != endingSlot && (it.slot != textSlot || v.entry(it.message).Role == session.User)
}

func (v *View) open(it item) {
	e := v.entry(it.message)
	if id := e.widget(it.slot); id != "" {
		v.widgets.Open(id)
		return
	}
	if it.slot == textSlot && !e.Summary && len(e.References)+len(e.Attachments) > 0 {
		v.host.Inspect(e.Message)
		return
	}
	v.opened[fold{e.serial, it.slot}] = !e.isOpen(it.slot)
	delete(e.rows, it.slot)
	if v.top.item == it {
		v.top = spot{item: it}
	}
	v.detached = true // the opened rows push what is below them, not what is above
}

// source returns a slot's text as it was written.
func (e *entry) source(slot int) string {
	switch i := slot - firstCall; {
	case slot == reasoningSlot:
		return e.Reasoning
	case slot == endingSlot:
		return e.Error
	case slot == textSlot && e.IsNotice():
		return strings.Join(e.Notices, "\n")
	case slot == textSlot && e.Role == session.User:
		return reference.Display(e.Text)
	case slot == textSlot:
		return e.Text
	case i < len(e.results):
		return outcome(e.results[i])
	default:
		return string(e.ToolCalls[i].Args)
	}
}

// hasFenceMark is a quick test for text that may hold a code block.
func hasFenceMark(text string) bool {
	return strings.Contains(text, "```") || strings.Contains(text, "~~~")
}

func codeBlocks(text string) []string {
	doc := markdown.New()
	doc.SetText(text)
	return doc.Code()
}

func (v *View) copyCode(blocks []string) {
	copyBlock := func(i int) { v.host.Copy(strings.TrimSuffix(blocks[i], "\n")) }
	switch len(blocks) {
	case 0:
		v.host.Say("That message has no code block.")
	case 1:
		copyBlock(0)
	default:
		v.host.Choose("Copy a code block", blocks, copyBlock)
	}
}

// CopyLast copies the newest reply, or a code block of the newest that has one. It reports whether there is one.
func (v *View) CopyLast(code bool) bool {
	for i := v.session.Len() - 1; i >= 0; i-- {
		m := v.session.At(i)
		if m.Role != session.Assistant || m.Local || m.Text == "" || code && !hasFenceMark(m.Text) {
			continue
		}
		if !code {
			v.host.Copy(m.Text)
			return true
		}
		if blocks := codeBlocks(m.Text); len(blocks) > 0 {
			v.copyCode(blocks)
			return true
		}
	}
	return false
}

// Unwrap returns the source of text that was selected on screen from a row on,
// so that a wrapped command is copied as one line. Text that the source does
// not hold as it is drawn, or holds twice with different spaces, comes back unchanged.
func (v *View) Unwrap(row int, selected string) string {
	if row < 0 || row >= len(v.shown) {
		return selected
	}
	source := v.entry(v.shown[row].message).source(v.shown[row].slot)
	wanted, _ := unspaced(selected)
	rest, offsets := unspaced(source)
	found := ""
	for at := strings.Index(rest, wanted); at >= 0 && wanted != ""; at = strings.Index(rest, wanted) {
		end := at + len(wanted)
		match := source[offsets[at] : offsets[end-1]+1]
		if found != "" && match != found {
			return selected
		}
		found, rest, offsets = match, rest[end:], offsets[end:]
	}
	return cmp.Or(found, selected)
}

// unspaced returns text without what wrapping adds or takes, and where each byte of that came from.
func unspaced(text string) (string, []int) {
	var b strings.Builder
	var offsets []int
	for i, r := range text {
		if !strings.ContainsRune(" \t\r\n│┃▌↳\uFFFD", r) {
			n, _ := b.WriteRune(r)
			for j := range n {
				offsets = append(offsets, i+j)
			}
		}
	}
	return b.String(), offsets
}

// Mouse scrolls, and opens or folds what is clicked.
func (v *View) Mouse(m pane.Mouse) {
	switch {
	case m.Wheel() != 0:
		v.Scroll(m.Wheel())
	case m.Kind != pane.Release || m.Y < 0 || m.Y >= len(v.shown):
	case v.detached && m.Y == len(v.shown)-1:
		v.Follow()
	case v.shown[m.Y].slot >= firstCall && v.shown[m.Y].block == widgetBlock:
		at := v.shown[m.Y]
		v.widgets.Click(v.entry(at.message).widget(at.slot), v.width, m.X-1, at.row)
	case v.shown[m.Y].block > 0:
		v.chosen = v.shown[m.Y].item
		if v.canOpen(v.chosen) {
			v.open(v.chosen)
		}
	}
}
