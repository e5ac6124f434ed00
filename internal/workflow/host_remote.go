package workflow

import (
	"context"
	"sync"

	"github.com/copane/copane/internal/workflow/pipe"
	"github.com/copane/copane/session"
)

// A remoteHost is the [Host] in the script's process. It forwards each call to a hostServer.
type remoteHost struct {
	conn  *pipe.Conn
	tools sync.Map // of each turn under way, by the agent's key
}

type remoteAgent struct {
	host              *remoteHost
	key, conversation string

	mu   sync.Mutex
	used session.Usage // by the end of its last turn
}

type remoteSandbox struct {
	conn   *pipe.Conn
	opened openedSandbox
}

func (h *remoteHost) OpenAgent(ctx context.Context, spec AgentSpec) (Agent, error) {
	box := numberOf(spec.Sandbox)
	spec.Sandbox = nil
	conversation, err := callOpenAgent.Call(ctx, h.conn, openAgentRequest{spec, box})
	return &remoteAgent{host: h, key: spec.Key, conversation: conversation}, err
}

func (a *remoteAgent) Turn(ctx context.Context, turn Turn) (string, error) {
	a.host.tools.Store(a.key, turn.Tools)
	defer a.host.tools.Delete(a.key)
	reply, err := callTurn.Call(ctx, a.host.conn, turnRequest{a.key, turn})
	if reply.Usage != (session.Usage{}) { // a turn that was refused brings none
		a.mu.Lock()
		a.used = reply.Usage
		a.mu.Unlock()
	}
	if reply.Failure != nil {
		return reply.Text, reply.Failure
	}
	return reply.Text, err
}

func (h *remoteHost) useTool(_ context.Context, use toolUse) (string, error) {
	found, _ := h.tools.Load(use.Agent)
	tools, _ := found.([]Tool)
	for _, tool := range tools {
		if tool.Name == use.Name {
			return tool.Run(use.Params)
		}
	}
	return "", errNoTask()
}

func (a *remoteAgent) Usage() session.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used
}

func (a *remoteAgent) Conversation() string { return a.conversation }

func (a *remoteAgent) Close() {
	_, _ = callCloseAgent.Call(context.Background(), a.host.conn, a.key) // else it is closed with the attempt
}

func (h *remoteHost) OpenSandbox(ctx context.Context, spec SandboxSpec) (Sandbox, error) {
	opened, err := callOpenSandbox.Call(ctx, h.conn, openSandboxRequest{spec.Key, spec})
	return remoteSandbox{h.conn, opened}, err
}

func (s remoteSandbox) Provider() string { return s.opened.Provider }

func (s remoteSandbox) Close() {
	_, _ = callCloseSandbox.Call(context.Background(), s.conn, s.opened.Number) // else it is closed with the attempt
}

// numberOf is 0 for no sandbox.
func numberOf(box Sandbox) int {
	remote, _ := box.(remoteSandbox)
	return remote.opened.Number
}

func (h *remoteHost) Exec(ctx context.Context, command Command) (CommandResult, error) {
	return callExec.Call(ctx, h.conn, execRequest{command.Line, numberOf(command.Sandbox)})
}

func (h *remoteHost) Decide(ctx context.Context, decision Decision) (Verdict, error) {
	return callDecide.Call(ctx, h.conn, decision)
}
