package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/definition"
	"github.com/copane/copane/internal/persona"
	"github.com/copane/copane/internal/provider"
	"github.com/copane/copane/internal/sandbox"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/internal/workspace/workflows"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const workflowPreface = "\nYou are one agent of a scripted workflow. A script, not a person, sends your messages and reads your last reply.\n"

// A workflowAgent is a stored conversation of its own, behind the desk's gate. It implements workflow.Agent.
type workflowAgent struct {
	host   *workflowHost
	name   string
	stored *agentStore
	talk   *session.Session
	gate   *surfaces.Gate
	runner session.Runner
	undo   []func()

	tools     atomic.Pointer[[]workflow.Tool] // of this turn
	retryable atomic.Bool                     // its last request's failure
	silent    atomic.Bool                     // its last reply ended well, and held nothing
	unsent    string                          // a prompt that the session took back, as it got no reply
}

func (h *workflowHost) OpenAgent(_ context.Context, spec workflow.AgentSpec) (_ workflow.Agent, err error) {
	a := &workflowAgent{host: h, name: workflows.Caller(h.name, spec.Key)}
	a.stored = &agentStore{Conversation: h.db.NewAside(h.desk.Workspace.Dir, a.name), unsaved: map[int]session.Message{}}
	options := h.cast.host.Session
	options.Gate, options.Runner, options.Caller, options.Unattended, options.OnEvent = h.desk.Gate, a, a.name, true, a.hear
	a.talk = session.New(options)
	if err = errors.Join(a.equip(spec), a.talk.Open(nil, a.stored)); err != nil {
		a.Close()
		return nil, err
	}
	h.open.Store(a.stored.ID(), a.talk)
	return a, nil
}

// equip gives the agent its model, its sandbox and its tools.
func (a *workflowAgent) equip(spec workflow.AgentSpec) error {
	h := a.host
	r, err := h.roleOf(spec.Definition)
	if err != nil {
		return err
	}
	wanted := h.modelNamed(spec.Model)
	if f := h.cast.flags; r.bundle != nil && spec.Model == "" && f.model == "" && f.profile == "" {
		wanted = r.bundle.Model
	}
	if a.runner, err = h.runnerFor(wanted); err != nil {
		return err
	}
	branch := h.stackOf(spec.Sandbox).Branch()
	a.undo = append(a.undo, h.sandboxes.Assign(a.name, branch))
	if r.bundle != nil && r.bundle.Sandbox != nil {
		release, err := branch.Confine(*r.bundle.Sandbox)
		if err != nil {
			return err
		}
		a.undo = append(a.undo, release)
	}
	who, err := a.persona(r, branch)
	if err != nil {
		return err
	}
	who.Instructions += workflowPreface + spec.Instructions
	if box := branch.Current(); box != h.sandboxes.Current() {
		who.Instructions += "\n" + box.Brief()
	}
	a.gate = who.Gate
	a.talk.SetPersona(who)
	return nil
}

func (a *workflowAgent) persona(r *role, branch *sandbox.Stack) (*session.Persona, error) {
	h := a.host
	among := *h.cast.host
	among.Parent, among.Session.Caller, among.Runner, among.Instructions = a.talk, a.name, h.runnerFor, h.instructions
	among.Confine = func(s *config.Sandbox) (func(), error) { return branch.Confine(*s) }
	among.Command = func(ctx context.Context, argv []string) (*exec.Cmd, error) {
		return h.commandIn(ctx, branch.Current(), argv)
	}
	among.Reach = func(url string) error { return h.reachAs(a.name, url) }
	among.Server = func(ctx context.Context, name string) error { return h.cast.awaitServerOf(ctx, r, name) }
	among.Withholds = func(surface, action string) bool {
		switch workspace.Pane(surface) {
		case workspace.Canvas, workspace.Workflows: // those belong to the user's chat
			return true
		case workspace.Agent:
			return action != "ask_user" || h.headless
		}
		return action == "fetch_url" && !branch.Current().Fetches()
	}
	return personaOf(&among, r.bundle, h.cast.library)
}

func personaOf(among *persona.Host, bundle *definition.Bundle, library *definition.Library) (*session.Persona, error) {
	if bundle == nil {
		skills, _ := library.Skills() // the faults were reported at the start
		return among.Plain(skills)
	}
	who, _, err := among.For(bundle) // its first turn tells what it goes without
	return who, err
}

func (a *workflowAgent) hear(event session.Event) {
	h := a.host
	if event.Result != nil {
		h.desk.Files.Refresh()
	}
	switch d := event.Delta; {
	case event.Reply != nil:
		h.changed()
	case !h.headless:
		h.desk.Workflows.Stirred(a.talk)
	case event.Result != nil && event.Result.Code == surfaces.CodeApprovalRequired:
		h.declined(a.name, event.Result.Name+" "+event.Result.Summary)
	case d != nil && d.Warning != "":
		progressLine(a.name + ": " + d.Warning)
	case d != nil && d.Retry != nil:
		progressLine(fmt.Sprintf("%s: %s Trying again (%d of %d).", a.name, d.Retry.Cause, d.Retry.Attempt, d.Retry.Of))
	}
}

// Run shows the model the schemas of the turn's tools. The gate does not hold
// calls to those, since each tool checks its own params and counts the misses.
func (a *workflowAgent) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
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

func (a *workflowAgent) Turn(ctx context.Context, turn workflow.Turn) (string, error) {
	surface := surfaces.Surface{ID: "workflow"}
	for _, tool := range turn.Tools {
		surface.Actions = append(surface.Actions, surfaces.Action{
			ID: tool.Name, Description: tool.Description, Input: []byte(`{"type":"object"}`), Effect: surfaces.EffectView, Tool: true,
			Run: func(_ context.Context, call *surfaces.Call) (any, error) { return tool.Run(call.Params) },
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
	if err := a.talk.Send(session.Message{Text: prompt}); err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, a.talk.Stop)()
	switch status := a.talk.Wait(); {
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
	}
	for i := a.talk.Len() - 1; ; i-- { // a notice may have come after the reply
		if m := a.talk.At(i); i < 0 || m.Role == session.Assistant && !m.Local {
			return m.Text, nil
		}
	}
}

func (a *workflowAgent) Usage() session.Usage { return a.talk.Status().Total }

func (a *workflowAgent) Conversation() string { return a.stored.ID() }

func (a *workflowAgent) Close() {
	if err := errors.Join(a.talk.Flush(), a.stored.flush(), a.stored.Close()); err == nil {
		a.host.open.Delete(a.stored.ID()) // else the pane can still show what the store lacks
	} else if a.host.headless {
		warn("the transcript of " + a.name + " is not saved whole: " + err.Error())
	}
	for _, undo := range slices.Backward(a.undo) {
		undo()
	}
}
