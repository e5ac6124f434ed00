package surfaces

import "context"

// Permit decides on something that a caller means to do by itself, where no
// action of ours runs. It is judged, and put to the user, as a call would be.
// asked says whether it came to a card. An error means that it is not
// permitted, and is an [*Error].
func (g *Gate) Permit(ctx context.Context, intent Intent) (asked bool, err error) {
	if ctx.Err() != nil {
		return false, failure(CodeStopped, "Stopped before it was decided.")
	}
	if g.holdsMask(intent) {
		return false, errHoldsMask()
	}
	f := &flow{gate: g}
	intent.Identity = identify(intent.Identity, intent.Caller)
	_, err = f.decide(intent, func(verdict Verdict) error {
		if verdict.Unchecked || len(intent.Needs) == 0 {
			intent.Needs, verdict.Reason = nil, "what it would touch cannot be checked"
		}
		_, err := f.ask(ctx, intent, verdict, false)
		asked = err == nil || coded(ctx, err, "").Code != CodeApprovalRequired
		return err
	})
	return asked, err
}

// DryRun returns the verdict that [Gate.Permit] would start from. It asks nobody, and permits nothing.
func (g *Gate) DryRun(intent Intent) Verdict {
	intent.Identity, intent.DryRun = identify(intent.Identity, intent.Caller), true
	verdict, _ := (&flow{gate: g}).decide(intent, withoutAsking) // the verdict tells of a denial
	return verdict
}
