package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/session"
)

var errUnaccepted = errors.New("review it with /agent, or with copane agents apply")

// A role is a choice in force, with what was set up for it. The zero value is the usual agent.
type role struct {
	choice
	bundle  *definition.Bundle // nil if it is not found
	lacking []string
	// refusal is why no turn may run. A conversation never goes on with more rights than it began with.
	refusal error

	servers *client.Client // the project's
	undo    []func()
}

func (r *role) leave() {
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
	r.undo = nil
}

func (c *cast) play(chosen choice) {
	c.role.Swap(&role{}).leave()
	r := &role{choice: chosen}
	persona, err := c.prepare(r)
	if r.refusal = err; err != nil {
		r.leave()
		persona = &session.Persona{Gate: c.desk.Gate.Narrow(func(_, _ string) bool { return false }), Ready: func(context.Context) error { return err }}
	}
	c.next = r.choice
	c.role.Store(r)
	c.desk.Session.SetPersona(persona)
}

func (c *cast) prepare(r *role) (persona *session.Persona, err error) {
	if r.Ref == "" {
		return c.plain()
	}
	if r.bundle, err = c.library.Find(r.Ref); err != nil {
		return nil, err
	}
	b := r.bundle
	switch status := b.Status(); {
	case b.Fault != nil:
		return nil, b.Fault
	case !status.Usable() && r.Hash != b.Hash():
		return nil, fmt.Errorf("the agent %s is %s; %w %s", b.Slug, status, errUnaccepted, quoteIfPath(r.Ref))
	}
	r.Hash = b.Hash()
	if persona, r.lacking, err = c.host.For(b); err != nil {
		return nil, err
	}
	if err := c.takeModel(r); err != nil {
		return nil, err
	}
	release, err := c.confine(b.Sandbox)
	if err != nil {
		return nil, err
	}
	r.undo = append(r.undo, release)
	c.startServers(r)
	ready := persona.Ready
	saved, _ := json.Marshal(r.choice) // strings always encode
	persona.Ready = func(ctx context.Context) error {
		c.conversation.state.Set(agentKey, saved)
		_ = c.conversation.state.Flush() // the status line carries a failure
		return ready(ctx)
	}
	return persona, nil
}

func quoteIfPath(ref string) string {
	if definition.IsPath(ref) {
		return quote(ref)
	}
	return ref
}

// takeModel goes over to the definition's model, unless a flag has named one.
func (c *cast) takeModel(r *role) error {
	before, wanted := c.models.Current(), r.bundle.Model
	if c.flags.model != "" || c.flags.profile != "" || c.flags.acp != "" {
		wanted = config.AgentModel{}
	}
	server, err := c.models.serverFor(wanted)
	if err != nil || wanted.Name == "" {
		return err
	}
	r.undo = append(r.undo, func() {
		if now := c.models.Current(); now.BaseURL == server.BaseURL && now.Model == server.Model {
			_ = c.models.connect(before) // it has been connected before
		}
	})
	return c.models.connect(server)
}

func errExternal(server backend.Server) error {
	return fmt.Errorf("%s brings its own prompt and tools, so it cannot follow a definition; choose a model, or /agent none", server.Name)
}

// admit refuses an external agent while a definition is in force.
func (c *cast) admit(server backend.Server) error {
	if c != nil && server.ACP != "" && c.role.Load().Ref != "" {
		return errExternal(server)
	}
	return nil
}

// startServers starts the project's servers that the bundle lists. Each start checks the files again.
func (c *cast) startServers(r *role) {
	options := c.mcpOptions(c.flags.headless)
	options.Servers, options.Home, options.Check = map[string]config.MCPServer{}, c.desk.Workspace.Dir, r.bundle.Verify
	for _, d := range r.bundle.All {
		for name, server := range d.Servers {
			if !server.Own && d.Fault == nil {
				options.Servers[name] = server.MCPServer
			}
		}
	}
	if len(options.Servers) > 0 {
		r.servers = client.New(options)
		r.servers.Start()
		r.undo = append(r.undo, r.servers.Close)
	}
}

// awaitServers lets the first message of a headless run tell of the project's servers.
func (c *cast) awaitServers(ctx context.Context) {
	if servers := c.role.Load().servers; servers != nil {
		patient, cancel := context.WithTimeout(ctx, serverPatience)
		defer cancel()
		servers.Wait(patient) // the turn reports the faults
	}
}

// closeServers is all that the program's end needs of leave.
func (c *cast) closeServers() {
	if c != nil && c.role.Load().servers != nil {
		c.role.Load().servers.Close()
	}
}

func (c *cast) Current() backend.Agent {
	r := c.role.Load()
	agent := backend.Agent{Ref: r.Ref, Name: r.Ref, Refusal: r.refusal, Unaccepted: errors.Is(r.refusal, errUnaccepted), Detail: strings.Join(r.lacking, "\n")}
	if r.bundle != nil {
		agent.Name = cmp.Or(r.bundle.Name, r.bundle.Slug)
	}
	return agent
}

func (c *cast) List() (agents []backend.Agent) {
	for _, b := range c.library.List() {
		agents = append(agents, backend.Agent{Ref: b.Slug, Name: b.Slug, Detail: strings.TrimSuffix(string(b.Status())+" · "+b.Description, " · ")})
	}
	return agents
}

func (c *cast) Review(ref string) (plan string, accept func() error, err error) {
	b, err := c.library.Find(ref)
	switch {
	case err != nil:
		return "", nil, err
	case b.Fault != nil:
		return "", nil, b.Fault
	case b.Status().Usable():
		return "", nil, nil
	}
	return b.Plan(), b.Accept, nil
}

func (c *cast) Use(ref string) (err error) {
	var chosen choice
	if ref != "" {
		if chosen, err = c.choose(ref, false); err != nil {
			return err
		}
	}
	if r := c.role.Load(); r.refusal != nil && r.Ref == chosen.Ref {
		c.play(chosen)
		return nil
	}
	before := c.next
	c.next = chosen
	if err = c.conversation.New(); err != nil {
		c.next = before
	}
	return err
}
