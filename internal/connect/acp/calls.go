package acp

import (
	"cmp"
	"encoding/json"
	"slices"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const summaryChars = 120

// A call is a report and its row.
type call struct {
	report
	ours    bool // it is a tool of copane's MCP server, which has a row and a card of its own
	tracked *session.TrackedCall
	asked   bool // for permission
	refused bool
	settled bool
	failed  bool
	// planSaid says that the plan which came with it is in the transcript.
	planSaid bool
}

// sayPlan makes a plan that the agent wants to carry out its answer, so that it does not go with the card.
// The plan may arrive before or after the request. The caller holds the lock.
func (t *turn) sayPlan(c *call) {
	ended := c.status == wire.ToolCallStatusCompleted || c.status == wire.ToolCallStatusFailed
	if c.kind != wire.ToolKindSwitchMode || !c.asked || c.planSaid || ended || c.said() == "" {
		return
	}
	c.planSaid = true
	t.pause()
	t.say(session.Delta{Text: c.said()})
	t.pause()
}

func started(c *wire.SessionUpdateToolCall) wire.ToolCallUpdate {
	return wire.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: wire.PatchFromPtr(c.Name), Title: wire.PatchSet(c.Title), Kind: wire.PatchSet(c.Kind),
		Status: wire.PatchSet(c.Status), Locations: wire.PatchSet(c.Locations), Content: wire.PatchSet(c.Content),
		RawInput: wire.PatchSet(c.RawInput), RawOutput: wire.PatchSet(c.RawOutput), Meta: wire.PatchSet(c.Meta),
	}
}

func changed(c *wire.SessionToolCallUpdate) wire.ToolCallUpdate {
	return wire.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: c.Name, Title: c.Title, Kind: c.Kind, Status: c.Status,
		Locations: c.Locations, Content: c.Content, RawInput: c.RawInput, RawOutput: c.RawOutput, Meta: c.Meta,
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
	// Some agents ask for permission with less than they have already said of the call.
	if locations, _ := u.Locations.Value(); len(locations) > 0 {
		c.locations = locations
	}
	if input, ok := u.RawInput.Value(); ok {
		c.input = overlay(c.input, input)
	}
	patch(&c.content, u.Content)
	patch(&c.output, u.RawOutput)
	if meta, _ := u.Meta.Value(); len(meta) > 0 {
		c.meta, _ = json.Marshal(meta) // it has just been decoded
	}
	if t.link.isGemini() && c.kind == wire.ToolKindExecute && len(c.input) == 0 {
		if input, known := geminiInput(c.report); known {
			c.input = input.encode()
		}
	}
	c.ours = c.ours || c.tracked == nil && t.isOurs(c.report)
	return c
}

// overlay adds the fields of one object to another's. Anything else replaces it.
func overlay(under, over json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(under, &fields) != nil || json.Unmarshal(over, &fields) != nil {
		return over
	}
	return jsonfmt.Raw(fields)
}

// isOurs reports whether a call is of a tool of copane's MCP server.
func (t *turn) isOurs(r report) bool {
	tool := r.toolOf(serverName)
	if tool == "" || tool == "read" {
		return tool != ""
	}
	return slices.ContainsFunc(t.chat.Gate.Surfaces(), func(s surfaces.Surface) bool {
		return apps.Shared(s.ID) && slices.ContainsFunc(s.Actions, func(a surfaces.Action) bool { return a.ID == tool })
	})
}

// follow keeps a call's row up to date. The row waits while the call's
// arguments arrive, as it could not yet say what the call is about.
func (t *turn) follow(c *call) {
	t.sayPlan(c)
	done := c.status == wire.ToolCallStatusCompleted
	switch {
	case c.ours:
	case c.settled && c.kind == wire.ToolKindSwitchMode: // Codex calls a refused plan review completed
	case done && (!c.settled || c.failed): // also what it did although it was refused
		t.settle(c, surfaces.Result{Data: quote(c.said())})
		t.noteUnasked(c)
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
	if c.tracked != nil {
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
	c.tracked = t.chat.Session.Track(t.options.Name, c.label(), args.encode())
}

func (t *turn) settle(c *call, result surfaces.Result) {
	t.track(c)
	if result.Summary = t.subject(c.report); result.Summary == "" && c.title != c.label() {
		result.Summary = c.title
	}
	result.Summary = truncate.Shorten(result.Summary, summaryChars)
	c.settled, c.failed = true, result.Error != nil
	c.tracked.Finish(result)
}

// subject is the command, address or file that a call is about, or "".
func (t *turn) subject(r report) string {
	switch paths := r.paths(); {
	case r.kind == wire.ToolKindExecute:
		return r.command()
	case r.kind == wire.ToolKindSearch:
		return r.field("pattern", "query")
	case len(paths) > 0:
		return t.chat.Workspace.At(paths[0]).Name
	}
	return r.field("url")
}

func quote(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}
