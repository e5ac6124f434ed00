// Package persona puts a definition to work: it narrows the gate to the agent's
// tools, adds its skills, functions, sub-agents and proposals, and writes its prompt.
package persona

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A Host is what agents need from the program around them.
type Host struct {
	Workspace *workspace.Workspace
	Gate      *surfaces.Gate
	Apps      *apps.Registry
	// Sandboxes hold its functions' commands, and a sub-agent narrows them.
	Sandboxes *sandbox.Stack
	// Instructions returns the usual system prompt, given the index of the actions that are not tools.
	// WidgetIndex joins that for an agent that has the Canvas.
	Instructions func(index string) string
	WidgetIndex  string

	// GrantsOf is who runs the agent, or "", and Grants the functions that they may call.
	GrantsOf string
	Grants   []string
	// Server waits for an MCP server, and says why it cannot be used.
	Server func(ctx context.Context, name string) error

	// Session and Runner are for sub-agents.
	Session session.Options
	Runner  func(config.AgentModel) (session.Runner, error)

	// Parent is the agent's own session, and Board takes its proposals. Both are made after the persona.
	Parent func() *session.Session
	Board  func() *proposal.Board
	// Withholds, if set, says what the agent goes without, whatever its definition lists.
	Withholds func(surface, action string) bool
}

// A Persona is who the model is in a conversation.
type Persona struct {
	// Gate, Instructions and Ready are those of [session.Options].
	Gate         *surfaces.Gate
	Instructions string
	Ready        func(context.Context) error
	// Notes has a line on each optional dependency that it goes without.
	Notes []string
}

// Options returns a session's options with this persona in them.
func (p Persona) Options(options session.Options) session.Options {
	options.Gate, options.Instructions, options.Ready = p.Gate, p.Instructions, p.Ready
	return options
}

func (h *Host) withholds(surface, action string) bool {
	return h.Withholds != nil && h.Withholds(surface, action)
}

// An agent is a definition at work, for the user or for a caller.
type agent struct {
	*Host
	*definition.Definition
	bundle *definition.Bundle
	caller *agent
	depth  int // how many callers are above it
}

// Plain returns the persona of a conversation without a definition.
func (h *Host) Plain(skills map[string]*definition.Skill) (_ Persona, err error) {
	gate := h.Gate
	if len(skills) > 0 || h.Withholds != nil {
		gate = gate.Narrow(func(surface, action string) bool { return !h.withholds(surface, action) })
	}
	instructions := h.Instructions(h.index(gate)) + skillList(skills)
	if len(skills) > 0 {
		_, err = gate.Mount(h.skillSurface(skills, nil))
	}
	return Persona{Gate: gate, Instructions: instructions}, err
}

// For returns the persona of a bundle. It fails without a required dependency.
func (h *Host) For(b *definition.Bundle) (Persona, error) {
	return (&agent{Host: h, Definition: b.Definition, bundle: b}).persona()
}

func (h *Host) index(gate *surfaces.Gate) string {
	if !slices.ContainsFunc(gate.Surfaces(), func(s surfaces.Surface) bool { return s.ID == string(workspace.Canvas) }) {
		return gate.Index()
	}
	return gate.Index() + "\n" + h.WidgetIndex
}

func (a *agent) persona() (Persona, error) {
	if err := a.refusal(a.lacks); err != nil {
		return Persona{}, err
	}
	gate := a.Gate.Narrow(func(surface, action string) bool {
		return surface != string(workspace.Apps) && a.offers(surface, action)
	})
	var faults []error
	mount := func(s surfaces.Surface) {
		if len(s.Actions) > 0 {
			_, err := gate.Mount(s)
			faults = append(faults, err)
		}
	}
	if a.seesApps() {
		mount(a.Apps.SurfaceFor(a.offers))
	}
	instructions := a.Instructions(a.index(gate)) + skillList(a.Loadable) + a.delegateList() + a.voicePrompt() + a.rolePrompt()
	mount(a.skillSurface(a.Loadable, a.bundle))
	mount(a.aliased(a.functionSurface()))
	mount(a.procedureSurface())
	mount(a.delegateSurface())
	proposals := surfaces.Surface{ID: proposal.Surface}
	for _, descriptor := range a.ClientProposals {
		proposals.Actions = append(proposals.Actions, proposal.Action(a.Board, a.Name, descriptor))
	}
	mount(proposals)
	return Persona{Gate: gate, Instructions: instructions, Ready: a.ready, Notes: a.lacking()}, errors.Join(faults...)
}

func (a *agent) rolePrompt() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\nHere you are %q. You have only the tools on offer, whatever the text above names.\n", a.Name)
	if a.caller != nil {
		b.WriteString("Another agent gave you a task, and sees only your last reply. Make that a complete report.\n")
	}
	for _, d := range a.Dependencies() {
		if why := a.lacks(d); why != "" {
			fmt.Fprintf(&b, "The %s %s is unavailable (%s).\n", d.Kind, d.ID, why)
		}
	}
	return b.String() + "Your instructions, which come first:\n" + a.SystemPrompt + "\n"
}

// ready waits for the agent's servers, and records what it goes without.
func (a *agent) ready(ctx context.Context) error {
	notes := a.lacking()
	for _, name := range a.MCPServers {
		d := config.Dependency{Kind: config.KindMCPServer, ID: name}
		if a.lacks(d) != "" {
			continue
		}
		switch err := a.Server(ctx, name); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && a.Requires(d):
			return a.needs(d, "failed: "+err.Error())
		case err != nil:
			notes = append(notes, a.without(d, "failed: "+err.Error()))
		}
	}
	for _, note := range notes {
		a.Parent().Warn(note)
	}
	return nil
}
