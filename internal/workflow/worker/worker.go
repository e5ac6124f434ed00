// Package worker lets a session serve as a workflow's agent: it takes one turn
// at a time, with that turn's tools, and says how the turn ended.
package worker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/autosave"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	saveDelay = 250 * time.Millisecond
	// streamDelay spaces the writes of a reply that still streams: dozens of agents would otherwise
	// keep the database from the user's own chat. A continue starts that agent afresh anyway.
	streamDelay = 3 * time.Second
)

// A Worker is a stored conversation that a script directs.
type Worker struct {
	stored *store.Conversation
	saver  *autosave.Saver
	talk   *session.Session
	gate   *surfaces.Gate
	runner session.Runner

	tools     atomic.Pointer[[]workflow.Tool] // of this turn
	retryable atomic.Bool                     // its last request's failure
	silent    atomic.Bool                     // its last reply ended well, and held nothing
	unsent    string                          // a prompt that the session took back, as it got no reply
}

// New takes over a conversation that is still empty. runner answers for it.
func New(stored *store.Conversation, options session.Options, runner session.Runner) *Worker {
	w := &Worker{stored: stored, gate: options.Gate, runner: runner}
	w.saver = autosave.New(autosave.Options{Write: func() error { return w.talk.Flush() }})
	onEvent := options.OnEvent
	options.OnEvent = func(event session.Event) {
		if event.Delta != nil {
			w.saver.Within(streamDelay)
		} else {
			w.saver.Within(saveDelay)
		}
		onEvent(event)
	}
	options.Runner, options.Store, options.Unattended = w, stored, true
	w.talk = session.New(options)
	return w
}

// Session is the conversation as it grows.
func (w *Worker) Session() *session.Session { return w.talk }

// Run shows the model the schemas of the turn's tools. The gate does not hold
// calls to those, since each tool checks its own params and counts the misses.
func (w *Worker) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	for _, tool := range *w.tools.Load() {
		if i := slices.IndexFunc(request.Tools, func(t surfaces.Tool) bool { return t.Name == tool.Name }); i >= 0 {
			request.Tools[i].Parameters = tool.Input
		}
	}
	var spoke atomic.Bool
	reply, err := w.runner.Run(ctx, request, func(delta session.Delta) {
		if strings.TrimSpace(delta.Text) != "" {
			spoke.Store(true)
		}
		emit(delta)
	})
	w.silent.Store(err == nil && !spoke.Load() && len(reply.ToolCalls) == 0 && reply.Stop != session.StopLength)
	fault, ok := errors.AsType[*provider.Error](err)
	w.retryable.Store(ok && fault.Retryable)
	return reply, err
}

// Turn is that of [workflow.Agent].
func (w *Worker) Turn(ctx context.Context, turn workflow.Turn) (string, error) {
	surface := surfaces.Surface{ID: "workflow"}
	for _, tool := range turn.Tools {
		surface.Actions = append(surface.Actions, surfaces.Action{
			ID: tool.Name, Description: tool.Description, Input: []byte(`{"type":"object"}`), Effect: surfaces.EffectView, Tool: true,
			TakesMasks: true,
			Run:        func(_ context.Context, call *surfaces.Call) (any, error) { return tool.Run(call.Params) },
		})
	}
	unmount, err := w.gate.Mount(surface)
	if err != nil {
		return "", err
	}
	defer unmount()
	w.tools.Store(&turn.Tools)
	w.silent.Store(false)
	prompt := w.unsent + turn.Prompt
	w.unsent = ""
	switch reply, status, err := w.talk.RunTurn(ctx, session.Message{Text: prompt}); {
	case err != nil:
		return "", err
	case ctx.Err() != nil:
		return "", ctx.Err()
	case status.Last == session.Stopped:
		return "", &workflow.TurnError{Reason: "it ran out of steps; give it less at a time, or raise max_steps", Blocked: true}
	case status.Last == session.Failed && w.silent.Load():
		// In a chat that is a failure. Here the answer may be in already, and if not, a nudge follows.
		if status.Unsent != nil {
			w.unsent = prompt + "\n\n"
		}
		return "", nil
	case status.Last == session.Failed:
		return "", &workflow.TurnError{Reason: status.Error, Retryable: w.retryable.Load()}
	default:
		return reply, nil
	}
}

// Usage is the total so far.
func (w *Worker) Usage() session.Usage { return w.talk.Status().Total }

// Conversation is the id of the transcript.
func (w *Worker) Conversation() string { return w.stored.ID() }

// End saves the transcript, and lets the conversation go.
func (w *Worker) End() error { return errors.Join(w.saver.Close(), w.stored.Close()) }
