// Package question draws a question from the agent, and keeps what is chosen.
// The composer keeps the focus throughout.
package question

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/termtext"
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
	rows   []int // the choice on each drawn row, or -1
}

// New returns a view with no question.
func New(answer func(id uint64, answers []string)) *View { return &View{answer: answer} }

// Show takes up a question, or the zero one for none. It reports whether that is news.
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

// Commands returns the question's keys. free says that the composer has the
// focus and is empty, and skippable that no approval has a claim on the chord.
func (v *View) Commands(free, skippable func() bool) []pane.Command {
	choosing := func() bool { return len(v.Choices) > 0 && free() }
	chosen := func() bool { return choosing() && v.cursor >= 0 }
	return []pane.Command{
		{ID: "question.pick", Title: "Answer with the choice", Keys: []string{"enter"}, Hint: "answer", Enabled: chosen, Run: v.pick},
		{ID: "question.tick", Title: "Tick the choice", Keys: []string{"space"}, Hint: "tick", Enabled: func() bool { return chosen() && v.Multiple }, Run: v.tick},
		{ID: "question.down", Title: "Next choice", Keys: []string{"down"}, Hint: "choose", Enabled: choosing, Run: func() { v.cursor = min(v.cursor+1, len(v.Choices)-1) }},
		{ID: "question.up", Title: "Previous choice", Keys: []string{"up"}, Enabled: choosing, Run: func() {
			if v.cursor = v.cursor - 1; v.cursor < 0 {
				v.cursor = len(v.Choices) - 1
			}
		}},
		{ID: "question.skip", Title: "Skip the question", Keys: []string{"ctrl+n"}, Hint: "skip", Enabled: func() bool { return v.Waits() && skippable() }, Run: func() { v.answer(v.ID, nil) }},
	}
}

// Click picks or ticks the choice on a drawn row.
func (v *View) Click(y int) {
	if y < 0 || y >= len(v.rows) || v.rows[y] < 0 {
		return
	}
	if v.cursor = v.rows[y]; v.Multiple {
		v.tick()
	} else {
		v.pick()
	}
}

// Draw returns at most height rows. What does not fit scrolls with the cursor.
func (v *View) Draw(width, height int) []string {
	inner, title := max(width-4, 1), "The agent asks"
	if v.Caller != "" {
		title = termtext.Line(v.Caller) + " asks"
	}
	body := termtext.Wrap(theme.Bold.Paint(termtext.Clean(v.Text)), inner)
	owners, last := slices.Repeat([]int{-1}, len(body)), 0
	for i, choice := range v.Choices {
		mark := v.mark(i)
		for _, row := range termtext.Wrap(termtext.Line(choice), inner-termtext.Width(mark)) {
			if row, mark = mark+row, termtext.Spaces(termtext.Width(mark)); i == v.cursor {
				row, last = theme.Row(row, inner, true), len(body)
			}
			body, owners = append(body, row), append(owners, i)
		}
	}
	room := max(height-3, 1)
	from := max(last-room+1, 0)
	to := min(from+room, len(body))
	rows := []string{"", theme.Agent.Paint(" ╭ " + title)}
	for _, row := range body[from:to] {
		rows = append(rows, theme.Agent.Paint(" │ ")+row)
	}
	v.rows = append([]int{-1, -1}, owners[from:to]...)
	return append(rows, theme.Agent.Paint(" ╰ ")+theme.Muted.Paint(termtext.Truncate(v.advice(len(body)-to), inner)))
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
		mark += fmt.Sprintf("%d. ", i+1)
	}
	return mark
}

func (v *View) advice(hidden int) string {
	switch {
	case v.Begun:
		return "Send or clear your draft first: it is no answer"
	case hidden > 0:
		return fmt.Sprintf("↓ %d more rows", hidden)
	case v.Multiple:
		return "↓ and space to tick, or type an answer"
	case len(v.Choices) > 0:
		return "↓ to choose, or type an answer"
	}
	return "Type your answer below"
}
