package acp

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A terminal is a job of the Run pane that the agent started.
type terminal struct {
	id      string // the job's, unless a terminal of an earlier chat has that
	job     string
	turn    *turn
	limit   int
	preface string

	// The pane forgets old jobs, so the outcome is kept here before done closes.
	done   chan struct{}
	exit   wire.TerminalExitStatus
	output run.Output
}

func (t *terminal) running() bool { return !channel.Closed(t.done) }

func (t *terminal) stopping() surfaces.Request {
	return surfaces.Request{Surface: string(workspace.Run), Action: "stop_command", Params: object{"id": t.job}.encode()}
}

type terminals struct {
	mu   sync.Mutex
	open []*terminal
}

func (ts *terminals) add(t *terminal) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t.id = t.job
	for slices.ContainsFunc(ts.open, func(other *terminal) bool { return other.id == t.id }) {
		t.id += "+"
	}
	ts.open = append(ts.open, t)
}

func (ts *terminals) find(id wire.TerminalId) (*terminal, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if i := slices.IndexFunc(ts.open, func(t *terminal) bool { return t.id == string(id) }); i >= 0 {
		return ts.open[i], nil
	}
	return nil, &wire.RequestError{Code: codeNotFound, Message: fmt.Sprintf("There is no terminal %.40q.", id)}
}

// stopAll ends the commands of a turn that the user has stopped, or with nil, those of an agent that is gone.
func (ts *terminals) stopAll(of *turn) {
	ts.mu.Lock()
	open := slices.Clone(ts.open)
	ts.mu.Unlock()
	var stopping sync.WaitGroup
	for _, t := range open {
		if t.running() && (of == nil || t.turn == of) {
			crash.GoIn(&stopping, func() { t.turn.chat.Gate.DoAsUser(context.Background(), t.stopping()) })
		}
	}
	stopping.Wait()
}

func (t *turn) createTerminal(ctx context.Context, request wire.CreateTerminalRequest) (response wire.CreateTerminalResponse, err error) {
	ws := t.chat.Workspace
	dir, err := ws.Resolve(deref(request.Cwd))
	if err != nil {
		return response, err
	}
	elsewhere := dir.Abs
	if elsewhere == ws.Dir {
		elsewhere = ""
	}
	c, err := lineFor(runtime.GOOS, request, elsewhere)
	if err != nil {
		return response, err
	}
	t.locked(func() { t.ranHere = true })
	result := t.do(ctx, t.withApproval(surfaces.Request{
		Surface: string(workspace.Run), Action: "run_command", Params: object{"command": c.line, "background": true}.encode(),
	}, func(a approved) bool {
		return a.need == surfaces.Need{Access: surfaces.AccessRun, Target: c.command} && a.dir == dir.Abs && !c.setsEnv
	}))
	if result.Error != nil {
		return response, result.Error
	}
	term := &terminal{turn: t, limit: int(deref(request.OutputByteLimit)), done: make(chan struct{})}
	term.preface, term.job = startedAs(session.ToolResult{Result: result.Data}.Text())
	crash.Go(func() {
		<-result.Final
		term.record(t.chat.Run)
	})
	t.link.terminals.add(term)
	if t.ctx.Err() != nil { // the stop came too early to find it
		t.link.terminals.stopAll(t)
	}
	return wire.CreateTerminalResponse{TerminalId: wire.TerminalId(term.id)}, nil
}

// startedAs reads the answer of run_command: what it says of a command that the user changed, then the job's id.
func startedAs(answer string) (preface, id string) {
	const lead = "Started as job "
	at := max(strings.LastIndex(answer, lead), 0)
	id, _, _ = strings.Cut(strings.TrimPrefix(answer[at:], lead), ".")
	return answer[:at], id
}

func (t *terminal) record(pane *run.Run) {
	defer close(t.done)
	t.output, t.exit = pane.Output(t.job), wire.TerminalExitStatus{Signal: new("SIGTERM")}
	jobs, _ := pane.Jobs()
	if i := slices.IndexFunc(jobs, func(j run.Job) bool { return j.ID == t.job }); i >= 0 && jobs[i].State == run.Exited {
		t.exit = wire.TerminalExitStatus{ExitCode: new(int64(jobs[i].Exit))}
	}
}

func (l *link) terminalOutput(_ context.Context, request wire.TerminalOutputRequest) (response wire.TerminalOutputResponse, err error) {
	t, err := l.terminals.find(request.TerminalId)
	if err != nil {
		return response, err
	}
	var output run.Output
	if t.running() {
		output = t.turn.chat.Run.Output(t.job)
	} else {
		output, response.ExitStatus = t.output, &t.exit
	}
	text := output.MaskedText(output.First, output.End, t.turn.chat.Gate.Mask)
	text, response.Truncated = t.preface+text, output.First > 0
	if cut := len(text) - t.limit; t.limit > 0 && cut > 0 {
		for cut < len(text) && !utf8.RuneStart(text[cut]) {
			cut++
		}
		text, response.Truncated = text[cut:], true
	}
	response.Output = text
	return response, nil
}

func (l *link) awaitTerminal(ctx context.Context, request wire.WaitForTerminalExitRequest) (response wire.WaitForTerminalExitResponse, err error) {
	t, err := l.terminals.find(request.TerminalId)
	if err != nil {
		return response, err
	}
	select {
	case <-t.done:
		return wire.WaitForTerminalExitResponse{ExitCode: t.exit.ExitCode, Signal: t.exit.Signal}, nil
	case <-ctx.Done():
		return response, ctx.Err()
	}
}

// killTerminal needs no turn: an agent tidies up after a stop.
func (l *link) killTerminal(ctx context.Context, request wire.KillTerminalRequest) (response wire.KillTerminalResponse, err error) {
	t, err := l.terminals.find(request.TerminalId)
	if err != nil || !t.running() {
		return response, err
	}
	stop := t.stopping()
	stop.Caller, stop.Identity = l.agent.options.Name, surfaces.Peer
	if result := t.turn.chat.Gate.Do(ctx, stop); result.Error != nil { // the command's own row tells of it
		return response, result.Error
	}
	<-t.done
	return response, nil
}

func (l *link) releaseTerminal(ctx context.Context, request wire.ReleaseTerminalRequest) (response wire.ReleaseTerminalResponse, err error) {
	if _, err := l.killTerminal(ctx, wire.KillTerminalRequest{TerminalId: request.TerminalId}); err != nil {
		return response, err
	}
	l.terminals.mu.Lock()
	defer l.terminals.mu.Unlock()
	l.terminals.open = slices.DeleteFunc(l.terminals.open, func(t *terminal) bool { return t.id == string(request.TerminalId) })
	return response, nil
}
