package workflows

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/reference"
)

const (
	sourceKind = "workflow"
	offered    = 20
	// offeredUnasked keeps a bare @ for the files.
	offeredUnasked = 3
)

// Pointer points at a stage's result, or with "" at how the run ended.
func (r Run) Pointer(stage string) reference.Pointer {
	if stage == "" {
		return reference.Pointer{Kind: sourceKind, ID: r.ID, Label: r.Workflow + " run"}
	}
	return reference.Pointer{Kind: sourceKind, ID: r.ID + "/" + stage, Label: r.Workflow + ":" + stage}
}

// Text is a value as people read it: a string as it is, and other JSON indented.
func Text(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return jsonfmt.Indent(value)
}

// Outcome is the run's result, or else why it has none.
func (r Run) Outcome() string {
	return paragraphs(Text(r.Value), r.Reason, r.Backtrace, r.Hint)
}

// StageOutcome is a stage's result, or else why it has none.
func StageOutcome(stage workflow.StageState) string {
	return paragraphs(Text(stage.Value), stage.Reason)
}

func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		text = strings.TrimRight(text, "\n")
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Source offers the results of the pane's runs and their stages.
func (w *Workflows) Source() reference.Source { return source{w} }

type source struct{ *Workflows }

func (source) Kind() string  { return sourceKind }
func (source) Title() string { return "Workflows" }

func (s source) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	var rows []reference.Candidate
	add := func(run Run, stage string, status workflow.Status) {
		if p := run.Pointer(stage); status != workflow.Running {
			rows = append(rows, reference.Candidate{Pointer: p, Text: p.Label, Detail: string(status) + " · " + run.ID})
		}
	}
	runs, _ := s.Runs()
	for _, run := range runs {
		add(run, "", run.Status)
		for _, stage := range run.Stages {
			add(run, stage.Name, stage.Status)
		}
	}
	if query == "" {
		rows = rows[:min(len(rows), offeredUnasked)]
	} else if len(query) < len("work") || !strings.HasPrefix(s.Kind()+"s", query) {
		rows = panekit.Ranked(rows, query)
	}
	found(rows[:min(len(rows), offered)])
	return nil
}

// Resolve reads the record, so that a pointer in a draft outlives the program.
func (s source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	id, name, _ := strings.Cut(p.ID, "/")
	snapshot, err := s.backend.Engine().Show(id)
	if err != nil {
		return reference.Content{}, err
	}
	run := Run{Snapshot: snapshot}
	note := fmt.Sprintf("run %s of the workflow %s", run.ID, run.Workflow)
	if name == "" {
		return reference.Content{Text: run.Outcome(), Note: fmt.Sprintf("The %s: %s.", note, run.Status)}, nil
	}
	for _, stage := range run.Stages {
		if stage.Name == name {
			return reference.Content{Text: StageOutcome(stage), Note: fmt.Sprintf("The stage %s in the %s: %s.", name, note, stage.Status)}, nil
		}
	}
	return reference.Content{}, fmt.Errorf("the %s has not reached a stage %s", note, name)
}
