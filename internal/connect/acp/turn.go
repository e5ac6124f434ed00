package acp

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A turn is one prompt, and all that the agent does about it.
type turn struct {
	*Agent
	link    *link
	session wire.SessionId
	id      string // the gate's
	chat    *Chat  // the one that it began in
	ctx     context.Context
	cancel  context.CancelFunc
	own     ownWrites

	// order keeps text and rows in order, and guards the rest. Nothing is emitted once ctx has ended.
	order      sync.Mutex
	emit       func(session.Delta)
	spoke      bool // the transcript has something of this turn
	inText     bool // its last message is still open
	message    wire.MessageId
	calls      map[wire.ToolCallId]*call
	approved   []approved
	used       *wire.SessionUsageUpdate
	judged     map[string]verdict // the latest on each file whose change has come to the gate
	refusedAny bool
	ranHere    bool // a command has come to the gate, as a terminal or through the MCP server
}

func (l *link) newTurn(ctx context.Context, chat *Chat, id wire.SessionId, emit func(session.Delta)) *turn {
	t := &turn{
		Agent: l.agent, link: l, session: id, chat: chat, emit: emit,
		calls: map[wire.ToolCallId]*call{}, judged: map[string]verdict{},
	}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

func (l *link) begin(ctx context.Context, chat *Chat, id wire.SessionId, emit func(session.Delta)) *turn {
	t := l.newTurn(ctx, chat, id, emit)
	t.id = t.chat.Gate.BeginTurn(t.ctx)
	l.turn.Store(t)
	return t
}

func (t *turn) inCurrentChat() bool { return t.chat == t.currentChat.Load() }

// end withdraws the turn's cards, and settles the rows that the agent left open.
func (t *turn) end() {
	t.cancel()
	t.own.adopt()
	t.order.Lock()
	defer t.order.Unlock()
	for _, c := range t.calls {
		if c.tracked != nil && !c.settled {
			t.settle(c, surfaces.Result{Error: &surfaces.Error{Code: surfaces.CodeStopped, Message: "The turn ended with no word of how this went."}})
		}
	}
}

// locked runs fn under the lock, unless the turn is over.
func (t *turn) locked(fn func()) {
	t.order.Lock()
	defer t.order.Unlock()
	if t.ctx.Err() == nil {
		fn()
	}
}

func (t *turn) update(u wire.SessionUpdate) {
	if u.Plan != nil {
		t.showPlan(u.Plan.Entries)
		return
	}
	if u.ToolCallUpdate != nil {
		if status, _ := u.ToolCallUpdate.Status.Value(); status == wire.ToolCallStatusCompleted {
			t.own.adopt()
		}
	}
	t.locked(func() {
		switch {
		case u.AgentMessageChunk != nil:
			if id := u.AgentMessageChunk.MessageId; id != nil {
				if t.inText && t.message != "" && *id != t.message {
					t.pause()
				}
				t.message = *id
			}
			t.say(session.Delta{Text: textOf(u.AgentMessageChunk.Content)})
		case u.AgentThoughtChunk != nil:
			t.say(session.Delta{Reasoning: textOf(u.AgentThoughtChunk.Content)})
		case u.ToolCall != nil:
			t.follow(t.merge(started(u.ToolCall)))
		case u.ToolCallUpdate != nil:
			t.follow(t.merge(changed(u.ToolCallUpdate)))
		case u.UsageUpdate != nil:
			t.used = u.UsageUpdate
		case u.Notice != nil:
			notice := strings.TrimSpace(t.options.Name + ": " + u.Notice.Title + "\n" + deref(u.Notice.Description))
			t.emit(session.Delta{Warning: truncate.Shorten(notice, detailChars)})
		}
	})
}

// say holds back white space between rows, which would make an empty message.
func (t *turn) say(delta session.Delta) {
	if t.inText || strings.TrimSpace(delta.Text+delta.Reasoning) != "" {
		t.spoke, t.inText = true, true
		t.emit(delta)
	}
}

// pause ends the message so far, so that what follows comes under it. The caller holds the lock.
func (t *turn) pause() {
	t.spoke, t.inText, t.message = true, false, ""
	t.emit(session.Delta{Break: true})
}

// allowSilence keeps a turn with no words from counting as an empty reply. The caller holds the lock.
func (t *turn) allowSilence() {
	if !t.spoke {
		t.pause()
	}
}

// do passes a request through the gate in the agent's name, with a row.
func (t *turn) do(ctx context.Context, request surfaces.Request) surfaces.Result {
	if request.Surface != "oui" { // a look at a pane has no row
		t.own.adopt()
		t.locked(t.pause)
	}
	request.Caller, request.Identity, request.TurnID = t.options.Name, surfaces.Peer, t.id
	result := t.chat.Session.Do(ctx, t.chat.Gate, request)
	t.noteRequest(request, result)
	return result
}

// row starts one for a call whose outcome takes more than the gate's result to tell. It is nil once the turn is over.
func (t *turn) row(name string, args json.RawMessage) (tracked *session.TrackedCall) {
	t.locked(func() {
		t.pause()
		tracked = t.chat.Session.Track(t.options.Name, name, args)
	})
	return tracked
}

// doQuietly is do without a row.
func (t *turn) doQuietly(ctx context.Context, request surfaces.Request) surfaces.Result {
	request.Caller, request.Identity, request.TurnID = t.options.Name, surfaces.Peer, t.id
	return t.chat.Gate.Do(ctx, request)
}

// usage prefers the size of the agent's context to its count for the turn, which adds up every step.
func (t *turn) usage(counted *wire.Usage, spent *float64) (usage *session.Usage, window int) {
	if counted != nil {
		usage = &session.Usage{Input: int(counted.InputTokens), Output: int(counted.OutputTokens)}
	}
	if t.used == nil {
		return usage, 0
	}
	output := min(deref(usage).Output, int(t.used.Used))
	usage = &session.Usage{Input: int(t.used.Used) - output, Output: output}
	if cost := t.used.Cost; cost != nil && cost.Currency == "USD" && cost.Amount > *spent {
		usage.Cost, *spent = new(cost.Amount-*spent), cost.Amount
	}
	return usage, int(t.used.Size)
}

func textOf(block wire.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return block.ResourceLink.Uri
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		return block.Resource.Resource.TextResourceContents.Text
	}
	return "[An image, sound or file that cannot be shown.]"
}

func deref[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// object is the params of an action, on their way to being JSON.
type object map[string]any

func (o object) encode() json.RawMessage {
	data, _ := json.Marshal(o) // only strings, numbers and valid JSON come here
	return data
}
