package acp

import (
	"context"
	"slices"
	"strings"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// listTimeout is how long a session that has just been opened has to name its commands.
const listTimeout = 2 * time.Second

// Commands returns the agent's slash commands. Each makes a message, which the agent then takes as that command.
func (a *Agent) Commands() []composer.Command {
	_, o := a.offer()
	var commands []composer.Command
	for _, c := range o.commands {
		// Gemini CLI has names such as "memory show", and a name in the menu is one word.
		name := strings.Join(strings.Fields(termtext.Line(c.Name)), ":")
		summary := truncate.Shorten(termtext.Line(c.Description), summaryChars)
		command := composer.Command{Name: name, Summary: "ACP: " + summary}
		if c.Input != nil && c.Input.Unstructured != nil {
			hint := termtext.Line(strings.Trim(c.Input.Unstructured.Hint, "[]<>"))
			command.Args = "[" + truncate.Shorten(hint, hintChars) + "]"
		}
		command.Prompt = func(args string) (string, error) {
			line := strings.TrimSpace("/" + c.Name + " " + args)
			a.typed.Store(reference.Display(line), true)
			return line, nil
		}
		if name != "" {
			commands = append(commands, command)
		}
	}
	return commands
}

const hintChars = 30

// isCommand reports whether the user typed a message as one of the agent's commands.
func (l *link) isCommand(ctx context.Context, m session.Message) bool {
	line := strings.TrimSpace(reference.Display(m.Text))
	if _, typed := l.agent.typed.Load(line); typed {
		return true
	}
	if !l.agent.options.Headless || !strings.HasPrefix(line, "/") {
		return false
	}
	if l.offers.current().commands == nil {
		select {
		case <-l.listed:
		case <-time.After(listTimeout):
		case <-ctx.Done():
		}
	}
	return slices.ContainsFunc(l.offers.current().commands, func(c wire.AvailableCommand) bool {
		return strings.HasPrefix(strings.Join(strings.Fields(line), " ")+" ", "/"+c.Name+" ")
	})
}

// asText keeps an agent from taking a message for a command. Gemini CLI's also start with a dollar sign.
func asText(text string) string {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "/") || strings.HasPrefix(start, "$") {
		return "The user writes: " + text
	}
	return text
}
