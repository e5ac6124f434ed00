package ui

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/composer"
)

func (v *chatView) slashCommands() []composer.Command {
	var commands []composer.Command
	for _, c := range v.commands {
		if len(c.slash) == 0 || !c.Applies() {
			continue
		}
		run := c.withArg
		if run == nil {
			run = func(string) error { c.Run(); return nil }
		}
		commands = append(commands, composer.Command{Name: c.slash[0], Aliases: c.slash[1:], Args: c.args, Summary: c.Title, Run: run})
	}
	slices.SortFunc(commands, func(a, b composer.Command) int { return strings.Compare(a.Name, b.Name) })
	return v.withExternalCommands(slices.Concat(commands, v.prompts.commands, v.appCommands()))
}

// prompts are the user's own commands, as last read.
type prompts struct {
	commands []composer.Command
	faults   string // said once, until they change
}

func (v *chatView) loadPrompts() {
	v.Go(func() func() {
		commands, faults := v.chat.Prompts()
		return func() {
			said, err := v.prompts.faults, errors.Join(faults...)
			v.prompts = prompts{commands, fmt.Sprint(err)}
			if v.prompts.faults != said {
				v.Fail(err)
			}
		}
	})
}
