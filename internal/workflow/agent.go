package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"github.com/copane/copane/session"
)

const maxAgents = 1000 // in one attempt

// participant is the script's value for an agent or for the user.
type participant struct {
	opaque
	run   *runner
	key   string // as the script gave it
	frame *frame
	agent *agent // nil for the user

	// The fields below are guarded by the router's lock.
	stopped bool
	inbox   []message
	asked   *message // its question that awaits a reply
	busy    bool
	woken   bool               // busy only because a message arrived
	cancel  context.CancelFunc // cancels its current task
}

// An agent is a participant's conversation, which copane holds. Its usage so far is in the snapshot.
type agent struct {
	spec  AgentSpec // without its sandbox
	where sandboxArg
	ready chan struct{}
	index int // in the snapshot
	open  atomic.Bool
}

// name is unique in the attempt.
func (p *participant) name() string { return p.frame.path + p.key }

func (p *participant) String() string { return fmt.Sprintf("<%s %s>", p.Type(), p.name()) }

func (p *participant) Type() string {
	if p.agent == nil {
		return "participant"
	}
	return "agent"
}

func (p *participant) AttrNames() []string {
	if p.agent == nil {
		return []string{"key", "release"}
	}
	return []string{"key", "run", "stop"}
}

func (p *participant) Attr(name string) (starlark.Value, error) {
	switch {
	case name == "key":
		return starlark.String(p.key), nil
	case name == "run" && p.agent != nil:
		return p.run.builtin(p.key+".run", p.prompt), nil
	case name == "stop" && p.agent != nil, name == "release" && p.agent == nil:
		return p.run.builtin(p.key+"."+name, p.stop), nil
	}
	return nil, nil
}

func (p *participant) checkOwner(a arguments) error {
	if p.frame != p.run.here.frame {
		return a.errorf("%s belongs to another workflow or call: here it can only get messages", p.name())
	}
	return nil
}

func (p *participant) stop(a arguments) (starlark.Value, error) {
	if err := errors.Join(a.unpack(), p.checkOwner(a)); err != nil {
		return nil, err
	}
	return starlark.None, p.run.wait(func(context.Context) error { p.run.router.stop(p); return nil })
}

func (r *runner) openAgent(a arguments) (starlark.Value, error) {
	var key string
	wanted := &agent{ready: make(chan struct{})}
	spec := &wanted.spec
	err := a.unpack("key", &key, "definition??", &spec.Definition, "model??", &spec.Model,
		"instructions??", &spec.Instructions, "sandbox??", &wanted.where)
	if err != nil {
		return nil, err
	}
	if err := checkName("the key", key); err != nil {
		return nil, a.errorf("%w", err)
	}
	bare := *spec == AgentSpec{} && wanted.where == sandboxArg{}
	spec.Key = r.here.frame.path + key
	if p, ok := r.here.frame.participants[key]; ok {
		if p.agent == nil || !bare && (p.agent.spec != *spec || !p.agent.where.equal(wanted.where)) {
			return nil, a.errorf("%q is already open with other settings: use another key, or give only the key", key)
		}
		return p, r.wait(func(ctx context.Context) error { return receive(ctx, p.agent.ready) })
	}
	p := &participant{run: r, key: key, frame: r.here.frame, agent: wanted}
	if err := r.router.join(p); err != nil {
		return nil, a.errorf("%w", err)
	}
	return p, r.wait(func(ctx context.Context) error { return r.launch(ctx, wanted) })
}

func (r *runner) launch(ctx context.Context, a *agent) error {
	sandbox, err := r.sandboxFor(ctx, a.where)
	if err != nil {
		return err
	}
	conversation, err := callOpenAgent.Call(ctx, r.conn, openAgentRequest{a.spec, sandbox.Number})
	if err != nil {
		return fmt.Errorf("agent %s cannot be opened: %w", a.spec.Key, err)
	}
	a.open.Store(true)
	r.update("", func(s *Snapshot) {
		now := time.Now()
		a.index = len(s.Agents)
		s.Agents = append(s.Agents, AgentState{
			Key: a.spec.Key, Model: a.spec.Model, Conversation: conversation, Status: Idle, Started: now, Ended: now,
		})
	})
	close(a.ready)
	return nil
}

// close ends the participant's conversation, if it has one that is open.
func (p *participant) close() {
	if p.agent != nil && p.agent.open.Swap(false) {
		_, _ = callCloseAgent.Call(context.Background(), p.run.conn, p.name()) // else it is closed with the attempt
	}
}

func (r *runner) agentState(a *agent) AgentState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state.Agents[a.index]
}

// turnTools holds the tools of each turn under way, by the agent's key.
type turnTools struct{ sync.Map }

func (t *turnTools) use(_ context.Context, use toolUse) (string, error) {
	found, _ := t.Load(use.Agent)
	tools, _ := found.([]Tool)
	for _, tool := range tools {
		if tool.Name == use.Name {
			return tool.Run(use.Params)
		}
	}
	return "", errNoTask()
}

// turn is [Agent.Turn] from the script's process.
func (r *runner) turn(ctx context.Context, a *agent, turn Turn) (string, error) {
	r.tools.Store(a.spec.Key, turn.Tools)
	defer r.tools.Delete(a.spec.Key)
	reply, err := callTurn.Call(ctx, r.conn, turnRequest{a.spec.Key, turn})
	if reply.Usage != (session.Usage{}) { // a turn that was refused brings none
		r.mu.Lock()
		r.state.Agents[a.index].Usage = reply.Usage
		r.mu.Unlock()
	}
	if reply.Failure != nil {
		return reply.Text, reply.Failure
	}
	return reply.Text, err
}

func (p *participant) prompt(a arguments) (starlark.Value, error) {
	var (
		prompt starlark.Value
		l      limit
	)
	r := p.run
	t := &task{participant: p, stage: r.here.stage, nudge: true}
	err := a.unpack(l.with("prompt", &prompt, "schema??", &t.schema, "label??", &t.label, "nudge??", &t.nudge)...)
	if err = errors.Join(err, p.checkOwner(a)); err != nil {
		return nil, err
	}
	if t.prompt, err = asText(prompt); err != nil {
		return nil, a.errorf("the prompt: %w", err)
	}
	if prompt == starlark.None || strings.TrimSpace(t.prompt) == "" {
		return nil, a.errorf("the prompt is empty")
	}
	var o outcome
	if err := r.wait(func(ctx context.Context) error { o = t.queue(ctx, l); return nil }); err != nil {
		return nil, err
	}
	value, err := fromJSON(o.value)
	return newStruct("outcome", starlark.StringDict{
		"ok": starlark.Bool(o.status == Answered), "status": starlark.String(o.status), "value": value,
		"reason": starlark.String(o.reason), "retryable": starlark.Bool(o.retryable),
	}), err
}
