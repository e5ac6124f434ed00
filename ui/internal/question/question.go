// Package question draws a question from the agent, and keeps what is chosen.
// The composer keeps the focus throughout.
package question

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A View is the question that waits, if any.
type View struct {
	session.Question
	// Begun says that the draft was there before the question, and so is no answer to it.
	Begun bool

	answer func(id uint64, answers []string)
	cursor int // -1 until the user moves: a stray Enter picks nothing
	ticked []bool

	// The body, which is the text and then the choices, as last drawn.
	owners    []int // the choice on each of its rows, or -1
	top, room int
}

// New returns a view with no question.
func New(answer func(id uint64, answers []string)) *View { return &View{answer: answer} }

// Show takes up a question, or the zero one for none. It reports whether a new question now waits.
func (v *View) Show(q session.Question, draftBegun bool) bool {
	if q.ID == v.ID {
		v.Begun = v.Begun && draftBegun
		return false
	}
	*v = View{Question: q, Begun: draftBegun, answer: v.answer, cursor: -1, ticked: make([]bool, len(q.Choices))}
	return v.Waits()
}

// Waits reports whether there is a question.
func (v *View) Waits() bool { return v.ID != 0 }

// Reply answers with typed text, beside whatever is ticked. Numbers name choices.
func (v *View) Reply(text string) {
	var named []string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > len(v.Choices) || !v.numbered() || len(named) > 0 && !v.Multiple {
			named = nil
			break
		}
		named = append(named, v.Choices[n-1])
	}
	if named == nil {
		named = []string{text}
	}
	answers := v.tickedChoices()
	for _, answer := range named {
		if !slices.Contains(answers, answer) {
			answers = append(answers, answer)
		}
	}
	v.answer(v.ID, answers)
}

// numbered is false if a choice starts with a digit: "2" must then mean two.
func (v *View) numbered() bool {
	return !slices.ContainsFunc(v.Choices, func(choice string) bool { return choice[0] >= '0' && choice[0] <= '9' })
}

func (v *View) tickedChoices() (choices []string) {
	for i, ticked := range v.ticked {
		if ticked {
			choices = append(choices, v.Choices[i])
		}
	}
	return choices
}

func (v *View) pick() {
	if ticked := v.tickedChoices(); len(ticked) > 0 {
		v.answer(v.ID, ticked)
	} else {
		v.answer(v.ID, v.Choices[v.cursor:v.cursor+1])
	}
}

func (v *View) tick() { v.ticked[v.cursor] = !v.ticked[v.cursor] }

// step moves the cursor round the choices. It starts from those in sight, if any are.
func (v *View) step(by int) {
	inSight := slices.DeleteFunc(slices.Clone(v.window()), func(choice int) bool { return choice < 0 })
	switch count := len(v.Choices); {
	case v.cursor >= 0:
		v.cursor = (v.cursor + by + count) % count
	case by < 0:
		v.cursor = count - 1
	case len(inSight) > 0:
		v.cursor = inSight[0]
	default:
		v.cursor = 0
	}
}

func (v *View) window() []int { return v.owners[v.top:min(v.top+v.room, len(v.owners))] }

// Scroll moves the text by rows.
func (v *View) Scroll(rows int) { v.scrollTo(v.top + rows) }

func (v *View) scrollTo(top int) { v.top = max(min(top, len(v.owners)-v.room), 0) }

// page drops the cursor, so that Enter picks nothing out of sight.
func (v *View) page(by int) {
	v.cursor = -1
	v.scrollTo(v.top + by*max(v.room-1, 1))
}

// Commands returns the question's keys. free says that the composer has the
// focus and is empty, and skippable that no approval uses the same key.
func (v *View) Commands(free, skippable func() bool) []pane.Command {
	choosing := func() bool { return len(v.Choices) > 0 && free() }
	chosen := func() bool { return choosing() && v.cursor >= 0 }
	ready := func() bool { return chosen() || choosing() && slices.Contains(v.ticked, true) }
	overflows := func() bool { return len(v.owners) > v.room && free() }
	return []pane.Command{
		{ID: "question.pick", Title: "Answer with the choice", Keys: []string{"enter"}, Hint: "answer", Enabled: ready, Run: v.pick},
		{ID: "question.tick", Title: "Tick the choice", Keys: []string{"space"}, Hint: "tick", Enabled: func() bool { return chosen() && v.Multiple }, Run: v.tick},
		{ID: "question.down", Title: "Next choice", Keys: []string{"down"}, Hint: "choose", Enabled: choosing, Run: func() { v.step(1) }},
		{ID: "question.up", Title: "Previous choice", Keys: []string{"up"}, Enabled: choosing, Run: func() { v.step(-1) }},
		{ID: "question.page_down", Title: "On through a long question", Keys: []string{"pgdown"}, Motion: true, Enabled: overflows, Run: func() { v.page(1) }},
		{ID: "question.page_up", Title: "Back through a long question", Keys: []string{"pgup"}, Motion: true, Enabled: overflows, Run: func() { v.page(-1) }},
		{ID: "question.skip", Title: "Skip the question", Keys: []string{"ctrl+n"}, Hint: "skip", Enabled: func() bool { return v.Waits() && skippable() }, Run: func() { v.answer(v.ID, nil) }},
	}
}

// headRows is how many drawn rows come before the body.
const headRows = 2

// Click picks or ticks the choice on a drawn row. The title pages back, and the last row on.
func (v *View) Click(y int) {
	window := v.window()
	y -= headRows
	switch {
	case y == -1:
		v.page(-1)
	case y == len(window):
		v.page(1)
	case y < 0 || y > len(window) || window[y] < 0:
	case v.Multiple:
		v.cursor = window[y]
		v.tick()
	default:
		v.cursor = window[y]
		v.pick()
	}
}

// Draw returns at most height rows, if that is four or more. What does not fit scrolls.
func (v *View) Draw(width, height int) []string {
	inner, title := max(width-4, 1), "The agent asks"
	if v.Caller != "" {
		title = termtext.Line(v.Caller) + " asks"
	}
	body := v.body(inner)
	v.room = max(height-headRows-1, 1)
	if first := slices.Index(v.owners, v.cursor); v.cursor >= 0 {
		end := first + 1
		for end < len(body) && v.owners[end] == v.cursor {
			end++
		}
		v.top = min(max(v.top, end-v.room), first)
	}
	v.scrollTo(v.top)
	to := v.top + len(v.window())
	title = theme.Agent.Paint(title)
	if v.top > 0 {
		title += theme.Muted.Paint(fmt.Sprintf(" · %d rows above: pgup", v.top))
	}
	rows := []string{"", theme.Agent.Paint(" ╭ ") + termtext.Truncate(title, inner)}
	for _, row := range body[v.top:to] {
		rows = append(rows, theme.Agent.Paint(" │ ")+row)
	}
	return append(rows, theme.Agent.Paint(" ╰ ")+theme.Muted.Paint(termtext.Truncate(v.advice(len(body)-to), inner)))
}

func (v *View) body(width int) []string {
	body := termtext.Wrap(theme.Bold.Paint(termtext.Clean(v.Text)), width)
	v.owners = slices.Repeat([]int{-1}, len(body))
	for i, choice := range v.Choices {
		mark := v.mark(i)
		for _, row := range termtext.Wrap(termtext.Line(choice), width-termtext.Width(mark)) {
			row, mark = mark+row, termtext.Spaces(termtext.Width(mark))
			if i == v.cursor {
				row = theme.Row(row, width, true)
			}
			body, v.owners = append(body, row), append(v.owners, i)
		}
	}
	return body
}

func (v *View) mark(i int) string {
	mark := "  "
	if i == v.cursor {
		mark = "▸ "
	}
	if v.Multiple {
		mark += map[bool]string{true: "[x] ", false: "[ ] "}[v.ticked[i]]
	}
	if v.numbered() {
		mark += fmt.Sprintf("%*d. ", len(strconv.Itoa(len(v.Choices))), i+1)
	}
	return mark
}

func (v *View) advice(hidden int) string {
	how := "Type your answer below"
	switch {
	case v.Begun:
		return "Send or clear your draft first: it is no answer"
	case slices.Contains(v.ticked, true):
		how = fmt.Sprintf("%d ticked: enter answers", len(v.tickedChoices()))
	case v.Multiple:
		how = "↓ and space to tick, or type an answer"
	case len(v.Choices) > 0:
		how = "↓ to choose, or type an answer"
	}
	if hidden > 0 {
		return fmt.Sprintf("%d more rows: pgdown · %s", hidden, how)
	}
	return how
}
