package definition

import (
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/workspace"
)

// Why a dependency is unavailable, whoever runs the agent.
const (
	notFound = "not_found"
	invalid  = "invalid"
	disabled = "disabled"
	spoken   = "voice_agent"
)

// The tools that no proposal may be named after, beside the built-in actions.
const (
	SkillTool    = "load_skill"
	SubagentTool = "run_subagent"
)

// A Definition is an agent with what it lists, by id.
type Definition struct {
	*config.Agent
	Entry
	// Fault is what is wrong with its own file.
	Fault error

	Servers   map[string]Server
	Loadable  map[string]*Skill
	Delegates map[string]*Definition // they may form a cycle
	Functions map[string]*Function
	// Missing says why each of the others is unavailable.
	Missing map[config.Dependency]string
}

// A Bundle is a definition and all that it leads to, as read at one moment.
// What is used is what was hashed: no file is read a second time.
type Bundle struct {
	*Definition
	// All holds it and its sub-agents, each once.
	All []*Definition
	// Faults are those of every file in it.
	Faults []error

	library *Library
	parts   map[string]part
}

func (l *Library) load(entry Entry) *Bundle {
	r := newReader(l)
	root := r.definition(entry)
	b := &Bundle{Definition: root, All: r.definitions, Faults: r.faults, library: l, parts: r.parts}
	return b.keepMode()
}

func (r *reader) definition(entry Entry) *Definition {
	if i := slices.IndexFunc(r.definitions, func(d *Definition) bool { return d.Path == entry.Path }); i >= 0 {
		return r.definitions[i]
	}
	d := &Definition{
		Agent: &config.Agent{}, Entry: entry, Servers: map[string]Server{}, Loadable: map[string]*Skill{},
		Delegates: map[string]*Definition{}, Functions: map[string]*Function{}, Missing: map[config.Dependency]string{},
	}
	r.definitions = append(r.definitions, d)
	data, err := r.text(entry.Path, entry.Own)
	if err == nil {
		d.Agent, err = config.ParseAgent(r.Name(entry.Path), data)
		err = errors.Join(err, r.checkNames(d.Agent))
	}
	d.Fault = err
	r.failed(err)
	for _, dependency := range d.Dependencies() {
		if why := r.resolve(d, dependency); why != "" {
			d.Missing[dependency] = why
		}
	}
	r.checkAliases(d)
	return d
}

// resolve adds a dependency to d, or says why it cannot.
func (r *reader) resolve(d *Definition, dependency config.Dependency) (why string) {
	id := dependency.ID
	if dependency.Kind == config.KindMCPServer {
		server, why := r.server(id)
		if why == "" {
			d.Servers[id] = server
		}
		return why
	}
	entry, found := bySlug(r.candidates(dependency.Kind), id)
	if !found {
		return notFound
	}
	switch dependency.Kind {
	case config.KindSkill:
		return keep(d.Loadable, id, r.skill(entry))
	case config.KindFunction:
		return keep(d.Functions, id, r.function(entry))
	}
	if sub := r.definition(entry); sub.Spoken() {
		return spoken
	} else if sub.Fault == nil {
		return keep(d.Delegates, id, sub)
	}
	return invalid
}

func (r *reader) candidates(kind config.DependencyKind) []Entry {
	switch kind {
	case config.KindSkill:
		return r.skillEntries()
	case config.KindFunction:
		return r.entries("functions", functionEndings)
	}
	return r.entries("agents", agentEndings)
}

func keep[T any](into map[string]*T, id string, value *T) (why string) {
	if value == nil {
		return invalid
	}
	into[id] = value
	return ""
}

// checkNames finds tools that do not exist, and names that are taken.
func (l *Library) checkNames(a *config.Agent) error {
	var faults []error
	var known []string
	taken := []string{"call", "describe", "read", SkillTool, SubagentTool}
	for _, s := range l.Surfaces {
		known = append(known, s.ID)
		for _, action := range s.Actions {
			known, taken = append(known, action.ID), append(taken, action.ID)
		}
	}
	for i, slug := range a.ManagedFunctions {
		tool := config.FunctionTool(slug)
		if slices.Contains(taken, tool) && slices.Index(a.ManagedFunctions, slug) == i {
			faults = append(faults, a.Fault(fmt.Sprint("managedFunctions.", i), fmt.Errorf("another function is also the tool %s; rename one", tool)))
		}
		taken = append(taken, tool)
	}
	var proposals []string
	for i, p := range a.ClientProposals {
		if proposals = append(proposals, p.Name); slices.Contains(taken, p.Name) {
			faults = append(faults, a.Fault(fmt.Sprint("clientProposals.", i, ".name"), fmt.Errorf("another tool is named %s; rename the proposal", p.Name)))
		}
	}
	for i, tool := range a.Tools {
		if !slices.Contains(slices.Concat(known, taken, proposals), tool) && !workspace.IsRemote(tool) {
			faults = append(faults, a.Fault(fmt.Sprint("tools.", i), fmt.Errorf("there is no tool %q; %s",
				tool, suggest.Hint(tool, known))))
		}
	}
	return errors.Join(faults...)
}
