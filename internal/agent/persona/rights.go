package persona

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/workspace"
)

// maxDepth is how many sub-agents may stand in one chain.
const maxDepth = 3

// Why a dependency is unavailable to one run.
const (
	noIdentity  = "no_user_identity"
	notGranted  = "not_granted"
	notHeld     = "not_held_by_caller"
	tooDeep     = "too_deep"
	unsatisfied = "lacks_a_requirement"
)

// offers reports whether the agent, and every caller above it, may use an action.
func (a *agent) offers(surface, action string) bool {
	switch {
	case a.withholds(surface, action), a.caller != nil && !a.caller.offers(surface, action):
		return false
	case action == "fetch_url" && a.Sandbox != nil && !a.Sandbox.WebSearch:
		return false
	case !workspace.IsRemote(surface):
		return a.Tools == nil || slices.Contains(a.Tools, surface) || slices.Contains(a.Tools, action)
	case slices.Contains(a.Tools, surface), slices.Contains(a.Tools, surface+"."+action):
		return true
	case slices.ContainsFunc(a.Tools, func(tool string) bool { return strings.HasPrefix(tool, surface+".") }):
		return false
	}
	return a.Tools == nil && a.MCPServers == nil ||
		slices.ContainsFunc(a.MCPServers, func(name string) bool { return apps.MCPSurface(name) == surface })
}

func (a *agent) seesApps() bool {
	return a.Tools == nil || len(a.Servers) > 0 || slices.Contains(a.Tools, string(workspace.Apps)) || slices.ContainsFunc(a.Tools, workspace.IsRemote)
}

func (a *agent) delegate(id string) *agent {
	return &agent{Host: a.Host, Definition: a.Delegates[id], bundle: a.bundle, caller: a, depth: a.depth + 1}
}

// lacks says why a dependency is unavailable, or "".
func (a *agent) lacks(d config.Dependency) string {
	why := a.lacksItself(d)
	if why == "" && d.Kind == config.KindSubagent {
		if sub := a.delegate(d.ID); sub.refusal(sub.lacksItself) != nil {
			return unsatisfied
		}
	}
	return why
}

// lacksItself is lacks, without a look at what a sub-agent requires in turn.
func (a *agent) lacksItself(d config.Dependency) string {
	switch isFunction := d.Kind == config.KindFunction; {
	case isFunction && a.GrantsOf == "":
		return noIdentity
	case a.Missing[d] != "":
		return a.Missing[d]
	case isFunction && !a.granted(a.Functions[d.ID]):
		return notGranted
	case d.Kind == config.KindSubagent && a.depth >= maxDepth:
		return tooDeep
	case a.caller != nil && !a.caller.holds(d):
		return notHeld
	}
	return ""
}

// holds reports whether the agent may hand a dependency down. A skill or a
// sub-agent is no right of its own.
func (a *agent) holds(d config.Dependency) bool {
	switch d.Kind {
	case config.KindFunction:
		return slices.Contains(a.ManagedFunctions, d.ID) && a.lacksItself(d) == ""
	case config.KindMCPServer:
		return slices.Contains(a.MCPServers, d.ID) && a.lacksItself(d) == "" || a.offers(apps.MCPSurface(d.ID), "")
	}
	return true
}

func (a *agent) refusal(lacks func(config.Dependency) string) error {
	var faults []error
	for _, d := range a.Dependencies() {
		if !a.Requires(d) {
			continue
		}
		if why := lacks(d); why != "" {
			faults = append(faults, a.needs(d, why))
		}
	}
	return errors.Join(faults...)
}

func (a *agent) lacking() (notes []string) {
	for _, d := range a.Dependencies() {
		if why := a.lacks(d); why != "" && !a.Requires(d) {
			notes = append(notes, a.without(d, why))
		}
	}
	return notes
}

func (a *agent) needs(d config.Dependency, why string) error {
	return fmt.Errorf("the agent %s cannot run without the %s %s (%s)%s", a.Slug, d.Kind, d.ID, why, a.remedy(d, why))
}

func (a *agent) without(d config.Dependency, why string) string {
	return fmt.Sprintf("The agent %s goes on without the %s %s (%s)%s.", a.Slug, d.Kind, d.ID, why, a.remedy(d, why))
}

func (a *agent) remedy(d config.Dependency, why string) string {
	switch why {
	case noIdentity:
		return "; name whose grants to use with --as NAME, or --as me"
	case notGranted:
		return fmt.Sprintf("; to grant it, add to your config.yaml: grants: {%s: [%s]}", a.GrantsOf, a.grantFor(a.Functions[d.ID]))
	case notHeld:
		return "; its caller must list it too"
	case a.Missing[d]:
		return "; see copane agents validate"
	}
	return ""
}
