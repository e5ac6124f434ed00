package workflowsview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
)

// details is the start of the chosen row's text, as last laid out.
type details struct {
	key  detailsKey
	rows []string
	more bool
}

type detailsKey struct {
	id            string
	version       uint64
	width, height int
}

func (d *details) draw(r row, version uint64, width, height int) (rows []string, more bool) {
	if r.stage != nil && r.stage.Status == workflow.Succeeded {
		version = uint64(r.stage.Attempt) // its value, which may be large, stays while the run goes on
	}
	if key := (detailsKey{r.id, version, width, height}); key != d.key {
		text, cut := truncate.Runes(r.describe(), width*height)
		wrapped := termtext.Wrap(termtext.Clean(text), max(width-2, 1))
		*d = details{key, wrapped[:min(len(wrapped), height)], cut || len(wrapped) > height}
		for i, line := range d.rows {
			d.rows[i] = " " + line
		}
	}
	return d.rows, d.more
}

// describe is all that there is to say of a row.
func (r row) describe() string {
	switch {
	case r.awaited != nil && r.awaited.Schema != nil:
		return lines(r.awaited.Prompt, "The value must fit this schema:", workflows.Text(r.awaited.Schema))
	case r.awaited != nil:
		return cmp.Or(r.awaited.Prompt, "The run takes the signal "+r.awaited.Name+".")
	case r.message != nil:
		return lines(fmt.Sprintf("From %s to %s: %s", r.message.From, r.message.To, r.message.Purpose), r.message.Text)
	case r.stage != nil:
		return cmp.Or(workflows.StageOutcome(*r.stage), r.progress(), string(r.stage.Status))
	case r.agent != nil:
		return lines(r.agent.Reason, r.agent.Label, r.agent.Model, tokens(r.agent.Usage), "Conversation "+r.agent.Conversation)
	}
	run, next := r.run, ""
	if command := run.ContinueCommand(); command != "" {
		next = "From a shell: " + command
	}
	log := slices.Clone(run.Log)
	slices.Reverse(log) // the newest is the one that must fit
	return lines(run.Outcome(), next, r.progress(), fmt.Sprintf("%s, attempt %d · %s", run.ID, run.Attempt, tokens(run.Usage)), lines(log...))
}

func tokens(usage session.Usage) string {
	text := fmt.Sprintf("%s tokens in, %s out", units.Count(usage.Input), units.Count(usage.Output))
	if usage.Cost != nil {
		text += " · " + units.Dollars(*usage.Cost, usage.CostEstimated)
	}
	return text
}

func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
