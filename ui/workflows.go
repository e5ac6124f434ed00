package ui

import (
	"fmt"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/dialog"
)

func (m *model) startWorkflow(line string) error {
	m.workflows.Start(reference.Display(line))
	return nil
}

// Consent opens a sheet whose yes is a chord.
func (m *model) Consent(title string, body func(width int) []string, yes func()) {
	m.Open(dialog.NewConsent(title, body, armDelay, m.waker.at, yes))
}

// noticeWorkflows tells of a run that has ended or begun to wait, since its pane may be out of sight.
func (m *model) noticeWorkflows() {
	asks := m.workflows.Asks()
	if asks && !m.workflowAsks {
		m.Say("A workflow waits for you: " + m.KeyOf("pane.workflows") + " goes to its pane.")
		m.notify("A workflow is waiting")
	}
	m.workflowAsks = asks
	for _, run := range m.desk.Workflows.TakeEnded() {
		if m.Say(fmt.Sprintf("The workflow %s: %s.", run.Workflow, run.Status)); run.Status == workflows.Failed || run.Status == workflows.TimedOut {
			m.Fail(fmt.Errorf("the workflow %s: %s; %s goes to its pane", run.Workflow, run.Status, m.KeyOf("pane.workflows")))
		}
		m.notify("A workflow has ended")
	}
}
