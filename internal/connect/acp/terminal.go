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
	id      wire.TerminalId // the job's, unless a terminal of an earlier chat has that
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

// stopTerminals ends the commands of a turn that the user has stopped, or with nil, those of an agent that is gone.
func (l *link) stopTerminals(of *turn) {
	var stopping sync.WaitGroup
	for _, t := range l.terminals.Values() {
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
	term.id = wire.TerminalId(term.job)
	for !t.link.terminals.Add(term.id, term) {
		term.id += "+"
	}
	if t.ctx.Err() != nil { // the stop came too early to find it
		t.link.stopTerminals(t)
	}
	return wire.CreateTerminalResponse{TerminalId: term.id}, nil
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

// onTerminal makes a handler for a request that only names a terminal.
// It needs no turn: an agent tidies up after a stop.
func onTerminal[Out any](
	l *link, handler func(*terminal, context.Context) (Out, error),
) func(context.Context, wire.TerminalOutputRequest) (Out, error) {
	return func(ctx context.Context, request wire.TerminalOutputRequest) (none Out, _ error) {
		if t := l.terminals.Get(request.TerminalId); t != nil {
			return handler(t, ctx)
		}
		missing := fmt.Sprintf("There is no terminal %.40q.", request.TerminalId)
		return none, &wire.RequestError{Code: codeNotFound, Message: missing}
	}
}

func (t *terminal) read(context.Context) (response wire.TerminalOutputResponse, _ error) {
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

func (t *terminal) await(ctx context.Context) (response wire.WaitForTerminalExitResponse, _ error) {
	if !channel.Wait(ctx, t.done) {
		return response, ctx.Err()
	}
	return wire.WaitForTerminalExitResponse{ExitCode: t.exit.ExitCode, Signal: t.exit.Signal}, nil
}

func (t *terminal) kill(ctx context.Context) (response wire.KillTerminalResponse, _ error) {
	if !t.running() {
		return response, nil
	}
	stop := t.stopping()
	stop.Caller, stop.Identity = t.turn.options.Name, surfaces.Peer
	if result := t.turn.chat.Gate.Do(ctx, stop); result.Error != nil { // the command's own row tells of it
		return response, result.Error
	}
	<-t.done
	return response, nil
}

func (t *terminal) release(ctx context.Context) (response wire.ReleaseTerminalResponse, err error) {
	if _, err = t.kill(ctx); err == nil {
		t.turn.link.terminals.Take(t.id)
	}
	return response, err
}
