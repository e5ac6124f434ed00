package surfaces_test

import (
	"context"
	"errors"
	"testing"

	"github.com/copane/copane/surfaces"
)

func TestPermitJudgesAndAsksAsACallWould(t *testing.T) {
	for name, c := range map[string]struct {
		outcome                        surfaces.Outcome
		approve, nobody, stopped, asks bool
		code                           string
	}{
		"allowed":    {outcome: surfaces.Allow},
		"denied":     {outcome: surfaces.Deny, approve: true, code: surfaces.CodeDenied},
		"approved":   {approve: true, asks: true},
		"declined":   {asks: true, code: surfaces.CodeDenied},
		"unattended": {nobody: true, code: surfaces.CodeApprovalRequired},
		"stopped":    {outcome: surfaces.Allow, stopped: true, code: surfaces.CodeStopped},
	} {
		options := surfaces.Options{Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: c.outcome} }}
		if !c.nobody {
			options.Ask = func(_ context.Context, card surfaces.Card) surfaces.Decision {
				return surfaces.Decision{Approve: c.approve && card.Caller == "guest" && !card.Editable}
			}
		}
		ctx, stop := context.WithCancel(t.Context())
		if c.stopped {
			stop()
		}
		asked, err := surfaces.NewGate(options).Permit(ctx, surfaces.Intent{Caller: "guest"})
		stop()
		code := ""
		if refusal, ok := errors.AsType[*surfaces.Error](err); ok {
			code = refusal.Code
		}
		if asked != c.asks || code != c.code {
			t.Errorf("%s: asked %v, error %v", name, asked, err)
		}
	}
}
