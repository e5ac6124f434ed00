package client

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/panes/apps"
)

// promptBytes bounds what a server can have sent in the user's name.
const promptBytes = 256 << 10

func (l *link) offerPrompts(ctx context.Context) (count int, err error) {
	if l.capabilities().Prompts == nil {
		return 0, nil
	}
	listed, err := collect(l.session.Prompts(ctx, nil))
	var prompts []apps.Prompt
	for _, p := range listed {
		prompt := apps.Prompt{
			Name: p.Name, Description: l.mask.Replace(cmp.Or(p.Description, p.Title)),
			Get: func(ctx context.Context, arguments map[string]string) (string, error) {
				return l.prompt(ctx, p.Name, arguments)
			},
		}
		for _, argument := range p.Arguments {
			if argument != nil {
				prompt.Arguments = append(prompt.Arguments, apps.Argument{Name: argument.Name, Required: argument.Required})
			}
		}
		prompts = append(prompts, prompt)
	}
	l.app.SetPrompts(prompts)
	return len(prompts), err
}

// prompt joins the messages into one, so that a server cannot speak as the model.
func (l *link) prompt(ctx context.Context, name string, arguments map[string]string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, l.timeoutError())
	defer cancel()
	result, err := l.session.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil {
		return "", l.failure(ctx, err)
	}
	var parts []string
	for _, message := range result.Messages {
		switch {
		case message == nil:
		case message.Role == "assistant":
			parts = append(parts, "An example of a reply:\n"+contentText(message.Content))
		default:
			parts = append(parts, contentText(message.Content))
		}
	}
	switch text := strings.TrimSpace(strings.Join(parts, "\n\n")); {
	case text == "":
		return "", fmt.Errorf("%s gave an empty prompt, so nothing was sent", l.name)
	case len(text) > promptBytes:
		return "", fmt.Errorf("%s gave a prompt of over %d KiB, so nothing was sent", l.name, promptBytes>>10)
	default:
		return l.mask.Replace(text), nil
	}
}
