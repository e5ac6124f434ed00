package transcript

import (
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/markdown"
	"github.com/copane/copane/ui/internal/theme"
)

// The slots of a message, top to bottom. Call i is in slot firstCall+i.
const (
	reasoningSlot = iota
	textSlot
	endingSlot
	firstCall
)

// An entry is a message as it is laid out. Block 0 of each slot is the gap above it.
type entry struct {
	view *View
	session.Message
	index            int
	serial, revision uint64
	frame            int

	results   []session.ToolResult
	afterCall bool // the rows above are calls too
	last      bool // no reply or question follows

	text, reasoning *markdown.Doc
	rows            map[int][]string // by slot, for what is not Markdown
	drawnFor        cacheKey
}

// A cacheKey is all that cached rows depend on.
type cacheKey struct {
	width, theme       int
	revision, answered uint64
	running            bool
}

// entry returns message i, read at most once a frame so that a frame is consistent.
func (v *View) entry(i int) *entry {
	serial, revision := v.session.Version(i)
	e := v.entries[serial]
	if e == nil {
		e = &entry{view: v, index: i, serial: serial, revision: revision + 1, frame: -1}
		before := v.session.At(i - 1)
		e.afterCall = before.Role == session.Tool || before.Caller != ""
		v.entries[serial] = e
	}
	if e.frame != v.frame {
		e.frame = v.frame
		e.refresh(revision)
	}
	return e
}

func (e *entry) refresh(revision uint64) {
	v := e.view
	if revision != e.revision {
		e.Message, e.revision = v.session.At(e.index), revision
		if e.Role == session.Assistant {
			e.text, e.reasoning = updatedDoc(e.text, e.Text), updatedDoc(e.reasoning, e.Reasoning)
		}
	}
	now := cacheKey{width: v.width, theme: theme.Version, revision: revision}
	if e.Caller != "" {
		e.results, now.running = e.ToolResults, e.Partial
	} else if len(e.ToolCalls) > 0 || e.Partial {
		now.answered = e.readResults()
		now.running = e.last && v.status.Running
	}
	if now != e.drawnFor {
		e.rows, e.drawnFor = map[int][]string{}, now
	}
}

func updatedDoc(doc *markdown.Doc, text string) *markdown.Doc {
	if text == "" {
		return nil
	}
	if doc == nil {
		doc = markdown.New()
	}
	doc.SetText(text)
	return doc
}

// readResults looks past notes and notices for the tool message, and returns its revision.
func (e *entry) readResults() (revision uint64) {
	s := e.view.session
	e.results, e.last = nil, false
	for i := e.index + 1; i < s.Len(); i++ {
		_, version := s.Version(i)
		switch m := s.At(i); {
		case m.Role == session.Tool:
			e.results, revision = m.ToolResults, version+1
		case !m.Local && !isGenerated(m):
			return revision
		}
	}
	e.last = true
	return revision
}

// isGenerated reports whether a message has the user's role but is not their words.
func isGenerated(m session.Message) bool { return m.Summary || m.IsNotice() }

func (e *entry) slots() int { return firstCall + len(e.ToolCalls) }

func (e *entry) isOpen(slot int) bool { return e.view.opened[fold{e.serial, slot}] }

// widgetBlock is where a call that showed a widget has it: under its gap and its row.
const widgetBlock = 2

// widget returns the id of the widget that a slot's call showed, or "".
func (e *entry) widget(slot int) string {
	if i := slot - firstCall; i >= 0 && i < len(e.results) {
		id, _ := canvas.IDOf(e.results[i])
		return id
	}
	return ""
}

// blocks counts a slot's blocks. An empty slot has none, not even its gap.
func (e *entry) blocks(slot int) int {
	switch {
	case slot >= e.slots(), e.Role == session.Tool, e.Role == "":
		return 0
	case slot == reasoningSlot && e.reasoning != nil && e.isOpen(slot):
		return 2 + e.reasoning.Blocks()
	case slot == textSlot && e.text != nil && e.text.Blocks() > 0:
		return 1 + e.text.Blocks()
	case e.widget(slot) != "":
		return widgetBlock + 1
	case slot == reasoningSlot && e.reasoning != nil,
		slot == textSlot && e.Role == session.User,
		slot == endingSlot && (e.Error != "" || e.Partial && !e.drawnFor.running),
		slot >= firstCall && !e.isHidden(slot-firstCall):
		return 2
	}
	return 0
}

func (e *entry) block(slot, block int) []string {
	width := e.view.width
	switch {
	case block >= e.blocks(slot):
		return nil
	case block == 0 && e.followsCall(slot):
		return nil
	case block == 0:
		return []string{""}
	case slot == textSlot && e.text != nil:
		return e.text.Block(block-1, width)
	case slot == reasoningSlot && block > 1:
		return quoted(e.reasoning.Block(block-2, max(width-2, 1)))
	case slot >= firstCall && block == widgetBlock:
		return e.view.widgets.Inline(e.widget(slot), width)
	case slot >= firstCall && slot-firstCall >= len(e.results):
		return e.pendingRows(slot - firstCall)
	}
	rows, ok := e.rows[slot]
	if !ok {
		rows = e.layOut(slot)
		e.rows[slot] = rows
	}
	return rows
}

// followsCall reports whether a slot is a call straight under another, which needs no gap.
func (e *entry) followsCall(slot int) bool {
	return slot > firstCall || slot == firstCall && e.afterCall && e.blocks(reasoningSlot)+e.blocks(textSlot) == 0
}

func (e *entry) layOut(slot int) []string {
	switch {
	case slot == reasoningSlot:
		return e.reasoningRows()
	case slot == textSlot && isGenerated(e.Message):
		return e.noticeRows()
	case slot == textSlot:
		return e.userRows()
	case slot == endingSlot:
		return e.endingRows()
	}
	return e.resultRows(slot - firstCall)
}

// quoted sets rows off from the reply: muted, behind a line.
func quoted(rows []string) []string {
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = theme.Muted.Paint("│ " + row)
	}
	return rows
}

// wrapAfter wraps text behind a mark, and indents the rows after the first.
func wrapAfter(mark, text string, width int) []string {
	indent := termtext.Width(mark)
	rows := termtext.Wrap(strings.TrimRight(text, "\n"), width-indent)
	for i := range rows {
		rows[i] = mark + rows[i]
		mark = termtext.Spaces(indent)
	}
	return rows
}
