package ui

import (
	"fmt"

	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/reference"
)

func (v *chatView) startWorkflow(line string) error {
	v.workflows.Start(reference.Display(line))
	return nil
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
