package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/reference"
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

func (v *chatView) startWorkflow(line string) error {
	v.workflows.Start(reference.Display(line))
	return nil
}

// appCommands are the prompts of what is connected.
func (v *chatView) appCommands() (commands []composer.Command) {
	connections, _ := v.chat.Panes.Apps.Connections()
	for _, c := range connections {
		for _, prompt := range c.Prompts {
			run := func(args string) error { return v.sendPrompt(prompt, args) }
			commands = append(commands, composer.Command{Name: prompt.Name, Args: prompt.Usage(), Summary: prompt.Description, Run: run})
		}
	}
	return commands
}

// sendPrompt submits what the app writes, in which nothing can attach a file or run a command.
func (v *chatView) sendPrompt(prompt apps.Prompt, args string) error {
	arguments, err := prompt.Parse(reference.Display(args))
	if err != nil {
		return err
	}
	v.Say("Fetching /" + prompt.Name + "…")
	v.Go(func() func() {
		text, err := prompt.Get(context.Background(), arguments)
		if err != nil {
			return func() { v.Fail(fmt.Errorf("/%s: %w", prompt.Name, err)) }
		}
		return func() {
			v.Say("")
			v.composer.Submit(text)
		}
	})
	return nil
}

// externalPrefix names a command of an external agent, whatever else has its name.
const externalPrefix = "acp:"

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
