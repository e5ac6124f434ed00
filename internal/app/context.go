package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// A report is text in titled parts.
type report struct{ strings.Builder }

func (r *report) part(title, text string) {
	fmt.Fprintf(r, "── %s\n%s\n\n", title, strings.TrimRight(text, "\n"))
}

func (r *report) counted(title, text string) {
	r.part(fmt.Sprintf("%s · about %d tokens", title, units.Tokens(text)), text)
}

// Context is all that the model would be given now, written by the functions that the providers use.
func (c *Chat) Context() string {
	request := c.Session.Request()
	var r report
	r.counted("The panes, as they would ride with your next message", strings.TrimSpace(provider.Prompt(session.Message{Role: session.User, Screen: c.Session.Screen()})))
	r.counted("System prompt", request.Instructions)
	var tools strings.Builder
	for _, tool := range request.Tools {
		fmt.Fprintf(&tools, "%s: %s\n  %s\n", tool.Name, tool.Description, tool.Parameters)
	}
	r.counted("Tools", tools.String())
	for _, message := range request.Messages {
		for _, result := range message.ToolResults {
			r.counted("result of "+result.Name, provider.ResultPrompt(result))
		}
		if text := provider.Prompt(message); text != "" {
			r.counted(string(message.Role), text)
		}
		for _, call := range message.ToolCalls {
			r.counted("call of "+call.Name, string(call.Args))
		}
	}
	summary := fmt.Sprintf("About %d tokens in all, images aside.", units.Tokens(r.String()))
	if total := c.Session.Status().Total; total.Cost != nil {
		summary += " Cost so far: " + units.Dollars(*total.Cost, total.CostEstimated)
	}
	return summary + "\n\n" + strings.TrimRight(r.String(), "\n")
}

// Carried is what a sent message gave the model, and what has changed since.
func (c *Chat) Carried(message session.Message) string {
	var r report
	for _, sent := range message.References {
		r.part("@"+sent.Label+" · "+c.since(sent), strings.TrimSpace(provider.Prompt(session.Message{Role: session.User, References: []reference.Reference{sent}})))
	}
	for _, file := range message.Attachments {
		r.part(file.Name, strings.TrimSpace(provider.Prompt(session.Message{Role: session.User, Attachments: []session.Attachment{file}})))
	}
	r.part("Your text", reference.Display(message.Text))
	return strings.TrimRight(r.String(), "\n")
}

// since says how what a reference showed compares with what is there now.
func (c *Chat) since(sent reference.Reference) string {
	sources := c.sources()
	i := slices.IndexFunc(sources, func(s reference.Source) bool { return s.Kind() == sent.Kind })
	if sent.Digest == "" || i < 0 {
		return "only the pointer was sent"
	}
	switch now, err := reference.Take(context.Background(), sources[i], sent.Pointer); {
	case err != nil:
		return "cannot be read now: " + err.Error()
	case now.Digest != sent.Digest:
		return "changed since"
	}
	return "unchanged since"
}
