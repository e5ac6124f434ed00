package cli

import (
	"context"
	"fmt"
	"os/exec"
	"slices"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workflow/worker"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const workflowPreface = "\nYou are one agent of a scripted workflow. A script, not a person, sends your messages and reads your last reply.\n"

// A workflowAgent is a stored conversation of its own, behind the desk's gate. It implements workflow.Agent.
type workflowAgent struct {
	*worker.Worker
	host *workflowHost
	name string
	undo []func()
}

func (h *workflowHost) OpenAgent(_ context.Context, spec workflow.AgentSpec) (workflow.Agent, error) {
	a := &workflowAgent{host: h, name: workflows.Caller(h.name, spec.Key)}
	branch := h.stackOf(spec.Sandbox).Branch()
	identity, release := branch.NewIdentity()
	a.undo = append(a.undo, release)
	options := h.cast.host.Session
	options.Gate, options.Caller, options.Identity, options.OnEvent = h.desk.Gate, a.name, identity, a.hear
	a.Worker = worker.New(h.db.NewAside(h.desk.Workspace.Dir, a.name), options)
	if err := a.equip(spec, branch); err != nil {
		a.Close()
		return nil, err
	}
	h.open.Store(a.Conversation(), a.Session())
	return a, nil
}

// equip gives the agent its model, its sandbox and its tools.
func (a *workflowAgent) equip(spec workflow.AgentSpec, branch *sandbox.Stack) error {
	h := a.host
	r, err := h.roleOf(spec.Definition)
	if err != nil {
		return err
	}
	wanted := h.modelNamed(spec.Model)
	if f := h.cast.flags; r.bundle != nil && spec.Model == "" && f.model == "" && f.profile == "" {
		wanted = r.bundle.Model
	}
	runner, err := h.runnerFor(wanted)
	if err != nil {
		return err
	}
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
	return a.Begin(who, runner)
}

func (a *workflowAgent) persona(r *role, branch *sandbox.Stack) (*session.Persona, error) {
	h := a.host
	among := *h.cast.host
	among.Parent, among.Session.Caller, among.Runner, among.Instructions = a.Session(), a.name, h.runnerFor, h.instructions
	among.Confine = func(s *config.Sandbox) (func(), error) { return branch.Confine(*s) }
	among.Command = func(ctx context.Context, argv []string) (*exec.Cmd, error) {
		return h.commandIn(ctx, branch.Current(), argv)
	}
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
		h.desk.Workflows.Stirred(a.Session())
	case event.Result != nil && event.Result.Code == surfaces.CodeApprovalRequired:
		h.declined(a.name, event.Result.Name+" "+event.Result.Summary)
	case d != nil && d.Warning != "":
		progressLine(a.name + ": " + d.Warning)
	case d != nil && d.Retry != nil:
		progressLine(fmt.Sprintf("%s: %s Trying again (%d of %d).", a.name, d.Retry.Cause, d.Retry.Attempt, d.Retry.Of))
	}
}

func (a *workflowAgent) Close() {
	if err := a.End(); err == nil {
		a.host.open.Delete(a.Conversation()) // else the pane can still show what the store lacks
	} else if a.host.headless {
		warn("the transcript of " + a.name + " is not saved whole: " + err.Error())
	}
	for _, undo := range slices.Backward(a.undo) {
		undo()
	}
}
