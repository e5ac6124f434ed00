package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

const (
	cutShort   = "The reply is incomplete: the model reached its output limit. Ask it to go on, or to work in smaller pieces."
	emptyReply = "The model sent an empty reply. Try again, or try another model."
)

// A turnState says what a turn is doing, or how it ended, where that changes how it is recorded.
type turnState int

const (
	answering        turnState = iota
	answeringInParts           // the reply came in several messages, so its last may be empty
	outOfSteps                 // it reached MaxSteps and was not allowed to go on
	compactOnly                // it only compacts, as /compact asked
	restored                   // its retry gave no reply, and the old one is back
)

// hidden reports whether a stop or failure in this state is kept from the model.
func (s turnState) hidden() bool { return s == compactOnly || s == restored }

// A turn is everything that follows from one message: steps of a reply and its calls.
type turn struct {
	*Session
	id    string
	first int // index of its first message
	asked int // index of the user's message until the model has said something, then -1
	draft int // index of the reply being streamed, or -1
	sent  int // how many messages the latest request stood for
	// replaced is the reply that a retry dropped, until there is a new one.
	replaced *Message
	state    turnState
}

func (t *turn) end(ctx context.Context, failure string) {
	var idle chan struct{}
	t.change(func() {
		ending := Done
		if t.replaced != nil {
			t.restoreReplaced()
		}
		switch {
		case ctx.Err() != nil && failure != "":
			ending, failure = Stopped, ""
			if !t.state.hidden() {
				t.openDraft() // a partial reply, even an empty one, records that the turn was stopped
			}
		case t.state == outOfSteps:
			ending = Stopped
			t.recordFailure(failure)
		case failure != "":
			ending = Failed
			t.recordFailure(failure)
		}
		t.stop()
		t.steering, idle = nil, t.idle
		t.status.Running, t.status.Activity = false, Activity{}
		t.status.Ended, t.status.Last, t.status.Error = t.status.Ended+1, ending, failure
	})
	close(idle)
}

// restoreReplaced restores the old reply after a retry that gave none. The caller holds the lock.
func (t *turn) restoreReplaced() {
	if t.draft >= 0 {
		t.transcript.edit(t.draft, func(m *Message) { m.Local = true })
	}
	t.transcript.add(*t.replaced)
	t.state = restored
}

// steps runs the turn, and returns why it could not finish, or "".
func (t *turn) steps(ctx context.Context) (failure string) {
	if ready := t.options.Ready; ready != nil {
		if err := ready(ctx); err != nil {
			return err.Error()
		}
	}
	for step := 0; ; step++ {
		if t.deliverSteering(ctx) {
			step = 0
		}
		if step > 0 && step%t.options.MaxSteps == 0 && !t.mayGoOn(ctx, step) {
			t.state = outOfSteps
			return fmt.Sprintf("The turn was ended after %d steps. Send a message to go on, or raise max_steps.", step)
		}
		reply, err := t.ask(ctx)
		switch {
		case err != nil:
			return err.Error()
		case reply.Stop == StopLength:
			// The calls of a truncated reply may be incomplete, so none is run.
			t.finishReply(reply, cutShort)
			t.refuse(reply.ToolCalls, "Not run: the reply was cut short at the output limit.")
			return cutShort
		case len(reply.ToolCalls) > 0:
			t.finishReply(reply, "")
			t.act(ctx, reply.ToolCalls)
		case strings.TrimSpace(t.At(t.draft).Text) == "" && t.state != answeringInParts:
			return emptyReply
		default:
			t.finishReply(reply, "")
			if !t.steered() {
				return ""
			}
		}
	}
}

// ask gets one reply, with at most one compaction before it and one after an overflow.
func (t *turn) ask(ctx context.Context) (Reply, error) {
	t.compactIfDue(ctx)
	clipTo := t.resultRoom()
	reply, err := t.try(ctx, trial{clipTo: clipTo})
	if errors.Is(err, ErrOverflow) && t.draft < 0 {
		reply, err = t.afterOverflow(ctx, err, clipTo)
	}
	if errors.Is(err, ErrRefused) && t.draft < 0 {
		return t.afterRefusal(ctx, err)
	}
	return reply, err
}

// waitingFrom returns the index of the first of this turn's user messages that still await a reply. The caller holds
// the lock.
func (t *turn) waitingFrom() int {
	from := len(t.transcript.messages)
	for i := from - 1; i >= t.first; i-- {
		if m := t.transcript.messages[i]; isDialogue(m) {
			if m.Role != User {
				break
			}
			from = i
		}
	}
	return from
}

func (t *turn) relay(delta Delta) {
	if delta.Warning != "" {
		t.Warn(delta.Warning)
	}
	if delta.Retry != nil {
		t.changeAndTell(Event{Delta: &Delta{Retry: delta.Retry}}, func() { t.status.Retry = delta.Retry })
	}
}

// stream asks for one reply, and grows the draft as it arrives.
func (t *turn) stream(ctx context.Context, request Request) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	}
	var runner Runner
	t.change(func() { runner, t.status.Activity = t.runner, Activity{} })
	var text, reasoning strings.Builder
	reply, err := runner.Run(ctx, request, func(delta Delta) {
		t.relay(delta)
		if delta.Retry != nil {
			reasoning.Reset() // the next attempt starts over
		}
		delta.Retry, delta.Warning = nil, ""
		if ctx.Err() != nil || delta == (Delta{}) {
			return
		}
		if delta.Break && t.draft >= 0 {
			t.finishReply(Reply{}, "")
		}
		if delta.Break {
			t.state, t.asked, text, reasoning = answeringInParts, -1, strings.Builder{}, strings.Builder{}
		}
		text.WriteString(delta.Text)
		reasoning.WriteString(delta.Reasoning)
		t.changeAndTell(Event{Delta: &delta}, func() {
			switch {
			case delta.Calling != "":
				t.status.Activity = Activity{Phase: PhaseCalling, Tool: delta.Calling}
			case delta.Text != "":
				t.status.Activity = Activity{Phase: PhaseWriting}
			case delta.Reasoning != "":
				t.status.Activity = Activity{Phase: PhaseThinking}
			}
			if delta.Text != "" || delta.Reasoning != "" {
				t.openDraft()
				t.transcript.edit(t.draft, func(m *Message) { m.Text, m.Reasoning = text.String(), reasoning.String() })
			}
		})
	})
	if ctx.Err() != nil {
		return Reply{}, ctx.Err()
	}
	return reply, err
}

// openDraft makes sure that there is a draft. The caller holds the lock.
func (t *turn) openDraft() {
	if t.draft >= 0 {
		return
	}
	for i := t.sent; i < len(t.transcript.messages); i++ {
		if t.transcript.messages[i].IsNotice() {
			t.transcript.edit(i, func(m *Message) { m.Late = true })
		}
	}
	t.draft, t.asked = t.transcript.add(Message{Role: Assistant, Partial: true}), -1
}

func (t *turn) finishReply(reply Reply, failure string) {
	var finished Message
	t.changeAndTell(Event{Reply: &finished}, func() {
		t.openDraft()
		t.transcript.edit(t.draft, func(m *Message) {
			m.Model, m.ToolCalls, m.Usage, m.Extra = reply.Model, reply.ToolCalls, reply.Usage, reply.Extra
			m.Partial, m.Error = false, failure
			finished = *m
		})
		t.status.count(reply.Usage)
		t.status.Window = cmp.Or(t.status.Window, reply.Window)
		t.draft, t.replaced = -1, nil
	})
}

// recordFailure puts the failure in the transcript. The caller holds the lock.
func (t *turn) recordFailure(failure string) {
	switch {
	case failure == cutShort: // already on its reply
	case t.state.hidden():
		t.transcript.add(Message{Role: Assistant, Error: failure, Local: true})
	case t.draft >= 0:
		t.transcript.edit(t.draft, func(m *Message) { m.Error = failure })
	case t.asked >= 0:
		// The model never saw the message, so sending it again must not repeat it.
		unsent := t.transcript.messages[t.asked]
		t.status.Unsent = &unsent
		t.transcript.edit(t.asked, func(m *Message) { m.Local = true })
		t.transcript.add(Message{Role: Assistant, Error: failure, Local: true})
	default:
		t.transcript.add(Message{Role: Assistant, Error: failure})
	}
}
