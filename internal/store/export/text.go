package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const (
	clock    = "2006-01-02 15:04"
	rowWidth = 120 // characters of a call's row
)

// Title is the conversation's title, or a placeholder.
func Title(summary store.Summary) string { return cmp.Or(summary.Title, "(untitled)") }

// Text returns the conversation for a terminal: what was said, under the
// number of its message, and one row for each call.
func Text(summary store.Summary, messages []session.Message) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", termtext.Line(Title(summary)), termtext.Line(provenance(summary)))
	for i, m := range messages {
		if body := plain(messages, i); body != "" {
			fmt.Fprintf(&b, "\n── #%d %s\n%s\n", i+1, termtext.Line(heading(m)), body)
		}
	}
	return termtext.Clean(b.String())
}

// plain returns message i without references, reasoning or tool output, or "" if that leaves nothing.
func plain(messages []session.Message, i int) string {
	m := messages[i]
	if m.Local {
		return ""
	}
	lines := []string{messageText(m)}
	for _, a := range m.Attachments {
		lines = append(lines, "attached: "+termtext.Line(a.Name))
	}
	for _, call := range m.ToolCalls {
		lines = append(lines, callRow(call, resultOf(call, resultsAfter(messages, i))))
	}
	lines = append(lines, ending(m))
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func provenance(s store.Summary) string {
	text := fmt.Sprintf("In %s, %s to %s. Conversation %s", s.Dir, s.Created.Local().Format(clock), s.Updated.Local().Format(clock+" MST"), s.ID)
	if s.Parent != "" {
		text += ", forked from " + s.Parent
	}
	return text + "."
}

// speaker is "" for a message that only holds results or notices.
func speaker(m session.Message) string {
	switch {
	case m.Summary:
		return "Summary of the messages above"
	case m.Role == session.Assistant:
		return "Agent"
	case m.Role == session.User && (m.Text != "" || len(m.Attachments) > 0):
		return "User"
	}
	return ""
}

func heading(m session.Message) string {
	text := speaker(m)
	if m.Model != "" {
		text += " · " + m.Model
	}
	if !m.Time.IsZero() {
		text += " · " + m.Time.Local().Format(clock)
	}
	return text
}

func messageText(m session.Message) string {
	if m.Role == session.User {
		return strings.Trim(reference.Display(m.Text), "\r\n")
	}
	return strings.Trim(m.Text, "\r\n")
}

// ending says why a reply is incomplete, if it is.
func ending(m session.Message) string {
	switch {
	case m.Error != "":
		return "Failed: " + m.Error
	case m.Partial:
		return "The reply stops here, unfinished."
	}
	return ""
}

// resultsAfter returns the results that lie between message i and the next reply.
func resultsAfter(messages []session.Message, i int) (results []session.ToolResult) {
	if len(messages[i].ToolCalls) == 0 {
		return nil
	}
	for _, m := range messages[i+1:] {
		if m.Role == session.Assistant && !m.Local {
			break
		}
		results = append(results, m.ToolResults...)
	}
	return results
}

func resultOf(call session.ToolCall, results []session.ToolResult) session.ToolResult {
	if i := slices.IndexFunc(results, func(r session.ToolResult) bool { return r.ID == call.ID }); i >= 0 {
		return results[i]
	}
	return session.ToolResult{Error: "No result was recorded."}
}

func callRow(call session.ToolCall, result session.ToolResult) string {
	mark := "✓ "
	if result.Error != "" || result.Background == session.BackgroundFailed {
		mark = "✗ "
	}
	row := truncate.Shorten(mark+call.Name+" "+cmp.Or(result.Summary, string(call.Args)), rowWidth)
	return termtext.Line(row)
}
