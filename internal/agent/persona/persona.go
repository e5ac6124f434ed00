// Package persona puts a definition to work: it narrows the gate to the agent's
// tools, adds its skills, functions, sub-agents and proposals, and writes its prompt.
package persona

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A Host is what agents need from the program around them.
type Host struct {
	Desk  *desk.Desk
	Board *proposal.Board
	// Instructions returns the usual system prompt, given the index of the actions that are not tools.
	Instructions func(index string) string

	// Identity is who runs the agent, or "", and Grants the functions that they may call.
	Identity string
	Grants   []string
	// Command prepares a function's command.
	Command func(ctx context.Context, argv []string) (*exec.Cmd, error)
	// Server waits for an MCP server, and says why it cannot be used.
	Server func(ctx context.Context, name string) error

	// Session, Runner and Confine are for sub-agents.
	Session session.Options
	Runner  func(config.AgentModel) (session.Runner, error)
	Confine func(*config.Sandbox) (release func(), err error)

	// For an agent that works beside the user's chat, Parent is its own session,
	// and Withholds says what it goes without, whatever its definition lists.
	Parent    *session.Session
	Withholds func(surface, action string) bool
}

func (h *Host) parent() *session.Session { return cmp.Or(h.Parent, h.Desk.Session) }

func (h *Host) withholds(surface, action string) bool {
	return h.Withholds != nil && h.Withholds(surface, action)
}

// An agent is a definition at work, for the user or for a caller.
type agent struct {
	*Host
	*definition.Definition
	bundle *definition.Bundle
	caller *agent
}

// Plain returns the persona of a conversation without a definition: nil, unless there are skills.
func (h *Host) Plain(skills map[string]*definition.Skill) (*session.Persona, error) {
	if len(skills) == 0 && h.Withholds == nil {
		return nil, nil
	}
	gate := h.Desk.Gate.Narrow(func(surface, action string) bool { return !h.withholds(surface, action) })
	instructions := h.Instructions(h.index(gate)) + skillList(skills)
	var err error
	if len(skills) > 0 {
		_, err = gate.Mount(h.skillSurface(skills, nil))
	}
	return &session.Persona{Gate: gate, Instructions: instructions}, err
}

// For returns the persona of a bundle, and a line on each optional dependency
// that it goes without. It fails without a required one.
func (h *Host) For(b *definition.Bundle) (_ *session.Persona, lacking []string, _ error) {
	a := &agent{Host: h, Definition: b.Definition, bundle: b}
	persona, err := a.persona()
	return persona, a.lacking(), err
}

func (h *Host) index(gate *surfaces.Gate) string {
	if !slices.ContainsFunc(gate.Surfaces(), func(s surfaces.Surface) bool { return s.ID == string(workspace.Canvas) }) {
		return gate.Index()
	}
	return gate.Index() + "\n" + h.Desk.Canvas.Index()
}

func (a *agent) persona() (*session.Persona, error) {
	if err := a.refusal(a.lacks); err != nil {
		return nil, err
	}
	gate := a.Desk.Gate.Narrow(func(surface, action string) bool {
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
		mount(a.Desk.Apps.SurfaceFor(a.offers))
	}
	instructions := a.Instructions(a.index(gate)) + skillList(a.Loadable) + a.delegateList() + a.manner() + a.role()
	mount(a.skillSurface(a.Loadable, a.bundle))
	mount(a.aliased(a.functionSurface()))
	mount(a.procedureSurface())
	mount(a.delegateSurface())
	proposals := surfaces.Surface{ID: proposal.Surface}
	for _, descriptor := range a.ClientProposals {
		proposals.Actions = append(proposals.Actions, a.Board.Action(a.Name, descriptor))
	}
	mount(proposals)
	return &session.Persona{Gate: gate, Instructions: instructions, Ready: a.ready}, errors.Join(faults...)
}

func (a *agent) role() string {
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
		a.parent().Warn(note)
	}
	return nil
}
