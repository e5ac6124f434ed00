package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/session"
)

// modelNamed reads a profile, PROFILE/MODEL, or else a model of the server in use.
func (h *workflowHost) modelNamed(name string) config.AgentModel {
	profile, model, _ := strings.Cut(name, "/")
	if _, ok := h.chosen.settings.Profiles[profile]; ok {
		return config.AgentModel{Provider: config.ProviderName(profile), Name: model}
	}
	return config.AgentModel{Name: name}
}

// serverFor looks only among the user's servers: a script cannot name an address.
func (h *workflowHost) serverFor(wanted config.AgentModel) (backend.Server, error) {
	switch server, err := h.chosen.serverFor(wanted); {
	case server.ACP != "":
		return server, fmt.Errorf("%s is an external agent, which a workflow cannot direct; name a profile with model=, or choose a model", server.Name)
	case err == nil && server.Model == "":
		return server, errors.New("no model is set; choose one with --base-url and --model or with --profile, or run copane to pick one")
	default:
		return server, err
	}
}

// roleOf finds a definition that the user has accepted by itself: to accept a workflow is not to accept those.
func (h *workflowHost) roleOf(ref string) (*role, error) {
	if ref == "" {
		return &role{}, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if r := h.roles[ref]; r != nil {
		return r, nil
	}
	b, err := h.cast.library.Find(ref)
	switch {
	case err != nil:
		return nil, err
	case b.Fault != nil:
		return nil, b.Fault
	case !b.Status().Usable():
		return nil, fmt.Errorf("the agent %s is %s; %w %s", b.Slug, b.Status(), errUnaccepted, quoteIfPath(ref))
	}
	h.roles[ref] = &role{bundle: b}
	h.cast.startServers(h.roles[ref])
	return h.roles[ref], nil
}

// runnerFor shares one runner, and so its connections, among the agents of a model.
func (h *workflowHost) runnerFor(wanted config.AgentModel) (session.Runner, error) {
	server, err := h.serverFor(wanted)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.runners[wanted] == nil {
		runner, err := provider.New(h.models.endpoint(server))
		if err != nil {
			return nil, err
		}
		h.runners[wanted] = runner
	}
	return h.runners[wanted], nil
}

// instructions reads the project's files once in an attempt, however many agents it has.
func (h *workflowHost) instructions(index string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.prompts[index] == "" {
		h.prompts[index] = h.cast.host.Instructions(index)
	}
	return h.prompts[index]
}
