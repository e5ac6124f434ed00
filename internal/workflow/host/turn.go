package host

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Run shows the model the schemas of the turn's tools. The gate does not hold
// calls to those, since each tool checks its own params and counts the misses.
func (a *scriptAgent) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	for _, tool := range *a.tools.Load() {
		if i := slices.IndexFunc(request.Tools, func(t surfaces.Tool) bool { return t.Name == tool.Name }); i >= 0 {
			request.Tools[i].Parameters = tool.Input
		}
	}
	var spoke atomic.Bool
	reply, err := a.runner.Run(ctx, request, func(delta session.Delta) {
		if strings.TrimSpace(delta.Text) != "" {
			spoke.Store(true)
		}
		emit(delta)
	})
	a.silent.Store(err == nil && !spoke.Load() && len(reply.ToolCalls) == 0 && reply.Stop != session.StopLength)
	fault, ok := errors.AsType[*provider.Error](err)
	a.retryable.Store(ok && fault.Retryable)
	return reply, err
}

// Turn is that of [workflow.Agent].
func (a *scriptAgent) Turn(ctx context.Context, turn workflow.Turn) (string, error) {
	surface := surfaces.Surface{ID: "workflow"}
	for _, tool := range turn.Tools {
		surface.Actions = append(surface.Actions, surfaces.Action{
			ID: tool.Name, Description: tool.Description, Input: []byte(`{"type":"object"}`), Effect: surfaces.EffectView, Tool: true,
			TakesMasks: true,
			Run:        func(_ context.Context, call *surfaces.Call) (any, error) { return tool.Run(call.Params) },
		})
	}
	unmount, err := a.gate.Mount(surface)
	if err != nil {
		return "", err
	}
	defer unmount()
	a.tools.Store(&turn.Tools)
	a.silent.Store(false)
	prompt := a.unsent + turn.Prompt
	a.unsent = ""
	switch reply, status, err := a.session.RunTurn(ctx, session.Message{Text: prompt}); {
	case err != nil:
		return "", err
	case ctx.Err() != nil:
		return "", ctx.Err()
	case status.Last == session.Stopped:
		return "", &workflow.TurnError{Reason: "it ran out of steps; give it less at a time, or raise max_steps", Blocked: true}
	case status.Last == session.Failed && a.silent.Load():
		// In a chat that is a failure. Here the answer may be in already, and if not, a nudge follows.
		if status.Unsent != nil {
			a.unsent = prompt + "\n\n"
		}
		return "", nil
	case status.Last == session.Failed:
		return "", &workflow.TurnError{Reason: status.Error, Retryable: a.retryable.Load()}
	default:
		return reply, nil
	}
}
