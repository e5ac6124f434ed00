package host

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/autosave"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const preface = "\nYou are one agent of a scripted workflow. A script, not a person, sends your messages and reads your last reply.\n"

const (
	saveDelay = 250 * time.Millisecond
	// streamDelay spaces the writes of a reply that still streams: dozens of agents would otherwise
	// keep the database from the user's own chat. A continue starts that agent afresh anyway.
	streamDelay = 3 * time.Second
)

// A scriptAgent is a stored conversation of its own, behind the chat's gate. It implements [workflow.Agent].
type scriptAgent struct {
	host    *Host
	label   string
	stored  *store.Conversation
	saver   *autosave.Saver
	session *session.Session
	gate    *surfaces.Gate
	runner  session.Runner
	release func() // ends its identity and its sandbox

	tools     atomic.Pointer[[]workflow.Tool] // of this turn
	retryable atomic.Bool                     // its last request's failure
	silent    atomic.Bool                     // its last reply ended well, and held nothing
	unsent    string                          // a prompt that the session took back, as it got no reply
}

// OpenAgent is that of [workflow.Host].
func (h *Host) OpenAgent(_ context.Context, spec workflow.AgentSpec) (workflow.Agent, error) {
	loaded, err := h.load(spec.Definition)
	if err != nil {
		return nil, err
	}
	wanted := h.modelNamed(spec.Model)
	if loaded.Bundle != nil && spec.Model == "" && !h.options.ModelNamed {
		wanted = loaded.Bundle.Model
	}
	runner, err := h.runnerFor(wanted)
	if err != nil {
		return nil, err
	}
	branch := h.stackOf(spec.Sandbox).Branch()
	unconfine, err := loaded.Confine(branch)
	if err != nil {
		return nil, err
	}
	a := &scriptAgent{host: h, label: workflows.Caller(h.options.Name, spec.Key), runner: runner}
	host := a.personaHost(branch)
	who, err := loaded.Persona(host)
	if err != nil {
		unconfine()
		return nil, err
	}
	who.Instructions += preface + spec.Instructions
	if box := branch.Current(); box != h.options.Persona.Sandboxes.Current() {
		who.Instructions += "\n" + box.Brief()
	}
	identity, forget := branch.NewIdentity()
	a.release = func() { forget(); unconfine() }
	a.gate, a.stored = who.Gate, h.options.DB.NewAside(host.Workspace.Dir, a.label)
	options := who.Options(host.Session)
	options.Runner, options.Store, options.Unattended, options.Identity, options.OnEvent = a, a.stored, true, identity, a.onEvent
	a.session = session.New(options)
	a.saver = autosave.New(autosave.Options{Write: a.session.Flush})
	h.options.Live.Store(a.Conversation(), a.session)
	return a, nil
}

// load finds a definition that the user has accepted by itself: to accept a workflow is not to accept those.
func (h *Host) load(ref string) (*agent.Agent, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.agents[ref] == nil {
		loaded, err := h.options.Agents.Load(agent.Choice{Ref: ref})
		if err != nil {
			return nil, err
		}
		loaded.StartServers()
		h.agents[ref] = loaded
	}
	return h.agents[ref], nil
}

func (a *scriptAgent) personaHost(branch *sandbox.Stack) persona.Host {
	host := a.host.options.Persona
	host.Session.Caller, host.Sandboxes, host.Runner, host.Instructions = a.label, branch, a.host.runnerFor, a.host.instructions
	host.Parent = func() *session.Session { return a.session }
	host.Withholds = func(surface, action string) bool {
		switch workspace.Pane(surface) {
		case workspace.Canvas, workspace.Workflows: // those belong to the user's chat
			return true
		case workspace.Agent:
			return action != "ask_user" || a.host.options.Unattended
		}
		return action == "fetch_url" && !branch.Current().Fetches()
	}
	return host
}

// instructions reads the project's files once in an attempt, however many agents it has.
func (h *Host) instructions(index string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.prompts[index] == "" {
		h.prompts[index] = h.options.Persona.Instructions(index)
	}
	return h.prompts[index]
}

func (a *scriptAgent) onEvent(event session.Event) {
	if event.Delta != nil {
		a.saver.Within(streamDelay)
	} else {
		a.saver.Within(saveDelay)
	}
	options := &a.host.options
	if event.Result != nil {
		options.OnCall()
	}
	options.OnEvent(a.session, event)
	switch d := event.Delta; {
	case !options.Unattended:
	case event.Result != nil && event.Result.Code == surfaces.CodeApprovalRequired:
		a.host.reportDeclined(a.label, event.Result.Name+" "+event.Result.Summary)
	case d != nil && d.Warning != "":
		options.Progress(a.label + ": " + d.Warning)
	case d != nil && d.Retry != nil:
		options.Progress(fmt.Sprintf("%s: %s Trying again (%d of %d).", a.label, d.Retry.Cause, d.Retry.Attempt, d.Retry.Of))
	}
}

func (a *scriptAgent) Usage() session.Usage { return a.session.Status().Total }
func (a *scriptAgent) Conversation() string { return a.stored.ID() }

func (a *scriptAgent) Close() {
	if err := errors.Join(a.saver.Close(), a.stored.Close()); err == nil {
		a.host.options.Live.Delete(a.Conversation()) // else the pane can still show what the store lacks
	} else if a.host.options.Unattended {
		a.host.options.Warn("the transcript of " + a.label + " is not saved whole: " + err.Error())
	}
	a.release()
}
