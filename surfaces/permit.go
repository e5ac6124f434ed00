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
	verdict, err := f.judge(intent)
	if err != nil || verdict.Outcome == Allow {
		return false, err
	}
	if len(intent.Needs) == 0 {
		verdict.Reason = "what it would touch cannot be checked"
	}
	_, err = f.ask(ctx, intent, verdict, false)
	return g.options.Ask != nil, err
}
