package ui

import (
	"slices"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/ui/internal/theme"
)

// externalPrefix names a command of an external agent, whatever else has its name.
const externalPrefix = "acp:"

// external returns the external agent in use, or nil.
func (m *model) external() *acp.Agent {
	if m.options.External == nil {
		return nil
	}
	return m.options.External()
}

func (m *model) externalState() (state acp.State, inUse bool) {
	if agent := m.external(); agent != nil {
		return agent.State(), true
	}
	return state, false
}

// modeLabel is the mode, and for an external agent how far that holds.
func (m *model) modeLabel() string {
	mode := m.options.Permissions.Mode()
	label := (theme.Bold + modes[mode].style).Paint(mode)
	switch state, inUse := m.externalState(); {
	case !inUse, state.Control == acp.ControlGate, mode == "all" && state.Control == acp.ControlPending:
		return label
	case state.Control == acp.ControlPending:
		return label + theme.Muted.Paint(" (not set yet)")
	case state.Control == acp.ControlEdits:
		return label + theme.Warn.Paint(" (not every command)")
	case state.Control == acp.ControlOwnPlan:
		return label + theme.Warn.Paint(" (the agent's own)")
	}
	return (theme.Bold + theme.Bad).Paint(mode + " (not enforced)")
}

// withExternalCommands adds the agent's commands after the others. Its /compact
// replaces copane's, which cannot compact a history that the agent keeps.
func (m *model) withExternalCommands(commands []composer.Command) []composer.Command {
	agent := m.external()
	if agent == nil {
		return commands
	}
	if !agent.State().Started {
		return append(commands, composer.Command{
			Name: "acp", Summary: "Start " + m.options.Models.Current().Name + ", to list its commands and models",
			Run: func(string) error { m.modelFlow().ChooseAgentModel(""); return nil },
		})
	}
	taken := map[string]bool{}
	for _, c := range commands {
		taken[c.Name] = true
		for _, alias := range c.Aliases {
			taken[alias] = true
		}
	}
	for _, c := range agent.Commands() {
		c.Aliases = []string{externalPrefix + c.Name}
		i := slices.IndexFunc(commands, func(ours composer.Command) bool { return ours.Name == c.Name })
		if c.Name == "compact" && i >= 0 {
			commands[i] = c
			continue
		}
		if taken[c.Name] {
			c.Name = externalPrefix + c.Name
		}
		commands = append(commands, c)
	}
	return commands
}
