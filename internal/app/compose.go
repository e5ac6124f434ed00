package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/input/commands"
	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// Prompts reads the user's and the project's prompt files as commands.
func (c *Chat) Prompts() (prompts []composer.Command, faults []error) {
	files, faults := commands.Load(filepath.Join(c.Project.app.Home.Config, "commands"), filepath.Join(c.Workspace.Dir, ".copane", "commands"))
	for _, file := range files {
		if file.Project {
			file.Summary = "(project) " + file.Summary
		}
		expand := func(args string) (string, error) { return file.Masked(c.Gate.Mask).Expand(args) }
		prompts = append(prompts, composer.Command{Name: file.Name, Args: file.Args, Summary: file.Summary, Prompt: expand})
	}
	return prompts, faults
}

// Compose makes a message of typed text at once, where there is no draft: it reads
// the @paths, and expands a prompt file or an MCP server's prompt that the text
// calls. It leaves reserved bytes of room. request identifies the text for a job.
func (c *Chat) Compose(
	ctx context.Context, text string, files []session.Attachment, reserved int,
) (message session.Message, request string, err error) {
	options := c.composerOptions()
	options.Room = func(ctx context.Context) (int, bool) {
		room, known := c.Models.room(ctx)
		return room - reserved, known
	}
	line, isCommand := strings.CutPrefix(text, "/")
	name := line[:strings.IndexFunc(line+" ", unicode.IsSpace)]
	if isCommand && name != "" && !strings.Contains(name, "/") {
		args := line[len(name):]
		prompts, faults := c.Prompts()
		fromFiles := len(prompts)
		prompts = append(prompts, c.serverPrompts(ctx)...)
		switch i := slices.IndexFunc(prompts, func(command composer.Command) bool { return command.Name == name }); {
		case i >= 0:
			if i < fromFiles { // a job whose prompt file has changed is another request
				written, _ := prompts[i].Prompt(args) // ComposePrompt reports the error
				text += "\n" + written
			}
			message, err = composer.ComposePrompt(ctx, prompts[i], args, files, options)
			return message, text, err
		case len(faults) > 0:
			err = fmt.Errorf("there is no prompt /%s among those that can be read:\n%w", name, errors.Join(faults...))
			return message, "", err
		case c.Models.Current().ACP == "": // an external agent has commands of its own
			c.Project.app.Warn(noSuchPrompt(name, prompts))
		}
	}
	message, err = composer.Compose(ctx, text, files, options)
	return message, text, err
}

func noSuchPrompt(name string, prompts []composer.Command) string {
	var names []string
	for _, command := range prompts {
		names = append(names, command.Name)
	}
	text := "there is no prompt /" + name + ", so the text goes as it is"
	if closest := suggest.Closest(name, names); closest != "" {
		text += "; did you mean /" + closest + "?"
	}
	return text
}

// serverPrompts are the prompts of the MCP servers. Each is fetched when it is called.
func (c *Chat) serverPrompts(ctx context.Context) (prompts []composer.Command) {
	connections, _ := c.Panes.Apps.Connections()
	for _, connection := range connections {
		for _, prompt := range connection.Prompts {
			prompts = append(prompts, composer.Command{Name: prompt.Name, Prompt: func(args string) (string, error) {
				arguments, err := prompt.Parse(reference.Display(args))
				if err != nil {
					return "", err
				}
				return prompt.Get(ctx, arguments)
			}})
		}
	}
	return prompts
}
