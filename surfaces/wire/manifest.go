package wire

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/copane/copane/surfaces"
)

// surfaceOf reads a manifest in its full or its index form.
func (l *link) surfaceOf(r *remote, manifest members) (surfaces.Surface, error) {
	s := surfaces.Surface{ID: r.id, Name: manifest.text("name"), Description: manifest.text("description")}
	actions, observations := append(manifest.objects("actions"), manifest.objects("index")...), manifest.objects("observations")
	if n := len(actions) + len(observations); n > maxMembers {
		return s, fmt.Errorf("it has %d actions and observations, and the limit is %d", n, maxMembers)
	}
	for _, declared := range append(actions, observations...) {
		if !isID(declared.text("id")) {
			return s, fmt.Errorf("each action and observation needs an id of 1 to %d bytes", maxID)
		}
	}
	for _, declared := range actions {
		s.Actions = append(s.Actions, l.actionOf(r, declared))
	}
	if r.hasReader {
		s.Actions = append(s.Actions, l.readerOf(r.id))
	}
	for _, declared := range observations {
		id := declared.text("id")
		s.Observations = append(s.Observations, surfaces.Observation{
			ID: id, Description: declared.text("description"), Schema: declared.value("schema"),
			Value: func() any {
				if o, _ := r.observed(id); o.value != nil {
					return o.value
				}
				return nil
			},
		})
	}
	return s, nil
}

func (l *link) actionOf(r *remote, declared members) surfaces.Action {
	polling := declared.object("polling")
	a := surfaces.Action{
		ID: declared.text("id"), Title: declared.text("title"), Description: declared.text("description"),
		Input: declared.value("input"), Effect: surfaces.Effect(declared.text("effect")),
		Confirm: declared.flag("confirm"), Async: declared.flag("async") || polling != nil,
	}
	for _, prose := range [][2]string{
		{"usage", "Usage"}, {"preconditions", "Preconditions"}, {"estimatedDuration", "Duration"}, {"input", "Takes"},
	} {
		if text := declared.text(prose[0]); text != "" {
			a.Description += "\n" + prose[1] + ": " + text
		}
	}
	if declared.text("input") != "" { // the index form has a summary in place of the schema
		a.Input = json.RawMessage(`{"type":"object"}`)
	}
	t := target{
		remote: r, action: a.ID, declared: declared, jobTimeout: jobTimeout,
		confirms: surfaces.Intent{Effect: a.Effect, Confirm: a.Confirm}.NeedsApproval(),
		noFinal:  polling.value("subscribe") != nil,
	}
	if limit := max(polling.number("maxDurationMs"), declared.number("maxDurationMs")); limit > 0 {
		t.jobTimeout = millis(limit, jobTimeout) + callTimeout
	}
	a.Run = func(ctx context.Context, call *surfaces.Call) (any, error) { return l.dispatch(ctx, t, call) }
	return a
}
