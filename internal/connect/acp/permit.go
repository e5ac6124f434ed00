package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// An approved is a write or a command that the user has said yes to. If the
// agent then asks copane to do just that, there is no second card.
type approved struct {
	need surfaces.Need
	// edit is nil for a command, and for a write whose text the agent did not show.
	edit *edit
	dir  string // where a command runs
}

func (l *link) requestPermission(ctx context.Context, request wire.RequestPermissionRequest) (wire.RequestPermissionResponse, error) {
	outcome, err := inTurn(l, (*turn).decide)(ctx, request)
	if err != nil {
		outcome = wire.NewRequestPermissionOutcomeCancelled()
	}
	return wire.RequestPermissionResponse{Outcome: outcome}, nil
}

// decide answers for this once where it can: a lasting answer would hide later calls from the user's rules.
func (t *turn) decide(ctx context.Context, request wire.RequestPermissionRequest) (wire.RequestPermissionOutcome, error) {
	var c *call
	var now call
	if content, _ := request.ToolCall.Content.Value(); len(content) == 0 { // Claude Code has sent its plan earlier
		request.ToolCall.Content = wire.Patch[[]wire.ToolCallContent]{}
	}
	t.locked(func() {
		c = t.merge(request.ToolCall)
		c.asked = true
		t.link.readGeminiPlan(&c.report)
		t.sayPlan(c)
		if c.ours = c.ours && t.isOurs(c.report); !c.ours {
			t.track(c)
		}
		now = *c
	})
	if c == nil {
		return wire.RequestPermissionOutcome{}, errNoTurn
	}
	once, hasOnce := option(request.Options, wire.PermissionOptionKindAllowOnce)
	if now.ours && hasOnce {
		return once, nil
	}
	t.own.adopt() // before this request can change the same files again
	p := t.propose(now.report)
	if !hasOnce {
		p.certain, p.Text = false, p.Text+"\n\n"+t.options.Name+" can only allow this from now on, and will not ask again."
	}
	err := t.permit(ctx, now.report, p)
	if ctx.Err() != nil {
		return wire.RequestPermissionOutcome{}, ctx.Err()
	}
	kinds := []wire.PermissionOptionKind{wire.PermissionOptionKindAllowOnce, wire.PermissionOptionKindAllowAlways}
	if refusal, refused := errors.AsType[*surfaces.Error](err); refused {
		kinds = []wire.PermissionOptionKind{wire.PermissionOptionKindRejectOnce}
		t.locked(func() {
			t.refusedAny, c.refused = true, true
			t.settle(c, surfaces.Result{Error: refusal})
			// ACP has no field for a reason, so that goes with the next message.
			t.pendingNotices = append(t.pendingNotices, fmt.Sprintf("About your request for %s %s: %s",
				now.label(), truncate.Shorten(t.subject(now.report), summaryChars), refusal.Message))
		})
	}
	outcome, _ := option(request.Options, kinds...)
	return outcome, nil
}

// option picks the first of the kinds that is on offer. With none, the request counts as cancelled.
func option(options []wire.PermissionOption, kinds ...wire.PermissionOptionKind) (wire.RequestPermissionOutcome, bool) {
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(o wire.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
			return wire.NewRequestPermissionOutcomeSelected(options[i].OptionId), true
		}
	}
	return wire.NewRequestPermissionOutcomeCancelled(), false
}

// intent is a call of the agent's as the policy judges it.
func (t *turn) intent(r report, p proposal) surfaces.Intent {
	return surfaces.Intent{
		Caller: t.options.Name, Identity: surfaces.Peer, Surface: "acp", Action: kindOf(r), Title: r.title,
		Effect: surfaces.EffectMutate, Confirm: true, Params: json.RawMessage(`{}`), Proposal: p.Proposal,
	}
}

// permit returns a [*surfaces.Error] unless the agent may go ahead.
func (t *turn) permit(ctx context.Context, r report, p proposal) error {
	intent := t.intent(r, p)
	if r.kind == wire.ToolKindSwitchMode && t.chat.Mode() == policy.Plan {
		return &surfaces.Error{Code: surfaces.CodeDenied, Message: "Plan mode stays on until the user ends it."}
	}
	intent.Guessed = !p.certain
	asked, err := t.chat.Gate.Permit(ctx, intent)
	for _, need := range p.Needs {
		if need.Access == surfaces.AccessWrite {
			t.noteVerdict(need.Target, err == nil)
		}
	}
	if err != nil {
		t.advise(intent, err)
		return err
	}
	if !asked {
		t.expect(p.edits)
		return nil
	}
	for _, e := range p.edits {
		if textAt(e.path.Abs) != e.before {
			return &surfaces.Error{Code: surfaces.CodeDenied, Message: e.path.Name + " changed while this waited, " +
				"so it was refused. Read it and edit again."}
		}
	}
	t.expect(p.edits)
	t.locked(func() {
		for _, need := range p.Needs {
			a := approved{need: need, dir: p.Dir}
			if i := slices.IndexFunc(p.edits, func(e edit) bool { return e.path.Abs == need.Target }); i >= 0 {
				a.edit = &p.edits[i]
			}
			t.approved = append(t.approved, a)
		}
	})
	return nil
}

// advise names the rule for a request that nobody could be asked about, if the obvious rule would not match it.
func (t *turn) advise(intent surfaces.Intent, err error) {
	refusal, ok := errors.AsType[*surfaces.Error](err)
	if !ok || refusal.Code != surfaces.CodeApprovalRequired {
		return
	}
	if len(intent.Needs) > 0 && !t.chat.Gate.DryRun(intent).Unchecked {
		return
	}
	advice := fmt.Sprintf("No rule for a command, path or host can match this request, as copane cannot tell all "+
		`that it does. Only the rule "action acp.%s" would, and that allows every such request.`, intent.Action)
	t.locked(func() { t.emit(session.Delta{Warning: advice}) })
}

// kindOf names the action that rules know a request by.
func kindOf(r report) string {
	if slices.Contains([]wire.ToolKind{
		wire.ToolKindRead, wire.ToolKindEdit, wire.ToolKindDelete, wire.ToolKindMove, wire.ToolKindSearch,
		wire.ToolKindExecute, wire.ToolKindThink, wire.ToolKindFetch, wire.ToolKindSwitchMode,
	}, r.kind) {
		return string(r.kind)
	}
	return string(wire.ToolKindOther)
}

// withApproval adds a grant to a request if the user has approved what it does, and uses that approval up.
func (t *turn) withApproval(request surfaces.Request, covers func(approved) bool) surfaces.Request {
	t.locked(func() {
		if i := slices.IndexFunc(t.approved, covers); i >= 0 {
			t.approved = slices.Delete(t.approved, i, i+1)
			if grant, err := t.chat.Gate.Grant(request.Surface, request.Action, request.Params); err == nil {
				request.Approval = &grant
			}
		}
	})
	return request
}
