// Package acp makes an external agent, which speaks the Agent Client Protocol,
// the one that the user chats with. The agent runs its own loop and keeps its
// own history; what it asks of copane passes the gate.
package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	// startTimeout allows for a launcher that downloads the agent first.
	startTimeout = 2 * time.Minute
	// stopTimeout is how long an agent has to obey a stop before it is ended.
	stopTimeout = 3 * time.Second
	// serverName is what the agent knows copane's MCP server by.
	serverName = "copane"
)

// Options say which agent to start, and where it works.
type Options struct {
	// Command is a shell line, which starts in StartIn. The agent is told to work in the chat's folder.
	Command, StartIn string
	Name             string
	// Keys names the variables that the agent gets although other children do not. copane's own never pass.
	Keys    []string
	Version string

	// Headless says that there is no status line, and that a message's text is all typed, so it may be a command.
	Headless bool
	// Server returns the words of a command that serves MCP, with calls going to [Agent.Do].
	Server func() ([]string, error)
}

// A Chat is what an agent uses of the chat that it serves.
type Chat struct {
	Conversation string // its id
	Workspace    *workspace.Workspace
	Gate         *surfaces.Gate
	Session      *session.Session
	Changes      *changes.Changes
	Run          *run.Run
	Canvas       *canvas.Canvas
	// Mode returns the user's. Call [Agent.ModeChanged] after it has changed.
	Mode func() policy.Mode
}

// An Agent is a [session.Runner]. It starts its process when first needed, and again if that has ended.
type Agent struct {
	options     Options
	currentChat atomic.Pointer[Chat]
	// busy is held from the start of a prompt until the agent has answered it, even after a stop.
	busy chan struct{}

	checkpoint     checkpoint          // belongs to whoever holds busy, as do the next three
	planWidget     string              // the id of the widget that shows the plan
	pendingNotices []string            // outcomes of its requests that ACP has no field for
	unsent         []wire.ContentBlock // what had to wait, as the prompt was a command

	model atomic.Pointer[string] // the id of the one that the user chose
	typed sync.Map               // the lines that the user typed as the agent's commands

	mu     sync.Mutex
	link   *link
	closed bool
}

// New starts nothing.
func New(options Options, chat Chat) *Agent {
	a := &Agent{options: options, busy: make(chan struct{}, 1)}
	a.currentChat.Store(&chat)
	return a
}

// MoveTo makes the agent serve another chat of the same folder, with the same process. If that holds another
// conversation, the next prompt goes to another ACP session. A turn or a terminal stays with the chat that it began in.
func (a *Agent) MoveTo(chat Chat) {
	a.currentChat.Store(&chat)
	a.ModeChanged()
}

func (a *Agent) mode() policy.Mode { return a.currentChat.Load().Mode() }

// KeepsHistory tells the session that compacting is the agent's own business.
func (a *Agent) KeepsHistory() {}

// Close ends the agent and the commands that it started, for good.
func (a *Agent) Close() {
	a.mu.Lock()
	l := a.link
	a.closed = true
	a.mu.Unlock()
	if l != nil {
		l.close("it is no longer in use")
	}
}

func (a *Agent) currentLink() *link {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.link
}

func (a *Agent) release() { <-a.busy }

// Try starts the agent and opens a session, which the first message then uses.
func (a *Agent) Try(ctx context.Context) error {
	if !channel.Send(ctx, a.busy, struct{}{}) {
		return ctx.Err()
	}
	defer a.release()
	_, err := a.prepare(ctx, func(session.Delta) {}, func(ctx context.Context, l *link) (err error) {
		if l.current == "" {
			l.spare, err = l.newSession(ctx, func(session.Delta) {})
		}
		return err
	})
	a.ModeChanged()
	return err
}

// Greet starts an agent, sees that it speaks ACP, and ends it. It opens no session, so it needs no chat.
func Greet(ctx context.Context, options Options) error {
	a := New(options, Chat{})
	defer a.Close()
	_, err := a.prepare(ctx, func(session.Delta) {}, func(context.Context, *link) error { return nil })
	return err
}

// prepare starts the agent if need be, then runs open. An agent that is slow to do either, or is given up on, is ended.
func (a *Agent) prepare(ctx context.Context, emit func(session.Delta), open func(context.Context, *link) error) (*link, error) {
	slow := errors.New("it did not answer within two minutes")
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, slow)
	defer cancel()
	l, err := a.ensureStarted(emit)
	if err != nil {
		return nil, err
	}
	if l.about.ProtocolVersion == 0 {
		err = l.initialize(ctx)
	}
	if err == nil {
		err = open(ctx, l)
	}
	switch {
	case err == nil:
		return l, nil
	case errors.As(err, new(refused)):
	case errors.Is(err, slow):
		l.close(slow.Error())
		err = errors.New(l.exitReason())
	case ctx.Err() != nil:
		l.abandon("it was stopped while it started")
	default:
		err = l.explain(err)
		l.close("it failed to start")
	}
	return nil, err
}

func (a *Agent) ensureStarted(emit func(session.Delta)) (*link, error) {
	if l := a.currentLink(); l != nil && !l.ended() {
		return l, nil
	} else if l != nil {
		if <-l.gone; l.fault.Load() == nil {
			emit(session.Delta{Warning: "Since its last turn, " + l.exitReason()})
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return nil, fmt.Errorf("%s is no longer in use; choose it again with /model", a.options.Name)
	}
	l, err := spawn(a)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", a.options.Name, err)
	}
	a.link = l
	return l, nil
}

func (l *link) initialize(ctx context.Context) error {
	about, err := ask[wire.InitializeResponse](ctx, l, wire.AgentMethodInitialize, wire.InitializeRequest{
		ProtocolVersion:    wire.ProtocolVersionNumber,
		ClientInfo:         &wire.Implementation{Name: "copane", Version: l.agent.options.Version},
		ClientCapabilities: wire.ClientCapabilities{Fs: wire.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: true}, Terminal: true},
	})
	if err == nil && about.ProtocolVersion != wire.ProtocolVersionNumber {
		return fmt.Errorf("%s speaks version %d of ACP and copane version %d; update whichever is older",
			l.agent.options.Name, about.ProtocolVersion, wire.ProtocolVersionNumber)
	}
	l.about = about
	l.program.Store(new(deref(about.AgentInfo).Name))
	return err
}

// Run sends the agent what it has not seen, and shows all that it does until it ends its turn.
func (a *Agent) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	chat := a.currentChat.Load()
	if !channel.Send(ctx, a.busy, struct{}{}) {
		return session.Reply{}, ctx.Err()
	}
	var th thread
	l, err := a.prepare(ctx, emit, func(ctx context.Context, l *link) (err error) {
		l.endInterlude()
		if th, err = l.thread(ctx, chat, request.Messages, emit); err != nil {
			return err
		}
		return l.enterMode(ctx, emit)
	})
	if err != nil {
		a.release()
		return session.Reply{}, err
	}
	blocks, command := l.prompt(ctx, th, emit)
	t := l.begin(ctx, chat, th.Session, emit)
	prompt := wire.PromptRequest{SessionId: th.Session, Prompt: blocks}
	answered := send[wire.PromptResponse](l, wire.AgentMethodSessionPrompt, prompt)
	select {
	case answer := <-answered:
		defer a.release()
		if command && answer.err == nil {
			t.locked(t.allowSilence)
		}
		return a.finishTurn(t, th.checkpoint, answer)
	case <-ctx.Done():
		l.turn.Store(nil)
		t.end()
		a.checkpoint = th.checkpoint
		crash.Go(func() {
			defer a.release()
			l.cancel(t, answered)
		})
		return session.Reply{}, ctx.Err()
	}
}

// cancel runs after the turn has ended on screen, so that Stop is instant.
func (l *link) cancel(t *turn, answered <-chan answer[wire.PromptResponse]) {
	crash.Go(func() {
		_ = l.conn.SendNotification(context.Background(), wire.AgentMethodSessionCancel, wire.CancelNotification{SessionId: t.session}) // silence ends it
	})
	crash.Go(func() { l.stopTerminals(t) })
	select {
	case <-answered:
	case <-time.After(stopTimeout):
		l.close("it did not heed the stop")
		if t.inCurrentChat() {
			t.chat.Session.Note(l.exitReason())
		}
	}
}

func (a *Agent) finishTurn(t *turn, next checkpoint, answer answer[wire.PromptResponse]) (session.Reply, error) {
	t.link.beginInterlude(t)
	reply := session.Reply{Model: a.options.Name, Stop: session.StopEnd}
	reply.Usage, reply.Window = t.usage(answer.value.Usage, &next.Spent)
	if t.spoke { // or else the session takes the message back
		a.checkpoint = next
	}
	if t.link.fault.Load() != nil { // an agent that is being ended may still get its answer out
		<-t.link.gone
		return reply, errors.New(t.link.exitReason())
	}
	if answer.err != nil {
		err := t.link.explain(answer.err)
		if t.link.ended() {
			t.link.close("it quit") // it is reported now, and not again at the next start
		}
		return reply, err
	}
	next.Plan, next.Model = a.planWidget, cmp.Or(deref(a.model.Load()), next.Model)
	reply.Extra, _ = json.Marshal(extra{&next}) // its fields always encode
	switch answer.value.StopReason {
	case wire.StopReasonMaxTokens:
		reply.Stop = session.StopLength
	case wire.StopReasonMaxTurnRequests:
		return reply, fmt.Errorf("%s reached its own limit of steps. Send a message to go on", a.options.Name)
	case wire.StopReasonRefusal:
		return reply, fmt.Errorf("%s refused to go on. Try asking in another way", a.options.Name)
	case wire.StopReasonCancelled:
		if t.refusedAny { // Codex ends its turn at a refusal, and waits to be told what to do instead
			break
		}
		return reply, fmt.Errorf("%s stopped by itself. Send a message to go on", a.options.Name)
	}
	return reply, nil
}

// Do takes a call that the agent makes through copane's MCP server, as a part of its turn.
func (a *Agent) Do(ctx context.Context, request surfaces.Request) surfaces.Result {
	if l := a.currentLink(); l != nil {
		if t := l.turn.Load(); t != nil {
			return t.do(ctx, request)
		}
	}
	return surfaces.Result{Error: errNoTurn}
}
