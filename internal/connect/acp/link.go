package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/sys/syncmap"
)

// maxMessage is what the SDK takes in one line.
const maxMessage = 10<<20 - 1

// A link is one life of the agent's process.
type link struct {
	*proc.Child
	log  *proc.Tail // what it says outside the protocol
	keys []string   // those that it was given, which must not reach the transcript

	agent     *Agent
	conn      *wire.Connection
	about     wire.InitializeResponse
	terminals syncmap.Map[wire.TerminalId, *terminal]

	program     atomic.Pointer[string] // the name that the agent gives itself
	offers      offers
	listed      chan struct{} // a session has named its commands
	settingMode chan struct{} // held while a mode is set

	routing   sync.Mutex // held while an update is shown
	interlude atomic.Pointer[interlude]
	turn      atomic.Pointer[turn] // nil between prompts
	updates   atomic.Int64
	fault     atomic.Pointer[string] // why copane ended it, if it did
	gone      chan struct{}

	// The rest belongs to whoever holds Agent.busy.
	spare   wire.SessionId // opened, and told nothing yet
	current wire.SessionId
}

// read takes updates out of the stream, and handles each before it reads on.
// The SDK would queue them, and hang up on an agent that gets far ahead.
func (l *link) read(pass io.Writer) {
	lines := bufio.NewScanner(l.Output)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var message struct {
			Version string `json:"jsonrpc"`
			Method  string
			Params  json.RawMessage
		}
		switch err := json.Unmarshal(lines.Bytes(), &message); {
		case err != nil || message.Version == "":
			fmt.Fprintf(l.log, "%s\n", lines.Bytes())
		case message.Method == wire.ClientMethodSessionUpdate:
			l.update(message.Params)
		default:
			fmt.Fprintf(pass, "%s\n", lines.Bytes())
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		l.fault.Store(new("it sent a message above the limit of 10 MiB"))
	}
}

// update drops what belongs to no turn or interlude: the replay of a loaded session, and what follows a stop.
func (l *link) update(params json.RawMessage) {
	l.updates.Add(1)
	var note wire.SessionNotification
	if json.Unmarshal(params, &note) != nil || l.takeSettings(note, params) {
		return
	}
	l.routing.Lock()
	defer l.routing.Unlock()
	if t := l.turn.Load(); t != nil && note.SessionId == t.session {
		t.update(note.Update)
	} else if i := l.interlude.Load(); i != nil && note.SessionId == i.session {
		i.update(note.Update)
	}
}

// close ends the agent, and returns once it is gone.
func (l *link) close(why string) {
	l.fault.CompareAndSwap(nil, &why)
	l.End()
	<-l.gone
}

// abandon is close without the wait.
func (l *link) abandon(why string) {
	l.fault.CompareAndSwap(nil, &why)
	crash.Go(l.End)
}

func (l *link) ended() bool { return channel.Closed(l.Exited) || l.fault.Load() != nil }

func (l *link) handle(ctx context.Context, method string, params json.RawMessage) (answer any, _ *wire.RequestError) {
	var err error
	crash.Run(func() { answer, err = l.route(ctx, method, params) })
	if coded, ok := errors.AsType[*wire.RequestError](err); ok {
		return nil, coded
	} else if err != nil {
		return nil, &wire.RequestError{Code: codeInternal, Message: err.Error()}
	}
	return answer, nil
}

func (l *link) route(ctx context.Context, method string, params json.RawMessage) (any, error) {
	switch method {
	case wire.ClientMethodSessionRequestPermission:
		return serve(ctx, params, l.requestPermission)
	case wire.ClientMethodFsReadTextFile:
		return serve(ctx, params, inTurn(l, (*turn).readFile))
	case wire.ClientMethodFsWriteTextFile:
		return serve(ctx, params, inTurn(l, (*turn).writeFile))
	case wire.ClientMethodTerminalCreate:
		return serve(ctx, params, inTurn(l, (*turn).createTerminal))
	case wire.ClientMethodTerminalOutput:
		return serve(ctx, params, onTerminal(l, (*terminal).read))
	case wire.ClientMethodTerminalWaitForExit:
		return serve(ctx, params, onTerminal(l, (*terminal).await))
	case wire.ClientMethodTerminalKill:
		return serve(ctx, params, onTerminal(l, (*terminal).kill))
	case wire.ClientMethodTerminalRelease:
		return serve(ctx, params, onTerminal(l, (*terminal).release))
	}
	return nil, wire.NewMethodNotFound(method)
}

func serve[In, Out any](ctx context.Context, params json.RawMessage, handler func(context.Context, In) (Out, error)) (any, error) {
	var request In
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, wire.NewInvalidParams(err.Error())
	}
	return handler(ctx, request)
}

// inTurn makes a handler that runs only for as long as the present turn does.
func inTurn[In, Out any](l *link, handler func(*turn, context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, request In) (none Out, _ error) {
		t := l.turn.Load()
		if t == nil || t.ctx.Err() != nil {
			return none, errNoTurn
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(t.ctx, cancel)()
		return handler(t, ctx, request)
	}
}

// ask sends a request. It returns when ctx ends, even if the agent has stopped reading.
func ask[Out any](ctx context.Context, l *link, method string, params any) (Out, error) {
	select {
	case answer := <-send[Out](l, method, params):
		return answer.value, answer.err
	case <-ctx.Done():
		var none Out
		return none, context.Cause(ctx)
	}
}

type answer[Out any] struct {
	value Out
	err   error
}

func send[Out any](l *link, method string, params any) <-chan answer[Out] {
	answered := make(chan answer[Out], 1)
	crash.Go(func() {
		value, err := wire.SendRequest[Out](l.conn, context.Background(), method, params)
		answered <- answer[Out]{value, err}
	})
	return answered
}

// These know a running agent by the name that it gives itself.

func (l *link) isClaude() bool { return strings.HasSuffix(deref(l.program.Load()), "claude-agent-acp") }
func (l *link) isCodex() bool  { return strings.HasSuffix(deref(l.program.Load()), "codex-acp") }
func (l *link) isGemini() bool { return deref(l.program.Load()) == "gemini-cli" }
