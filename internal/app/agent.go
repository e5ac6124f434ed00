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

// buildAgent returns who the model is in this chat, and which model that is. An
// agent that cannot run gets no tools, and fails each turn with the reason.
func (c *Chat) buildAgent(choice agent.Choice, server model.Server) (persona.Persona, model.Server) {
	p := c.Project
	c.agents = agent.Loader{
		Library: p.app.Library(c.Workspace, c.Gate.Surfaces()), UserServers: p.servers, ServerOptions: p.serverOptions(),
	}
	c.Agent, c.ownServer = AgentState{Choice: choice, Name: choice.Ref}, server
	who, err := c.loadAgent()
	if err != nil {
		c.Agent.Refusal, c.agentServer = err, model.Server{}
		nothing := c.Gate.Narrow(func(_, _ string) bool { return false })
		return persona.Persona{Gate: nothing, Ready: func(context.Context) error { return err }}, server
	}
	if c.agentServer.Model != "" {
		server = c.agentServer
	}
	return who, server
}

func (c *Chat) loadAgent() (who persona.Persona, err error) {
	a := c.Project.app
	c.agent, err = c.agents.Load(c.Agent.Choice)
	b := c.agent.Bundle
	if b != nil {
		c.Agent.Name = cmp.Or(b.Name, b.Slug)
	}
	if err != nil {
		return who, err
	}
	if b == nil {
		who, err = c.agent.Persona(c.personaHost())
		c.Remarks = append(c.Remarks, who.Notes...)
		return who, err
	}
	c.Agent.Hash = b.Hash()
	if who, err = c.agent.Persona(c.personaHost()); err != nil {
		return who, err
	}
	c.Agent.Notes = who.Notes

	wanted := b.Model
	if a.ModelNamed || a.ACPCommand != "" {
		wanted = config.AgentModel{}
	}
	server, err := a.Servers.For(wanted, c.ownServer)
	if wanted.Name != "" {
		c.agentServer = server
	} else if err == nil {
		err = c.ownServer.FollowsDefinition()
	}
	if err != nil {
		return who, err
	}
	if _, err := c.agent.Confine(c.Sandboxes); err != nil { // it is never released, only retired
		return who, err
	}

	ready := who.Ready
	saved, _ := json.Marshal(c.Agent.Choice) // strings always encode
	who.Ready = func(ctx context.Context) error {
		c.storage.set(agentKey, saved)
		_ = c.storage.Flush() // the status line carries a failure
		return ready(ctx)
	}
	return who, nil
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
		for _, fault := range faults {
			c.Remarks = append(c.Remarks, fault.Error())
		}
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
		c.Remarks = append(c.Remarks, own.Refusal.Error())
	}
	return nil
}

// startAgent starts the definition's servers, and moves an external agent here.
func (c *Chat) startAgent() {
	c.Models.external.moveTo(c)
	if c.Agent.Refusal == nil {
		c.agent.StartServers()
	}
}

// Definitions lists the agents that a chat can be held with.
func (c *Chat) Definitions() []*definition.Bundle { return c.agents.Library.List() }

// ReviewAgent returns what the user must read before a definition is used, and
// what accepts exactly that. Both are empty if nothing is left to accept.
func (c *Chat) ReviewAgent(ref string) (plan string, accept func() error, err error) {
	b, err := c.agents.Library.Find(ref)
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
