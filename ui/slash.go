package ui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/ui/internal/keymap"
)

func (m *model) slashCommands() []composer.Command {
	var commands []composer.Command
	for _, c := range m.commands {
		if len(c.slash) == 0 || !keymap.Enabled(c.Command) {
			continue
		}
		run := c.withArg
		if run == nil {
			run = func(string) error { c.Run(); return nil }
		}
		commands = append(commands, composer.Command{Name: c.slash[0], Aliases: c.slash[1:], Args: c.args, Summary: c.Title, Run: run})
	}
	slices.SortFunc(commands, func(a, b composer.Command) int { return strings.Compare(a.Name, b.Name) })
	return m.withExternalCommands(slices.Concat(commands, m.prompts.commands, m.appCommands()))
}

// prompts are the user's own commands, as last read.
type prompts struct {
	commands []composer.Command
	faults   string // said once, until they change
}

func (m *model) loadPrompts() {
	m.Go(func() func() {
		commands, faults := m.options.Prompts()
		return func() {
			said, err := m.prompts.faults, errors.Join(faults...)
			if m.prompts = (prompts{commands, fmt.Sprint(err)}); m.prompts.faults != said {
				m.Fail(err)
			}
		}
	})
}
