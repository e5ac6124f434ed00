package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	messageTime = 4 * time.Second
	modelCells  = 24
	// roomy is the width from which the whole gauge fits beside a running turn.
	roomy = 110
)

// A message is a passing word to the user. An error stays until their next key.
type message struct {
	text  string
	stays theme.Style // set for one that does not pass by itself
	until time.Time
}

func (msg *message) dismiss() { *msg = message{} }

// Say shows a passing message.
func (m *model) Say(text string) {
	m.message = message{text: text, until: time.Now().Add(messageTime)}
}

// Fail shows an error. Nil shows nothing.
func (m *model) Fail(err error) {
	if err != nil {
		m.message = message{text: "✗ " + err.Error(), stays: theme.Bad}
	}
}

// statusRows is the status line, under any message too long to fit in it.
func (m *model) statusRows() []string {
	width, status := m.screen.width-2, m.session.Status()
	left := m.statusText(status)
	room := width - termtext.Width(left) - 2
	var rows []string
	right := m.news(status)
	if right == "" || termtext.Width(right) > room || strings.Contains(right, "\n") {
		if right != "" {
			rows = termtext.Wrap(right, width)
		}
		right = m.hints(room)
	}
	rows = append(rows[:min(len(rows), 4)], termtext.Spread(left, right, width))
	for i, row := range rows {
		rows[i] = termtext.Fit(" "+row, m.screen.width)
	}
	return rows
}

func (m *model) news(status session.Status) string {
	switch unsaved := m.options.Conversation.SaveError(); {
	case m.message.stays != "":
		return m.message.stays.Paint(termtext.Clean(m.message.text))
	case time.Now().Before(m.message.until):
		m.waker.at(m.message.until)
		return termtext.Line(m.message.text)
	case status.Retry != nil:
		return theme.Warn.Paint(termtext.Line(status.Retry.Cause))
	case unsaved != nil:
		return theme.Bad.Paint("✗ Not saved, trying again: " + termtext.Line(unsaved.Error()))
	}
	return ""
}

func (m *model) statusText(status session.Status) string {
	current := m.options.Models.Current()
	parts := []string{
		m.modeLabel(),
		termtext.TruncateLeft(termtext.Line(cmp.Or(current.Model, "no model")), min(modelCells, m.screen.width/5)),
	}
	if current.Effort != "" {
		parts[1] += " " + theme.Muted.Paint(current.Effort)
	}
	if state, _ := m.externalState(); state.Model != "" && m.screen.width >= roomy {
		parts[1] += " " + theme.Muted.Paint(termtext.Truncate(termtext.Line(state.Model), modelCells))
	}
	if m.options.Sandbox != nil && m.options.Sandbox() != "" {
		parts[0] += theme.Muted.Paint(" · ") + theme.Good.Paint(m.options.Sandbox())
	}
	if agent := m.agentLabel(); agent != "" {
		parts = append(parts, agent)
	}
	if voice := m.voiceState(); voice != "" {
		parts[1] = voice // in the model's place, so that it shows at any width
	} else {
		parts = append(parts, gauge(status, m.screen.width >= roomy)...)
	}
	return strings.Join(append(parts, m.state(status)), theme.Muted.Paint(" · "))
}

// gauge shows the context in use, what of it was cached, and the conversation's cost where that is known.
func gauge(status session.Status, roomy bool) (parts []string) {
	switch used := status.Usage.Input + status.Usage.Output; {
	case status.Window > 0 && used > status.Window*2/3:
		parts = append(parts, theme.Warn.Paint(units.Count(used)+"/"+units.Count(status.Window)))
	case status.Window > 0:
		parts = append(parts, units.Count(used)+"/"+units.Count(status.Window))
	case used > 0:
		parts = append(parts, units.Count(used)+" tokens")
	}
	if cached := status.Usage.Cached; cached > 0 && (roomy || !status.Running) {
		parts = append(parts, theme.Muted.Paint(units.Count(cached)+" cached"))
	}
	if total := status.Total; total.Cost != nil {
		parts = append(parts, units.Dollars(*total.Cost, total.CostEstimated))
	}
	return parts
}

func (m *model) state(status session.Status) string {
	switch {
	case m.holds(), m.question.Waits(), m.formWaits:
		return (theme.Bold + theme.Warn).Paint("needs you")
	case status.Retry != nil && time.Until(status.Retry.At) > 0:
		wait := time.Until(status.Retry.At).Truncate(time.Second) + time.Second
		return theme.Warn.Paint(fmt.Sprintf("retry %d/%d in %s", status.Retry.Attempt, status.Retry.Of, wait))
	case status.Running:
		doing := [...]string{
			session.PhaseWaiting: "waiting", session.PhaseThinking: "thinking", session.PhaseWriting: "writing",
			session.PhaseCalling: "preparing a call", session.PhaseActing: "working", session.PhaseCompacting: "summarising",
		}[status.Phase]
		return dialog.Spinner() + " " + doing + " " + theme.Muted.Paint(time.Since(status.Started).Truncate(time.Second).String())
	case status.Last == session.Failed:
		return theme.Bad.Paint("failed")
	case status.Last == session.Stopped:
		return theme.Muted.Paint("stopped")
	}
	return theme.Muted.Paint("ready")
}

// hints names the keys that matter now, the most pressing first. Help always has its place.
func (m *model) hints(width int) string {
	if m.dialogs.Top() != nil {
		return ""
	}
	hint := func(id, does string) string { return keymap.Hint(m.KeyOf(id), does) }
	status := m.session.Status()
	hints := m.voiceHints(status.Running)
	voiceBusy := len(hints) > 0
	if m.waits() && m.approval.shownAt.IsZero() && !m.composing() && !m.approval.reviewing {
		hints = append(hints, hint("approval.review", "review"))
	}
	if m.question.Waits() && !m.composing() && !m.waits() {
		hints = append(hints, hint("pane.agent", "answer the question"))
	}
	switch free := m.composing() && !m.input.Capturing(); {
	case voiceBusy:
	case free && status.Running:
		hints = append(hints, hint("escape", "stop"))
	case free && status.Last == session.Failed && m.input.Empty() && m.composer.Queued() == 0:
		hints = append(hints, keymap.Hint("/retry", "try again"))
	}
	if unseen := m.screen.unseen; unseen != "" && !m.waits() {
		hints = append(hints, hint("pane."+string(unseen), "see "+string(unseen)))
	}
	answer := pane.Command{ID: "composer.send", Keys: m.commandByID("composer.send").Keys, Hint: "answer", Enabled: m.answering}
	hints = append(hints, m.keys.Hints(slices.Concat([]pane.Command{answer}, m.questionCommands(), m.welcomeCommands(), m.table(m.focused())))...)
	if !voiceBusy && m.offersRecording() {
		hints = append(hints, hint(recordID, "speak"))
	}
	if !m.composing() {
		hints = append(hints, hint("escape", "back"))
	}
	hints = append(hints, hint("pane.next", "panes"), hint("palette", "commands"))
	help := hint("help", "help")
	return strings.TrimPrefix(keymap.Join(hints, width-termtext.Width(help)-2)+"  "+keymap.Join([]string{help}, width), "  ")
}
