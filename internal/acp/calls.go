package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/policy/shell"
	"github.com/copane/copane/internal/workspace/apps"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const summaryChars = 120

// A report is what the agent has said so far of one of its own tool calls.
type report struct {
	name, title   string
	kind          wire.ToolKind
	status        wire.ToolCallStatus
	locations     []wire.ToolCallLocation
	content       []wire.ToolCallContent
	input, output json.RawMessage
}

// A call is a report and its row.
type call struct {
	report
	ours    bool // it is a tool of copane's MCP server, which has a row and a card of its own
	deed    *session.Deed
	settled bool
	failed  bool
}

func started(c *wire.SessionUpdateToolCall) wire.ToolCallUpdate {
	return wire.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: wire.PatchFromPtr(c.Name), Title: wire.PatchSet(c.Title), Kind: wire.PatchSet(c.Kind),
		Status: wire.PatchSet(c.Status), Locations: wire.PatchSet(c.Locations), Content: wire.PatchSet(c.Content),
		RawInput: wire.PatchSet(c.RawInput), RawOutput: wire.PatchSet(c.RawOutput),
	}
}

func changed(c *wire.SessionToolCallUpdate) wire.ToolCallUpdate {
	return wire.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: c.Name, Title: c.Title, Kind: c.Kind, Status: c.Status,
		Locations: c.Locations, Content: c.Content, RawInput: c.RawInput, RawOutput: c.RawOutput,
	}
}

func patch[T any](field *T, p wire.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

// merge lays an update over what is known of its call. The caller holds the lock.
func (t *turn) merge(u wire.ToolCallUpdate) *call {
	c := t.calls[u.ToolCallId]
	if status, _ := u.Status.Value(); c == nil || c.settled && status == wire.ToolCallStatusPending { // an id may be used again
		c = &call{}
		t.calls[u.ToolCallId] = c
	}
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.status, u.Status)
	patch(&c.locations, u.Locations)
	patch(&c.content, u.Content)
	patch(&c.input, u.RawInput)
	patch(&c.output, u.RawOutput)
	c.ours = c.ours || c.deed == nil && t.isOurs(c.report)
	return c
}

// isOurs knows the names that agents give to a tool of an MCP server. A title
// may be the model's own words, so only a call of no particular kind counts.
func (t *turn) isOurs(r report) bool {
	if r.kind != "" && r.kind != wire.ToolKindOther {
		return false
	}
	ids := []string{"read"}
	for _, surface := range t.options.Desk.Gate.Surfaces() {
		for _, action := range surface.Actions {
			if !apps.IsRemote(surface.ID) {
				ids = append(ids, action.ID)
			}
		}
	}
	return slices.ContainsFunc(ids, func(id string) bool {
		return slices.Contains([]string{"mcp__" + serverName + "__" + id, serverName + "_" + id, id + " (" + serverName + " MCP Server)"}, cmp.Or(r.name, r.title))
	})
}

// follow keeps a call's row up to date. The row waits while the call's
// arguments arrive, as it could not yet say what the call is about.
func (t *turn) follow(c *call) {
	done := c.status == wire.ToolCallStatusCompleted
	switch {
	case c.ours:
	case done && (!c.settled || c.failed): // also what it did although it was refused
		t.settle(c, surfaces.Result{Data: quote(c.said())})
	case c.settled:
	case c.status == wire.ToolCallStatusFailed:
		t.settle(c, surfaces.Result{Error: &surfaces.Error{Code: surfaces.CodeExecution, Message: cmp.Or(c.said(), "It failed.")}})
	case c.status == wire.ToolCallStatusInProgress || t.subject(c.report) != "":
		t.track(c)
	default:
		t.emit(session.Delta{Calling: c.label()})
	}
}

func (t *turn) track(c *call) {
	if c.deed != nil {
		return
	}
	args := object{}
	if len(c.input) > 0 {
		args["input"] = c.input
	}
	if subject := t.subject(c.report); c.kind == wire.ToolKindExecute {
		args["command"] = cmp.Or(subject, c.title)
	} else if subject != "" {
		args["path"] = subject
	}
	t.pause()
	c.deed = t.options.Desk.Session.Track(t.options.Name, c.label(), args.encode())
}

func (t *turn) settle(c *call, result surfaces.Result) {
	t.track(c)
	if result.Summary = t.subject(c.report); result.Summary == "" && c.title != c.label() {
		result.Summary = c.title
	}
	result.Summary = shorten(result.Summary, summaryChars)
	c.settled, c.failed = true, result.Error != nil
	c.deed.Finish(result)
}

// label is the name on a call's row.
func (r report) label() string {
	if r.kind == "" || r.kind == wire.ToolKindOther {
		return shorten(cmp.Or(r.name, r.title, "tool"), summaryChars)
	}
	return string(r.kind)
}

// subject is the command, address or file that a call is about, or "".
func (t *turn) subject(r report) string {
	switch paths := r.paths(); {
	case r.kind == wire.ToolKindExecute:
		return r.command()
	case r.kind == wire.ToolKindSearch:
		return r.field("pattern", "query")
	case len(paths) > 0:
		return t.options.Desk.Workspace.At(paths[0]).Name
	}
	return r.field("url")
}

// field returns the first of the named strings that the call's input has.
func (r report) field(names ...string) (text string) {
	var input map[string]json.RawMessage
	_ = json.Unmarshal(r.input, &input) // ACP leaves its shape to the agent
	for _, name := range names {
		if json.Unmarshal(input[name], &text) == nil && text != "" {
			break
		}
	}
	return text
}

func (r report) command() string {
	var input struct{ Command []string }
	if json.Unmarshal(r.input, &input) == nil && len(input.Command) > 0 {
		return shellLine(input.Command)
	}
	return r.field("command")
}

// shellLine takes the script out of "sh -c script", as that is what the user should read.
func shellLine(words []string) string {
	if len(words) == 3 && slices.Contains([]string{"sh", "bash", "/bin/sh", "/bin/bash", "/usr/bin/bash"}, words[0]) && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return quoteWords(words...)
}

func quoteWords(texts ...string) string {
	words := make([]shell.Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return shell.Join(words)
}

func (r report) diffs() (diffs []wire.ToolCallContentDiff) {
	for _, content := range r.content {
		if content.Diff != nil {
			diffs = append(diffs, *content.Diff)
		}
	}
	return diffs
}

// paths returns every file that the call names, once each.
func (r report) paths() (paths []string) {
	add := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, diff := range r.diffs() {
		add(diff.Path)
	}
	for _, location := range r.locations {
		add(location.Path)
	}
	add(r.field("path", "file_path", "filePath", "filepath"))
	return paths
}

// said is the call's outcome in the agent's words.
func (r report) said() string {
	var parts []string
	for _, content := range r.content {
		if content.Content != nil {
			parts = append(parts, textOf(content.Content.Content))
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), session.ToolResult{Result: r.output}.Text())
}

func quote(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}
