package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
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

// An agent is the conversation behind a party.
type agent struct {
	spec  AgentSpec // without its sandbox
	where sandboxArg
	ready chan struct{}
	index int // in the snapshot

	mu           sync.Mutex
	live         Agent // nil once closed
	used         session.Usage
	conversation string
}

func (a *agent) current() Agent {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.live
}

func (a *agent) usageAndID() (session.Usage, string) {
	a.mu.Lock()
	live, used, conversation := a.live, a.used, a.conversation
	a.mu.Unlock()
	if live == nil {
		return used, conversation
	}
	return live.Usage(), live.Conversation()
}

// close closes the conversation, keeping its usage and id.
func (a *agent) close() {
	used, conversation := a.usageAndID()
	a.mu.Lock()
	live := a.live
	a.live, a.used, a.conversation = nil, used, conversation
	a.mu.Unlock()
	if live != nil {
		live.Close()
	}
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
	p.frame.participants[key] = p
	return p, r.wait(func(ctx context.Context) error { return r.launch(ctx, wanted) })
}

func (r *runner) launch(ctx context.Context, a *agent) (err error) {
	spec := a.spec
	if spec.Sandbox, err = r.sandboxFor(ctx, a.where); err != nil {
		return err
	}
	live, err := r.host.OpenAgent(ctx, spec)
	if err != nil {
		return fmt.Errorf("agent %s cannot be opened: %w", spec.Key, err)
	}
	a.mu.Lock()
	a.live = live
	a.mu.Unlock()
	r.update("", func(s *Snapshot) {
		now := time.Now()
		a.index, r.agents = len(r.agents), append(r.agents, a)
		s.Agents = append(s.Agents, AgentState{Key: spec.Key, Model: spec.Model, Status: Idle, Started: now, Ended: now})
	})
	close(a.ready)
	return nil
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
	if err := r.wait(func(ctx context.Context) error { o = t.queue(ctx, l.end()); return nil }); err != nil {
		return nil, err
	}
	value, err := fromJSON(o.value)
	return newStruct("outcome", starlark.StringDict{
		"ok": starlark.Bool(o.status == Answered), "status": starlark.String(o.status), "value": value,
		"reason": starlark.String(o.reason), "retryable": starlark.Bool(o.retryable),
	}), err
}
