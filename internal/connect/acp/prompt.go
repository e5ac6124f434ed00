package acp

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// What is handed over of a history, in bytes or characters. The newest of it is kept.
const (
	historyBytes = 160_000
	saidChars    = 20_000
	callChars    = 1000
)

const (
	preamble = "The user works in copane, a terminal with panes that you share. " +
		"Its MCP server, " + serverName + ", shows them files and widgets. " +
		"In a message, <pane> is what is on their screen, <reference> what they pointed at, " +
		"and <notice> what happened meanwhile."
	handover = "This conversation has messages that you have not seen. " +
		"They follow as a record, for context: do not act on them again."
)

// prompt makes the blocks to send, and reports whether they are a command of the agent's.
func (l *link) prompt(
	ctx context.Context, th thread, emit func(session.Delta),
) (blocks []wire.ContentBlock, command bool) {
	a := l.agent
	if th.opening {
		blocks = append(blocks, wire.TextBlock(preamble+"\n\n"))
	} else {
		blocks = a.unsent
	}
	a.unsent = nil
	if len(th.missed) > 0 {
		text, count := history(th.missed)
		blocks = append(blocks, wire.TextBlock(text))
		emit(session.Delta{Warning: handoverNotice(a.options.Name, th, count)})
	}
	if len(th.fresh) == 0 {
		return append(blocks, wire.TextBlock("Go on from there.")), false
	}
	for i, m := range th.fresh {
		// An agent knows a command only at the start of a prompt, and takes all that follows as its arguments.
		if i == len(th.fresh)-1 && l.isCommand(ctx, m) {
			a.unsent, a.pendingNotices = blocks, append(a.pendingNotices, m.Notices...)
			m.Notices, m.Screen = nil, nil
			return l.message(m, emit), true
		}
		m.Notices, a.pendingNotices = slices.Concat(a.pendingNotices, m.Notices), nil
		m.Text = asText(m.Text)
		blocks = append(blocks, l.message(m, emit)...)
	}
	return blocks, false
}

func handoverNotice(name string, th thread, count int) string {
	what := fmt.Sprintf("the %d earlier messages", count)
	if count < len(th.missed) {
		what = fmt.Sprintf("the last %d of %d earlier messages", count, len(th.missed))
	} else if count == 1 {
		what = "the earlier message"
	}
	if th.opening {
		return fmt.Sprintf("%s has no session of its own to go on with here, "+
			"so it is handed %s as context.", name, what)
	}
	return fmt.Sprintf("%s is handed, as context, %s that it has not seen.", name, what)
}

func (l *link) message(m session.Message, emit func(session.Delta)) []wire.ContentBlock {
	var images []wire.ContentBlock
	// It could not call what the Apps pane lists.
	m.Screen = slices.DeleteFunc(slices.Clone(m.Screen), func(o surfaces.Observed) bool { return !apps.Shared(o.Surface) })
	m.Attachments = slices.Clone(m.Attachments)
	for i, file := range m.Attachments {
		switch {
		case file.MediaType == "application/pdf": // or it would be promised a file that does not follow
			m.Attachments[i] = withoutData(file)
		case len(file.Data) == 0 ||
			!slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, file.MediaType):
		case l.about.AgentCapabilities.PromptCapabilities.Image:
			images = append(images, wire.ImageBlock(base64.StdEncoding.EncodeToString(file.Data), file.MediaType))
		default:
			m.Attachments[i] = withoutData(file)
			emit(session.Delta{Warning: fmt.Sprintf("%s takes no images, so it is told only the name of %s.",
				l.agent.options.Name, file.Name)})
		}
	}
	return append([]wire.ContentBlock{wire.TextBlock(provider.Prompt(m))}, images...)
}

func withoutData(file session.Attachment) session.Attachment {
	if file.Text == "" && len(file.Data) > 0 {
		file.Text = "[Its content is not included.]"
	}
	file.Data = nil
	return file
}

// history returns as many of the newest messages as fit, and how many those are.
func history(messages []session.Message) (text string, count int) {
	var parts []string
	room := historyBytes
	for _, m := range slices.Backward(messages) {
		part := record(m)
		if room -= len(part); room < 0 && len(parts) > 0 {
			break
		}
		parts = append(parts, part)
	}
	slices.Reverse(parts)
	// Quoting each line keeps what a file or a page said from passing for the user's next words.
	quoted := "| " + strings.ReplaceAll(strings.Join(parts, "\n\n"), "\n", "\n| ")
	return handover + "\n\n" + quoted + "\n\nThe record ends here.\n\n", len(parts)
}

func record(m session.Message) string {
	m.Screen, m.Attachments = nil, slices.Clone(m.Attachments)
	for i, file := range m.Attachments {
		m.Attachments[i] = withoutData(file)
	}
	lines := []string{"[" + string(m.Role) + "]"}
	if m.Role != session.Tool {
		lines = append(lines, truncate.Shorten(provider.Prompt(m), saidChars))
	}
	for _, call := range m.ToolCalls {
		lines = append(lines, "called "+call.Name+" "+truncate.Shorten(string(call.Args), callChars))
	}
	for _, result := range m.ToolResults {
		result.Changes = nil
		lines = append(lines, result.Name+": "+truncate.Shorten(provider.ResultPrompt(result), callChars))
	}
	return strings.Join(lines, "\n")
}
