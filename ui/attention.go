package ui

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
)

const (
	// longTurn is how long a turn must take for its end to be worth a notification.
	longTurn = 10 * time.Second
	// awayAfter stands in for a lost focus in a terminal that reports none.
	awayAfter = 30 * time.Second
)

// attention is what is known of whether the user is looking.
type attention struct {
	reported, blurred bool
	lastInput         time.Time
}

func (a attention) away() bool {
	return a.blurred || !a.reported && !a.lastInput.IsZero() && time.Since(a.lastInput) > awayAfter
}

// notify rings, and raises a desktop notification where the terminal can. The
// text is always ours, never a model's.
func (w *window) notify(text string) {
	if w.options.Settings.Notify && w.attention.away() {
		w.queued = append(w.queued, tea.Raw(ansi.Notify("copane: "+text)+"\a"))
	}
}

func (v *chatView) noticeTurnEnd(status session.Status) {
	if status.Ended == v.turnsEnded {
		return
	}
	v.turnsEnded = status.Ended
	if status.Last != session.Stopped && time.Since(status.Started) >= longTurn {
		v.notify("The turn has ended")
	}
}

// noticeForm calls the user back when a server begins to wait for them.
func (v *chatView) noticeForm() {
	waits := v.chat.Panes.Apps.Forms.Waiting() != nil
	if waits && !v.formWaits {
		v.notify("A form is waiting")
	}
	v.formWaits = waits
}

// noticeWorkflows tells of a run that has ended or begun to wait, since its pane may be out of sight.
func (v *chatView) noticeWorkflows() {
	asks := v.workflows.Asks()
	if asks && !v.workflowAsks {
		v.Say("A workflow waits for you: " + v.KeyOf("pane.workflows") + " goes to its pane.")
		v.notify("A workflow is waiting")
	}
	v.workflowAsks = asks
	for _, run := range v.chat.Project.Workflows.TakeEnded() {
		v.Say(fmt.Sprintf("The workflow %s: %s.", run.Workflow, run.Status))
		if run.Status == workflow.Failed || run.Status == workflow.TimedOut {
			v.Fail(fmt.Errorf("the workflow %s: %s; %s goes to its pane", run.Workflow, run.Status, v.KeyOf("pane.workflows")))
		}
		v.notify("A workflow has ended")
	}
}
