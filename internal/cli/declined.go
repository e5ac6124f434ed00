package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
)

// mostDeclinedNamed is how many declined calls the last line of a run names.
const mostDeclinedNamed = 5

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

// declineForm is the client.Asker of a run without a screen.
func (d *declinedCalls) declineForm(_ context.Context, asker, _ string, _ json.RawMessage) (json.RawMessage, error) {
	d.add("a form of " + asker)
	return nil, nil
}

// declinedError ends a run in which these calls were declined.
func declinedError(calls []string) error {
	named := strings.Join(calls[:min(len(calls), mostDeclinedNamed)], "; ")
	if more := len(calls) - mostDeclinedNamed; more > 0 {
		named += fmt.Sprintf("; and %d more", more)
	}
	return exit{exitDeclined, fmt.Errorf("declined, as nobody could be asked: %s", named)}
}
