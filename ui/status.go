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
func (w *window) Say(text string) {
	w.message = message{text: text, until: time.Now().Add(messageTime)}
}

// Fail shows an error. Nil shows nothing.
func (w *window) Fail(err error) {
	if err != nil {
		w.message = message{text: "✗ " + err.Error(), stays: theme.Bad}
	}
}

// warn shows any notes there are, until the next key.
func (w *window) warn(notes []string) {
	if len(notes) > 0 {
		w.message = message{text: strings.Join(notes, "\n"), stays: theme.Warn}
	}
}

// statusRows is the status line, under any message too long to fit in it.
func (v *chatView) statusRows() []string {
	width, status := v.screen.width-2, v.session.Status()
	left := v.statusText(status)
	room := width - termtext.Width(left) - 2
	var rows []string
	right := v.news(status)
	if right == "" || termtext.Width(right) > room || strings.Contains(right, "\n") {
		if right != "" {
			rows = termtext.Wrap(right, width)
		}
		right = v.hints(room)
	}
	rows = append(rows[:min(len(rows), 4)], termtext.Spread(left, right, width))
	for i, row := range rows {
		rows[i] = termtext.Fit(" "+row, v.screen.width)
	}
	return rows
}

func (v *chatView) news(status session.Status) string {
	switch unsaved := v.chat.SaveError(); {
	case v.message.stays != "":
		return v.message.stays.Paint(termtext.Clean(v.message.text))
	case time.Now().Before(v.message.until):
		v.waker.at(v.message.until)
		return termtext.Line(v.message.text)
	case status.Retry != nil:
		return theme.Warn.Paint(termtext.Line(status.Retry.Cause))
	case unsaved != nil:
		return theme.Bad.Paint("✗ Not saved, trying again: " + termtext.Line(unsaved.Error()))
	}
	return ""
}

func (v *chatView) statusText(status session.Status) string {
	current := v.chat.Models.Current()
	parts := []string{
		v.modeLabel(),
		termtext.TruncateLeft(termtext.Line(cmp.Or(current.Model, "no model")), min(modelCells, v.screen.width/5)),
	}
	if current.Effort != "" {
		parts[1] += " " + theme.Muted.Paint(current.Effort)
	}
	if state, _ := v.externalState(); state.Model != "" && v.screen.width >= roomy {
		parts[1] += " " + theme.Muted.Paint(termtext.Truncate(termtext.Line(state.Model), modelCells))
	}
	if sandbox := v.chat.Sandboxes.Current().Label(); sandbox != "" {
		parts[0] += theme.Muted.Paint(" · ") + theme.Good.Paint(sandbox)
	}
	if agent := v.agentLabel(); agent != "" {
		parts = append(parts, agent)
	}
	if voice := v.voiceState(); voice != "" {
		parts[1] = voice // in the model's place, so that it shows at any width
	} else {
		parts = append(parts, gauge(status, v.screen.width >= roomy)...)
	}
	return strings.Join(append(parts, v.state(status)), theme.Muted.Paint(" · "))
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

func (v *chatView) state(status session.Status) string {
	switch {
	case v.holds(), v.question.Waits(), v.formWaits:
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
func (v *chatView) hints(width int) string {
	if v.dialogs.Top() != nil {
		return ""
	}
	hint := func(id, does string) string { return keymap.Hint(v.KeyOf(id), does) }
	status := v.session.Status()
	hints := v.voiceHints(status.Running)
	voiceBusy := len(hints) > 0
	if v.waits() && v.approval.shownAt.IsZero() && !v.composing() && !v.approval.reviewing {
		hints = append(hints, hint("approval.review", "review"))
	}
	if v.question.Waits() && !v.composing() && !v.waits() {
		hints = append(hints, hint("pane.agent", "answer the question"))
	}
	switch free := v.composing() && !v.input.Capturing(); {
	case voiceBusy:
	case free && status.Running:
		hints = append(hints, hint("escape", "stop"))
	case free && status.Last == session.Failed && v.input.Empty() && v.composer.Queued() == 0:
		hints = append(hints, keymap.Hint("/retry", "try again"))
	}
	if unseen := v.screen.unseen; unseen != "" && !v.waits() {
		hints = append(hints, hint("pane."+string(unseen), "see "+string(unseen)))
	}
	answer := pane.Command{ID: "composer.send", Keys: v.byID["composer.send"].Keys, Hint: "answer", Enabled: v.answering}
	hints = append(hints, v.keys.Hints(slices.Concat([]pane.Command{answer}, v.questionCommands(), v.welcomeCommands(), v.table(v.focused())))...)
	if !voiceBusy && v.offersRecording() {
		hints = append(hints, hint(recordID, "speak"))
	}
	if !v.composing() {
		hints = append(hints, hint("escape", "back"))
	}
	hints = append(hints, hint("pane.next", "panes"), hint("palette", "commands"))
	help := hint("help", "help")
	return strings.TrimPrefix(keymap.Join(hints, width-termtext.Width(help)-2)+"  "+keymap.Join([]string{help}, width), "  ")
}
