// Package host gives a workflow's script its agents, commands, sandboxes and
// decisions. Each call that they make passes the chat's gate.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workflow/decide"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	// A script's commands take turns, to leave room in the Run pane for everyone else's.
	maxCommands    = 8
	commandSeconds = 86400 // the script's deadline is the real bound
)

// Options are what one attempt needs. Every function must be set.
type Options struct {
	// Name is the run's, with which the labels on its cards begin.
	Name string
	DB   *store.DB
	// Agents finds definitions, and Persona is the chat's gate, sandbox and prompt to start from.
	Agents  agent.Loader
	Persona persona.Host
	// Servers and Server are as when the attempt began: /model does not reach into it.
	Servers *model.Servers
	Server  model.Server
	// ModelNamed says that a flag chose Server, which then outranks a definition's model.
	ModelNamed bool
	// Unattended says that nobody can be asked.
	Unattended bool
	// Live holds the sessions of the open agents, by conversation.
	Live *sync.Map

	// OnEvent hears of each agent's session, and OnCall that a call may have changed files.
	OnEvent func(*session.Session, session.Event)
	OnCall  func()
	// OnClose hears that the attempt needs the sandbox no more.
	OnClose func()
	// Progress and Warn print a line where there is no screen.
	Progress, Warn func(text string)
}

// A Host serves one attempt. It implements [workflow.Host].
type Host struct {
	options  Options
	commands chan int // the free slots

	mu      sync.Mutex
	runners map[config.AgentModel]session.Runner
	agents  map[string]*agent.Agent // by definition
	prompts map[string]string       // by index
}

// New starts nothing.
func New(options Options) *Host {
	h := &Host{
		options: options, commands: make(chan int, maxCommands),
		runners: map[config.AgentModel]session.Runner{}, agents: map[string]*agent.Agent{}, prompts: map[string]string{},
	}
	for slot := range maxCommands {
		h.commands <- slot + 1
	}
	return h
}

// Close ends the project's servers that were started for the attempt's definitions.
func (h *Host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, a := range h.agents {
		a.Close()
	}
	h.options.OnClose()
}

// A scriptSandbox is a branch of the user's own sandbox, so a script can only narrow.
type scriptSandbox struct {
	branch  *sandbox.Stack
	release func()
}

func (s *scriptSandbox) Provider() string { return s.branch.Current().Provider() }
func (s *scriptSandbox) Close()           { s.release() }

// OpenSandbox is that of [workflow.Host].
func (h *Host) OpenSandbox(_ context.Context, spec workflow.SandboxSpec) (workflow.Sandbox, error) {
	provider := config.SandboxProvider(spec.Provider)
	if !slices.Contains([]config.SandboxProvider{"", config.Bubblewrap, config.SRT, config.Docker}, provider) {
		return nil, fmt.Errorf("%q is not a sandbox provider; use bubblewrap, srt or docker, or leave it out", provider)
	}
	branch := h.options.Persona.Sandboxes.BranchIn(spec.Cwd)
	release, err := branch.Confine(config.Sandbox{
		Read: spec.Read, Write: spec.Write, Network: spec.Network, Sockets: spec.Sockets, WebSearch: spec.WebSearch,
		Provider: provider, Image: spec.Image, AllowLocalBinding: spec.AllowLocalBinding,
		AutoApprove: branch.Current().AutoApproves(), // the user's choice, never the script's
	})
	if err != nil {
		return nil, err
	}
	return &scriptSandbox{branch, release}, nil
}

func (h *Host) stackOf(box workflow.Sandbox) *sandbox.Stack {
	if own, ok := box.(*scriptSandbox); ok {
		return own.branch
	}
	return h.options.Persona.Sandboxes
}

// Decide is that of [workflow.Host].
func (h *Host) Decide(ctx context.Context, decision workflow.Decision) (workflow.Verdict, error) {
	server, err := h.serverFor(h.modelNamed(decision.Model))
	if err != nil {
		return workflow.Verdict{}, err
	}
	return decide.Decide(ctx, h.options.Servers.Endpoint(server), decision)
}

// Exec is run_command like any agent's, under the workflow's name.
func (h *Host) Exec(ctx context.Context, command workflow.Command) (workflow.CommandResult, error) {
	var slot int
	select {
	case slot = <-h.commands:
		defer func() { h.commands <- slot }()
	case <-ctx.Done():
		return workflow.CommandResult{}, ctx.Err()
	}
	caller := h.options.Name
	if command.Sandbox != nil { // each command may have another sandbox, so their cards are told apart
		caller = fmt.Sprintf("%s [%d]", caller, slot)
	}
	identity, release := h.stackOf(command.Sandbox).NewIdentity()
	defer release()
	params, _ := json.Marshal(map[string]any{"command": command.Line, "timeout_s": commandSeconds}) // these always encode
	ctx, taken := run.Capture(ctx)
	result := h.options.Persona.Gate.Do(ctx, surfaces.Request{
		Surface: string(workspace.Run), Action: "run_command", Params: params, Caller: caller, Identity: identity,
	})
	h.options.OnCall()
	switch ran := taken(); {
	case ctx.Err() != nil:
		return workflow.CommandResult{}, ctx.Err()
	case ran != nil && ran.State == run.Exited:
		return workflow.CommandResult{Code: ran.Exit, Output: ran.Output, Cut: ran.Cut}, nil
	case ran != nil: // the user stopped it
		return workflow.CommandResult{Code: workflow.Cancelled.ExitCode(), Output: ran.Output, Cut: ran.Cut}, nil
	case result.Error.Code == surfaces.CodeApprovalRequired:
		h.reportDeclined(h.options.Name, "run_command "+result.Summary)
		return workflow.CommandResult{Denied: result.Error.Message}, nil
	case result.Error.Code == surfaces.CodeDenied:
		return workflow.CommandResult{Denied: result.Error.Message}, nil
	}
	return workflow.CommandResult{}, result.Error
}

func (h *Host) reportDeclined(caller, call string) {
	h.options.Progress("✗ " + caller + " " + call + ": declined, as nobody can be asked here; see --approve, or add an allow rule")
}

// modelNamed reads a profile, PROFILE/MODEL, or else a model of the server in use.
func (h *Host) modelNamed(name string) config.AgentModel {
	profile, rest, _ := strings.Cut(name, "/")
	if _, ok := h.options.Servers.Profiles()[profile]; ok {
		return config.AgentModel{Provider: config.ProviderName(profile), Name: rest}
	}
	return config.AgentModel{Name: name}
}

func (h *Host) serverFor(wanted config.AgentModel) (model.Server, error) {
	switch server, err := h.options.Servers.For(wanted, h.options.Server); {
	case server.ACP != "":
		return server, fmt.Errorf("%s is an external agent, which a workflow cannot direct; name a profile with model=, or choose a model", server.Name)
	case err == nil && server.Model == "":
		return server, errors.New("no model is set; choose one with --base-url and --model or with --profile, or run copane to pick one")
	default:
		return server, err
	}
}

// runnerFor shares one runner, and so its connections, among the agents of a model.
func (h *Host) runnerFor(wanted config.AgentModel) (session.Runner, error) {
	server, err := h.serverFor(wanted)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runners[wanted] == nil {
		runner, err := h.options.Servers.Runner(server)
		if err != nil {
			return nil, err
		}
		h.runners[wanted] = runner
	}
	return h.runners[wanted], nil
}
