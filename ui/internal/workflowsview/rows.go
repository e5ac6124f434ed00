package workflowsview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/theme"
)

// roomy is the width from which a row has time and tokens both.
const roomy = 44

// A row is a run, or at most one part of it.
type row struct {
	run     *workflows.Run
	stage   *workflow.StageState
	agent   *workflow.AgentState
	awaited *workflow.Awaited
	message *workflow.Message

	id          string // finds the row again after the list has changed
	depth       int
	folds, open bool
}

func (r row) isRun() bool { return r.depth == 0 }

// chosen catches up with the state, and returns the row under the cursor.
func (v *View) chosen() (row, bool) {
	if _, version := v.state.Runs(); version != v.version {
		v.rebuild()
	}
	if len(v.rows) == 0 {
		return row{}, false
	}
	return v.rows[v.list.Cursor], true
}

// rebuild keeps the cursor on its row, or else on that row's run.
func (v *View) rebuild() {
	var was []string
	if len(v.rows) > 0 {
		was = []string{v.rows[v.list.Cursor].id, v.rows[v.list.Cursor].run.ID}
	}
	runs, version := v.state.Runs()
	v.rows, v.version = nil, version
	for i := range runs {
		if v.addFold(row{run: &runs[i], id: runs[i].ID, folds: true}, i == 0 || runs[i].Here) {
			v.addParts(&runs[i])
		}
	}
	v.list.Resize(len(v.rows))
	v.moveTo(was...)
}

// moveTo puts the cursor on the first of these rows that there is.
func (v *View) moveTo(ids ...string) {
	for _, id := range ids {
		if i := slices.IndexFunc(v.rows, func(r row) bool { return r.id == id }); i >= 0 {
			if i != v.list.Cursor {
				v.list.Select(i)
			}
			return
		}
	}
}

func (v *View) addFold(r row, usually bool) (open bool) {
	open, chosen := v.opened[r.id]
	r.open = open || !chosen && usually
	v.rows = append(v.rows, r)
	return r.open
}

// addParts lists first what is meant for the user.
func (v *View) addParts(run *workflows.Run) {
	for i, awaited := range run.Awaited {
		v.rows = append(v.rows, row{run: run, awaited: &run.Awaited[i], id: run.ID + "?" + awaited.Name, depth: 1})
	}
	for i := range run.Messages {
		v.rows = append(v.rows, row{run: run, message: &run.Messages[i], id: fmt.Sprint(run.ID, ">", i), depth: 1})
	}
	addAgents := func(stage string, depth int) {
		for i, agent := range run.Agents {
			if agent.Stage == stage {
				v.rows = append(v.rows, row{run: run, agent: &run.Agents[i], id: run.ID + ":" + agent.Key, depth: depth})
			}
		}
	}
	for i, stage := range run.Stages {
		folds := slices.ContainsFunc(run.Agents, func(a workflow.AgentState) bool { return a.Stage == stage.Name })
		if v.addFold(row{run: run, stage: &run.Stages[i], id: run.ID + "/" + stage.Name, depth: 1, folds: folds}, true) {
			addAgents(stage.Name, 2)
		}
	}
	addAgents("", 1)
}

func (r row) draw(width int, asking map[string]bool) string {
	lead := termtext.Spaces(2*r.depth + 2)
	if r.folds {
		lead = termtext.Spaces(2*r.depth) + theme.Muted.Paint(map[bool]string{true: "▾ ", false: "▸ "}[r.open])
	}
	text, cost := r.label(width, asking)
	if width < roomy {
		cost, _, _ = strings.Cut(cost, " ·")
	}
	if cost != "" {
		cost = " " + theme.Muted.Paint(cost) + " "
	}
	return termtext.Spread(lead+text, cost, width)
}

func (r row) label(width int, asking map[string]bool) (text, cost string) {
	join := func(sign, name, about string) string {
		about, _ = truncate.Runes(strings.TrimSpace(about), width)
		about, _, _ = strings.Cut(about, "\n")
		return sign + " " + name + "  " + theme.Muted.Paint(termtext.Line(about))
	}
	switch s, a := r.stage, r.agent; {
	case r.awaited != nil && r.awaited.Optional:
		return join(theme.Muted.Paint("›"), termtext.Line(r.awaited.Name), r.awaited.Prompt), ""
	case r.awaited != nil:
		return join(theme.Warn.Paint("?"), theme.Warn.Paint(termtext.Line(r.awaited.Name)), cmp.Or(r.awaited.Prompt, "waits for you")), ""
	case r.message != nil:
		return join(theme.Agent.Paint("‹"), termtext.Line(r.message.From), r.message.Text), ""
	case s != nil && s.Reused:
		return join(sign(s.Status), termtext.Line(s.Name), s.Summary), "reused"
	case s != nil:
		return join(sign(s.Status), termtext.Line(s.Name), cmp.Or(s.Summary, s.Reason, r.progress())), spent(s.Status, s.Started, s.Ended, s.Usage)
	case a != nil && r.run.Here && asking[workflows.Caller(r.run.Name, a.Key)]:
		return join(theme.Warn.Paint("?"), termtext.Line(a.Key), "waits for approval"), spent(a.Status, a.Started, a.Ended, a.Usage)
	case a != nil:
		about := strings.TrimSpace(string(a.Status) + "  " + cmp.Or(a.Reason, a.Label))
		return join(sign(a.Status), termtext.Line(a.Key), about), spent(a.Status, a.Started, a.Ended, a.Usage)
	}
	status := string(r.run.Status)
	if r.run.Status == workflow.Running && !r.run.Here {
		status += " elsewhere"
	}
	stageOpen := slices.ContainsFunc(r.run.Stages, func(s workflow.StageState) bool {
		return s.Status == workflow.Running
	})
	if progress := r.progress(); progress != "" && !stageOpen {
		status += " · " + progress
	}
	name := theme.Bold.Paint(termtext.Line(r.run.Name))
	return join(sign(r.run.Status), name, status+" · "+r.run.ID), spent(r.run.Status, r.run.Started, r.run.Ended, r.run.Usage)
}

// progress is that of the labelled work in a stage that is open.
func (r row) progress() string {
	var parts []string
	for _, p := range r.run.Progress {
		switch {
		case r.stage != nil && r.stage.Status != workflow.Running:
		case p.Total == 0:
			parts = append(parts, p.Label)
		default:
			parts = append(parts, fmt.Sprintf("%s %d/%d", p.Label, p.Done, p.Total))
		}
	}
	return strings.Join(parts, ", ")
}

func sign(status workflow.Status) string {
	switch status {
	case workflow.Running:
		return theme.Accent.Paint("●")
	case workflow.Completed, workflow.Succeeded, workflow.Answered:
		return theme.Good.Paint("✓")
	case workflow.Failed, workflow.TimedOut:
		return theme.Bad.Paint("✗")
	case workflow.Idle, workflow.Waiting:
		return theme.Muted.Paint("○")
	}
	return theme.Warn.Paint("■")
}

// spent is time and tokens. What was killed has no end, and so no time.
func spent(status workflow.Status, start, end time.Time, usage session.Usage) string {
	var parts []string
	if !start.IsZero() && (!end.IsZero() || status == workflow.Running || status == workflow.Waiting) {
		parts = append(parts, workflows.Took(start, end).String())
	}
	if tokens := usage.Input + usage.Output; tokens > 0 {
		parts = append(parts, units.Count(tokens)+" tok")
	}
	return strings.Join(parts, " · ")
}
