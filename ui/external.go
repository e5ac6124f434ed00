package ui

import (
	"slices"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/ui/internal/theme"
)

// externalPrefix names a command of an external agent, whatever else has its name.
const externalPrefix = "acp:"

func (v *chatView) externalState() (state acp.State, inUse bool) {
	if agent := v.chat.Models.External(); agent != nil {
		return agent.State(), true
	}
	return state, false
}

// modeLabel is the mode, and for an external agent how far that holds.
func (v *chatView) modeLabel() string {
	mode := v.chat.Policy.Mode()
	label := (theme.Bold + modes[mode].style).Paint(string(mode))
	switch state, inUse := v.externalState(); {
	case !inUse, state.Control == acp.ControlGate, mode == "all" && state.Control == acp.ControlPending:
		return label
	case state.Control == acp.ControlPending:
		return label + theme.Muted.Paint(" (not set yet)")
	case state.Control == acp.ControlEdits:
		return label + theme.Warn.Paint(" (not every command)")
	case state.Control == acp.ControlOwnPlan:
		return label + theme.Warn.Paint(" (the agent's own)")
	}
	return (theme.Bold + theme.Bad).Paint(string(mode) + " (not enforced)")
}

// withExternalCommands adds the agent's commands after the others. Its /compact
// replaces copane's, which cannot compact a history that the agent keeps.
func (v *chatView) withExternalCommands(commands []composer.Command) []composer.Command {
	agent := v.chat.Models.External()
	if agent == nil {
		return commands
	}
	if !agent.State().Started {
		return append(commands, composer.Command{
			Name: "acp", Summary: "Start " + v.chat.Models.Current().Name + ", to list its commands and models",
			Run: func(string) error { v.modelFlow().ChooseAgentModel(""); return nil },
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
