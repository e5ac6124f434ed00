package app

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// declinedCalls lists what was declined because nobody could be asked. A turn's own results do not
// show them all: a sub-agent's are in its own session, and an MCP server's form is part of a call.
type declinedCalls struct {
	mu    sync.Mutex
	calls []string
}

func (d *declinedCalls) add(call string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls, termtext.Line(strings.TrimSpace(call)))
}

func (d *declinedCalls) list() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.calls)
}

// watch wraps the judge of a gate that has nobody to ask, and so declines whatever would ask.
func (d *declinedCalls) watch(judge func(surfaces.Intent) surfaces.Verdict) func(surfaces.Intent) surfaces.Verdict {
	return func(intent surfaces.Intent) surfaces.Verdict {
		verdict := judge(intent)
		if verdict.Outcome == surfaces.Ask && !intent.DryRun {
			d.add(intent.Caller + " " + intent.Action + " " + cmp.Or(intent.Summary, intent.Title))
		}
		return verdict
	}
}

// noteResult catches a call that a connected application's own gate declined, as it may have nobody to ask either.
func (d *declinedCalls) noteResult(r *session.ToolResult) {
	if r.Code == surfaces.CodeApprovalRequired && len(d.list()) == 0 {
		d.add(r.Name + " " + r.Summary)
	}
}

// Declined lists the calls that were declined because nobody could be asked.
func (c *Chat) Declined() []string { return c.declined.list() }
