package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workflow/decide"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A script's commands take turns, to leave room in the Run pane for everyone else's.
const (
	mostCommands   = 8
	commandSeconds = 86400 // the script's deadline is the real bound
)

// A workflowBackend is the app as workflows use it. It implements workflows.Backend.
type workflowBackend struct {
	*app
	headless bool
	open     sync.Map // the sessions of the agents that are open, by conversation
}

func (b *workflowBackend) Engine() workflow.Engine { return workflow.Engine{DB: b.db} }

func (b *workflowBackend) Host(name string, changed func()) workflows.Host {
	h := &workflowHost{
		workflowBackend: b, name: name, changed: changed, chosen: b.models.frozen(), commands: make(chan int, mostCommands),
		runners: map[config.AgentModel]session.Runner{}, roles: map[string]*role{}, prompts: map[string]string{},
	}
	for slot := range mostCommands {
		h.commands <- slot + 1
	}
	return h
}

func (b *workflowBackend) Transcript(conversation string) (*session.Session, error) {
	found, _ := b.open.Load(conversation)
	if talk, ok := found.(*session.Session); ok {
		return talk, nil
	}
	_, history, err := b.db.Read(conversation)
	if err != nil {
		return nil, err
	}
	talk := session.New(session.Options{Gate: b.desk.Gate})
	return talk, talk.Open(history, nil)
}

// stopWorkflows ends the runs of the interface, and says how to continue each.
func (a *app) stopWorkflows() {
	for _, stopped := range a.desk.Workflows.Close() {
		if command := stopped.ContinueCommand(); command != "" {
			fmt.Fprintln(os.Stderr, "Continue the workflow "+stopped.Workflow+" with /workflow, or: "+command)
		}
	}
}

// A workflowHost serves one attempt. It implements workflow.Host.
type workflowHost struct {
	*workflowBackend
	name     string
	changed  func()
	chosen   *models  // when the attempt began: /model does not reach into it
	commands chan int // the free slots

	mu      sync.Mutex
	runners map[config.AgentModel]session.Runner
	roles   map[string]*role  // by definition
	prompts map[string]string // by index
}

// Close ends the project's servers that were started for the attempt's definitions.
func (h *workflowHost) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.roles {
		r.leave()
	}
}

// A workflowSandbox is a branch of the user's own sandbox, so a script can only narrow.
type workflowSandbox struct {
	branch  *sandbox.Stack
	release func()
}

func (s *workflowSandbox) Provider() string { return s.branch.Current().Provider() }
func (s *workflowSandbox) Close()           { s.release() }

func (h *workflowHost) OpenSandbox(_ context.Context, spec workflow.SandboxSpec) (workflow.Sandbox, error) {
	provider := config.SandboxProvider(spec.Provider)
	if !slices.Contains([]config.SandboxProvider{"", config.Bubblewrap, config.SRT, config.Docker}, provider) {
		return nil, fmt.Errorf("%q is not a sandbox provider; use bubblewrap, srt or docker, or leave it out", provider)
	}
	branch := h.sandboxes.BranchIn(spec.Cwd)
	release, err := branch.Confine(config.Sandbox{
		Read: spec.Read, Write: spec.Write, Network: spec.Network, Sockets: spec.Sockets, WebSearch: spec.WebSearch,
		Provider: provider, Image: spec.Image, AllowLocalBinding: spec.AllowLocalBinding,
		AutoApprove: branch.Current().AutoApproves(), // the user's choice, never the script's
	})
	if err != nil {
		return nil, err
	}
	return &workflowSandbox{branch, release}, nil
}

func (h *workflowHost) stackOf(box workflow.Sandbox) *sandbox.Stack {
	if own, ok := box.(*workflowSandbox); ok {
		return own.branch
	}
	return h.sandboxes
}

func (h *workflowHost) Decide(ctx context.Context, decision workflow.Decision) (workflow.Verdict, error) {
	server, err := h.serverFor(h.modelNamed(decision.Model))
	if err != nil {
		return workflow.Verdict{}, err
	}
	return decide.Decide(ctx, h.models.endpoint(server), decision)
}

// Exec is run_command like any agent's, under the workflow's name.
func (h *workflowHost) Exec(ctx context.Context, command workflow.Command) (workflow.CommandResult, error) {
	var slot int
	select {
	case slot = <-h.commands:
		defer func() { h.commands <- slot }()
	case <-ctx.Done():
		return workflow.CommandResult{}, ctx.Err()
	}
	caller := h.name
	if command.Sandbox != nil { // each command may have another sandbox, so their cards are told apart
		caller = fmt.Sprintf("%s [%d]", h.name, slot)
	}
	identity, release := h.stackOf(command.Sandbox).NewIdentity()
	defer release()
	params, _ := json.Marshal(map[string]any{"command": command.Line, "timeout_s": commandSeconds}) // these always encode
	ctx, taken := run.Capture(ctx)
	result := h.desk.Gate.Do(ctx, surfaces.Request{
		Surface: string(workspace.Run), Action: "run_command", Params: params, Caller: caller, Identity: identity,
	})
	h.desk.Files.Refresh()
	switch ran := taken(); {
	case ctx.Err() != nil:
		return workflow.CommandResult{}, ctx.Err()
	case ran != nil && ran.State == run.Exited:
		return workflow.CommandResult{Code: ran.Exit, Output: ran.Output, Cut: ran.Cut}, nil
	case ran != nil: // the user stopped it
		return workflow.CommandResult{Code: workflow.Cancelled.ExitCode(), Output: ran.Output, Cut: ran.Cut}, nil
	case result.Error.Code == surfaces.CodeApprovalRequired:
		h.declined(h.name, "run_command "+result.Summary)
		return workflow.CommandResult{Denied: result.Error.Message}, nil
	case result.Error.Code == surfaces.CodeDenied:
		return workflow.CommandResult{Denied: result.Error.Message}, nil
	}
	return workflow.CommandResult{}, result.Error
}

func (*workflowHost) declined(caller, call string) {
	progressLine("✗ " + caller + " " + call + ": declined, as nobody can be asked here; see --approve, or add an allow rule")
}
