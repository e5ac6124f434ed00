package workflows

import (
	"encoding/json"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// These bound what is sent with a message, however many runs and agents there are.
const (
	observedRuns  = 3
	observedChars = 200
)

// Surface declares what an agent sees of the pane.
func (w *Workflows) Surface() surfaces.Surface {
	return surfaces.Surface{
		ID: string(workspace.Workflows), Name: "Workflows", Description: "The user's scripted runs.",
		Observations: []surfaces.Observation{
			{ID: "runs", Description: "The latest runs, and how their stages stand.", Value: w.observe},
			{ID: "results", Description: "By run, its result and those of its stages.", Value: w.results, OnRequest: true},
		},
	}
}

// An observedRun leaves out time and tokens, which would make every look a change.
type observedRun struct {
	ID       string          `json:"id"`
	Workflow string          `json:"workflow"`
	Status   workflow.Status `json:"status"`
	Reason   string          `json:"reason,omitempty"`
	Stages   []string        `json:"stages,omitempty"`
	Awaits   []string        `json:"awaits_user,omitempty"`
}

func (w *Workflows) observe() any {
	runs, _ := w.Runs()
	if len(runs) == 0 {
		return nil
	}
	var observed []observedRun
	for _, run := range runs[:min(len(runs), observedRuns)] {
		o := observedRun{ID: run.ID, Workflow: run.Workflow, Status: run.Status}
		o.Reason, _ = truncate.Runes(w.backend.Workspace().Secrets.Mask(run.Reason), observedChars)
		for _, stage := range run.Stages {
			o.Stages = append(o.Stages, stage.Name+": "+string(stage.Status))
		}
		for _, awaited := range run.Awaited {
			if !awaited.Optional {
				o.Awaits = append(o.Awaits, awaited.Name)
			}
		}
		observed = append(observed, o)
	}
	return observed
}

type runResults struct {
	Result json.RawMessage            `json:"result,omitempty"`
	Stages map[string]json.RawMessage `json:"stages"`
}

func (w *Workflows) results() any {
	runs, _ := w.Runs()
	if len(runs) == 0 {
		return nil
	}
	all := map[string]runResults{}
	for _, run := range runs {
		results := runResults{run.Value, map[string]json.RawMessage{}}
		for _, stage := range run.Stages {
			if len(stage.Value) > 0 {
				results.Stages[stage.Name] = stage.Value
			}
		}
		all[run.ID] = results
	}
	return all
}
