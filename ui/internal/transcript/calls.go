package transcript

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	// errorRows is how much of a failure shows while its call is folded.
	errorRows    = 2
	subjectChars = 200
	callerCells  = 24
)

// isHidden reports whether a card stands in for call i, or for one before it.
func (e *entry) isHidden(i int) bool {
	return e.view.waiting && e.Caller == "" && e.drawnFor.running && i >= len(e.results)
}

// pendingRows draws a call without a result. Results come in the order of the calls.
func (e *entry) pendingRows(i int) []string {
	name, subject := describe(e.ToolCalls[i])
	switch {
	case !e.drawnFor.running:
		return []string{e.callRow(theme.Warn.Paint("■"), name, subject), theme.Muted.Paint("  interrupted")}
	case i > len(e.results):
		return []string{e.callRow(theme.Muted.Paint("·"), name, subject)}
	}
	rows := []string{e.callRow(dialog.Spinner(), name, subject)}
	if progress := e.view.status.Progress.Message; progress != "" && e.Caller == "" {
		rows = append(rows, e.progressRow(progress))
	}
	return rows
}

func (e *entry) progressRow(progress string) string {
	return "  " + theme.Muted.Paint(termtext.Truncate(termtext.Line(progress), e.view.width-2))
}

func (e *entry) resultRows(i int) []string {
	call, result, width := e.ToolCalls[i], e.results[i], e.view.width-2
	name, subject := describe(call)
	rows := []string{e.callRow(mark(result), name, cmp.Or(result.Summary, subject))}
	if result.Progress != "" {
		rows = append(rows, e.progressRow(result.Progress))
	}
	if result.Masked {
		rows = append(rows, "  "+maskedMark("the result", width))
	}
	if e.isOpen(firstCall + i) {
		return append(rows, quoted(termtext.Break(termtext.Clean(jsonfmt.Indent(call.Args)+"\n"+outcome(result)), width))...)
	}
	if call.Name == "ask_user" && result.Error == "" {
		return append(rows, wrapAfter(theme.Accent.Paint("┃ "), termtext.Clean(answerOf(result)), e.view.width)...)
	}
	if said := cmp.Or(result.Error, result.Note); said != "" {
		wrapped := termtext.Wrap(termtext.Clean(firstSentence(said)), width)
		if len(wrapped) > errorRows {
			wrapped[errorRows-1] = termtext.Truncate(wrapped[errorRows-1]+" "+wrapped[errorRows], width)
		}
		for _, row := range wrapped[:min(len(wrapped), errorRows)] {
			rows = append(rows, "  "+theme.Muted.Paint(row))
		}
	}
	return rows
}

// firstSentence is the first sentence of something written for the model. It says
// what happened; the rest tells the model what to do about it.
func firstSentence(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	if first, _, more := strings.Cut(text, ". "); more {
		return first + "."
	}
	return text
}

func answerOf(result session.ToolResult) string {
	var several []string
	if json.Unmarshal(result.Result, &several) == nil {
		return strings.Join(several, ", ")
	}
	return result.Text()
}

func outcome(result session.ToolResult) string {
	var parts []string
	for _, part := range []string{result.Error, result.Note, result.Text()} {
		if part != "" {
			parts = append(parts, strings.TrimRight(part, "\n"))
		}
	}
	return strings.Join(parts, "\n")
}

func (e *entry) callRow(mark, name, subject string) string {
	if e.Caller != "" {
		mark += " " + theme.Agent.Paint(termtext.Truncate(termtext.Line(e.Caller), callerCells)+":")
	}
	return termtext.Truncate(mark+" "+termtext.Line(name)+" "+theme.Muted.Paint(termtext.Line(subject)), e.view.width)
}

func mark(result session.ToolResult) string {
	switch {
	case result.Code == surfaces.CodeStopped:
		return theme.Warn.Paint("■")
	case result.Error != "", result.Background == session.BackgroundFailed:
		return theme.Bad.Paint("✗")
	case result.Background == session.BackgroundRunning:
		return theme.Accent.Paint("◌")
	}
	return theme.Good.Paint("✓")
}

// describe names the action that a call is for, and guesses its subject from
// the params for as long as the action has not said.
func describe(call session.ToolCall) (name, subject string) {
	var args struct {
		Action, Command, Pattern, URL, Path string
		Params                              json.RawMessage
	}
	_ = json.Unmarshal(call.Args, &args) // whatever does not fit stays empty
	name = call.Name
	if name == "call" && args.Action != "" {
		name = args.Action
		_ = json.Unmarshal(args.Params, &args)
	}
	subject, _ = truncate.Runes(cmp.Or(args.Command, args.Pattern, args.URL, args.Path), subjectChars)
	return name, subject
}
