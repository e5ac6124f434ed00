package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/persona"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/model/instructions"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/session"
)

// AgentState is the definition that a chat is held with. Without one, Ref is empty.
type AgentState struct {
	agent.Choice
	Name string
	// Notes name the optional parts that it goes without.
	Notes []string
	// Refusal is why no turn may run. A conversation never goes on with more rights than it began with.
	Refusal error

	loader  agent.Loader
	loaded  *agent.Agent
	persona persona.Persona
	// ownServer is set if the definition names a model, which then answers in place of the user's choice.
	ownServer, userServer model.Server
}

// Unaccepted reports whether a review would end the refusal.
func (s AgentState) Unaccepted() bool { return errors.Is(s.Refusal, agent.ErrUnaccepted) }

// chooseAgent finds the definition that the command line names.
func (p *Project) chooseAgent(ref string) (agent.Choice, error) {
	if ref == "" {
		return agent.Choice{}, nil
	}
	builtIn, err := panes.Surfaces(p.ws)
	if err != nil {
		return agent.Choice{}, err
	}
	return agent.Choose(p.app.Library(p.ws, builtIn), ref, true)
}

// chosenAgent lets a conversation that has begun keep its own agent.
func chosenAgent(conv conversation, state map[string]json.RawMessage, asked agent.Choice) agent.Choice {
	if conv.reopened || state[agentKey] == nil && len(conv.history) == 0 {
		return asked
	}
	var own agent.Choice
	_ = json.Unmarshal(state[agentKey], &own) // a conversation without one has no agent
	if own.Ref == asked.Ref && asked.Hash != "" {
		return asked
	}
	return own
}

// newAgent loads a definition. An agent that cannot run gets no tools, and fails each turn with the reason.
func (c *Chat) newAgent(choice agent.Choice, server model.Server) AgentState {
	p := c.Project
	s := AgentState{Choice: choice, Name: choice.Ref, userServer: server, loader: agent.Loader{
		Library: p.app.Library(c.Workspace, c.Gate.Surfaces()), UserServers: p.servers, ServerOptions: p.serverOptions(),
	}}
	s.loaded, s.Refusal = s.loader.Load(choice)
	b := s.loaded.Bundle
	if b != nil {
		s.Name = cmp.Or(b.Name, b.Slug)
	}
	switch {
	case s.Refusal != nil:
	case b == nil:
		s.persona, s.Refusal = s.loaded.Persona(c.personaHost())
		c.Remarks = append(c.Remarks, s.persona.Notes...)
	default:
		s.Hash = b.Hash()
		s.Refusal = c.applyDefinition(&s)
	}
	if s.Refusal != nil {
		nothing := c.Gate.Narrow(func(_, _ string) bool { return false })
		s.persona = persona.Persona{Gate: nothing, Ready: func(context.Context) error { return s.Refusal }}
	}
	return s
}

// applyDefinition gives an agent its definition's persona and model, and the chat its sandbox.
func (c *Chat) applyDefinition(s *AgentState) error {
	a := c.Project.app
	who, err := s.loaded.Persona(c.personaHost())
	if err != nil {
		return err
	}
	wanted := s.loaded.Bundle.Model
	if a.ModelNamed || a.ACPCommand != "" {
		wanted = config.AgentModel{}
	}
	server, err := a.Servers.For(wanted, s.userServer)
	if wanted.Name == "" {
		server, err = model.Server{}, cmp.Or(err, s.userServer.FollowsDefinition())
	}
	if err != nil {
		return err
	}
	if _, err := s.loaded.Confine(c.Sandboxes); err != nil { // it is never released, only retired
		return err
	}
	s.persona, s.Notes, s.ownServer = who, who.Notes, server
	saved, _ := json.Marshal(s.Choice) // strings always encode
	s.persona.Ready = func(ctx context.Context) error {
		c.storage.pending.Set(agentKey, saved)
		_ = c.storage.Flush() // the status line carries a failure
		return who.Ready(ctx)
	}
	return nil
}

func (c *Chat) personaHost() persona.Host {
	a := c.Project.app
	return persona.Host{
		Workspace: c.Workspace, Gate: c.Gate, Sandboxes: c.Sandboxes, Apps: c.Project.apps, WidgetIndex: c.Panes.Canvas.Index(),
		GrantsOf: a.GrantsOf, Grants: a.Settings.Grants[a.GrantsOf], Session: c.sessionOptions(), Instructions: c.instructions,
		Board:  func() *proposal.Board { return c.Proposals },
		Parent: func() *session.Session { return c.Session },
		Runner: func(wanted config.AgentModel) (session.Runner, error) {
			server, err := a.Servers.For(wanted, c.Models.Current())
			if err != nil {
				return nil, err
			}
			return a.Servers.Runner(server)
		},
	}
}

// instructions reads the user's and the project's files into the usual system prompt.
func (c *Chat) instructions(index string) string {
	a := c.Project.app
	text, faults := instructions.Build(c.Workspace, filepath.Join(a.Home.Config, instructions.FileName), index, a.Unattended)
	if c.Session == nil { // the chat is being built; sub-agents meet the same faults later
		c.remark(faults...)
	}
	return text
}

// checkAgent says whether the program can go on with the chat that the command line asked for.
func (c *Chat) checkAgent(asked agent.Choice) error {
	unattended := c.Project.app.Unattended
	switch own := c.Agent; {
	case asked.Ref != "" && asked.Ref != own.Ref:
		return fmt.Errorf("that conversation is with %s, and keeps its agent; leave out --agent, or start a new one", cmp.Or(own.Ref, "the usual agent"))
	case own.Refusal == nil:
		if !unattended { // a turn reports them
			c.Remarks = append(c.Remarks, own.Notes...)
		}
	case unattended, asked.Ref != "" && !own.Unaccepted():
		return own.Refusal
	case !own.Unaccepted():
		c.remark(own.Refusal)
	}
	return nil
}

// startAgent starts the definition's servers, and moves an external agent here.
func (c *Chat) startAgent() {
	c.Models.external.moveTo(c)
	if c.Agent.Refusal == nil {
		c.Agent.loaded.StartServers()
	}
}

// Definitions lists the agents that a chat can be held with.
func (c *Chat) Definitions() []*definition.Bundle { return c.Agent.loader.Library.List() }

// ReviewAgent returns what the user must read before a definition is used, and
// what accepts exactly that. Both are empty if nothing is left to accept.
func (c *Chat) ReviewAgent(ref string) (plan string, accept func() error, err error) {
	b, err := agent.Find(c.Agent.loader.Library, ref)
	if err != nil || b.Status().Usable() {
		return "", nil, err
	}
	return b.Plan(), b.Accept, nil
}
