package surfaces

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/copane/copane/surfaces/internal/oui"
)

// NeedsApproval is the protocol's rule for an action that no policy knows
// better: a transaction always asks, and another write asks if it has Confirm.
func (i Intent) NeedsApproval() bool {
	return i.Effect == EffectTransaction || i.Confirm && i.Effect.Writes()
}

func judgeByEffect(intent Intent) Verdict {
	if intent.NeedsApproval() {
		return Verdict{Outcome: Ask, Reason: intent.Action + " makes a change that must be confirmed"}
	}
	return Verdict{Outcome: Allow}
}

// authorize returns the step that may run, which the user may have revised.
func (f *flow) authorize(ctx context.Context, s step) (step, error) {
	if f.byUser || f.mount == f.gate.runtime {
		return s, nil
	}
	intent := f.intent(s.call, s.plan.Proposal)
	approval := f.request.Approval
	verdict, err := f.decide(intent, func(verdict Verdict) (err error) {
		if approval == nil {
			s, err = f.review(ctx, s, intent, verdict)
		}
		return err
	})
	if err == nil && approval != nil {
		err = f.gate.grants.redeem(*approval, binding{action: f.action, argsHash: oui.ArgsHash(s.params)})
	}
	if err == nil && !s.call.Revised { // the verdict was on another call than a revised one
		f.revealed.Store(&verdict.Reveals)
	}
	return s, err
}

// review puts the call before the user. What they revise is checked and judged
// afresh, but needs no second card: they wrote it.
func (f *flow) review(ctx context.Context, s step, intent Intent, verdict Verdict) (step, error) {
	if err := f.current(ctx); err != nil {
		return s, err
	}
	decision, err := f.ask(ctx, intent, verdict, s.plan.Revise != nil)
	if err == nil {
		err = f.current(ctx)
	}
	if err != nil {
		return s, err
	}
	f.note = decision.Note
	if decision.Revision == nil {
		return s, nil
	}
	if s, err = f.revise(ctx, s, *decision.Revision); err != nil {
		return s, fmt.Errorf("the user revised this call, and the revision was not run: %w", err)
	}
	return s, nil
}

func (f *flow) revise(ctx context.Context, s step, text string) (step, error) {
	if s.plan.Revise == nil {
		return s, failure(CodeInvalidParams, "%s cannot be edited", f.action.ID)
	}
	params, err := s.plan.Revise(text)
	if err != nil {
		return s, coded(ctx, err, CodeInvalidParams)
	}
	if s, err = f.prepare(ctx, params, true); err != nil {
		return s, err
	}
	_, err = f.decide(f.intent(s.call, s.plan.Proposal), withoutAsking)
	return s, err
}

func (f *flow) require(ctx context.Context, call *Call, p Proposal) error {
	if f.byUser {
		return nil
	}
	intent := f.intent(call, p)
	_, err := f.decide(intent, func(verdict Verdict) error {
		_, err := f.ask(ctx, intent, verdict, false)
		return err
	})
	return err
}

func withoutAsking(Verdict) error { return nil }

// decide is the only caller of the judge. It fails on a verdict to deny, and leaves one to ask to confirm.
func (f *flow) decide(intent Intent, confirm func(Verdict) error) (Verdict, error) {
	verdict := f.gate.root().options.Judge(intent)
	if verdict.Outcome == Deny {
		return verdict, failure(CodeDenied, "%s", sentence("Not allowed", verdict.Reason))
	}
	if verdict.Outcome == Allow {
		return verdict, nil
	}
	return verdict, confirm(verdict)
}

// ask fails unless the user approves while the call is still wanted.
func (f *flow) ask(ctx context.Context, intent Intent, verdict Verdict, editable bool) (Decision, error) {
	if f.gate.root().options.Ask == nil {
		why := sentence("This needs the user's approval", verdict.Reason)
		return Decision{}, failure(CodeApprovalRequired, "%s Nobody can be asked here, so it was declined.", why)
	}
	card := Card{ID: rand.Text(), Intent: intent, Reason: verdict.Reason, Rules: verdict.Rules, Editable: editable}
	decision := f.gate.root().options.Ask(ctx, card)
	switch {
	case ctx.Err() != nil:
		return decision, failure(CodeStopped, "Stopped while it waited for approval.")
	case !decision.Approve:
		f.declined.Store(true)
		return decision, failure(CodeDenied, "%s", sentence("The user declined", decision.Note))
	}
	return decision, nil
}

func (f *flow) intent(call *Call, p Proposal) Intent {
	return Intent{
		RequestID: f.request.ID, Caller: call.Caller, Identity: call.Identity,
		Surface: f.mount.ID, Action: cmp.Or(f.action.AliasOf, f.action.ID), Title: cmp.Or(f.action.Title, f.action.ID),
		Effect: f.action.Effect, Confirm: f.action.Confirm, Params: call.Params, Proposal: p,
	}
}

func sentence(lead, detail string) string {
	if detail = strings.TrimSpace(detail); detail == "" {
		return lead + "."
	}
	if !strings.ContainsAny(detail[len(detail)-1:], ".!?") {
		detail += "."
	}
	return lead + ": " + detail
}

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
