package session

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

// Do passes an outside caller's request through a gate, and shows it in the
// transcript under the caller's name. The conversation's own model is not sent it.
func (s *Session) Do(ctx context.Context, gate *surfaces.Gate, request surfaces.Request) surfaces.Result {
	return DoIn(ctx, func() *Session { return s }, gate, request)
}

// DoIn is [Session.Do] for a gate that follows the user from one conversation
// to another. A call that waited meanwhile shows in the one where it acted too.
func DoIn(ctx context.Context, current func() *Session, gate *surfaces.Gate, request surfaces.Request) surfaces.Result {
	if request.Surface == "oui" { // looking things up is not worth a row
		return gate.Do(ctx, request)
	}
	tracked := current().Track(request.Caller, request.Action, request.Params)
	result := gate.Do(ctx, request)
	if s := current(); s != tracked.session {
		tracked = s.Track(request.Caller, request.Action, request.Params)
	}
	tracked.Finish(result)
	if final := result.Final; final != nil {
		relayed := make(chan surfaces.Result, 1)
		result.Final = relayed
		crash.Go(func() {
			outcome := <-final
			tracked.Finish(outcome)
			relayed <- outcome
		})
	}
	return result
}

// A TrackedCall is a row of the transcript for a call that someone else makes.
type TrackedCall struct {
	session *Session
	index   int
	serial  uint64
	row     *Message // until its first result
}

// Track adds a row for a call that is under way.
func (s *Session) Track(caller, name string, args json.RawMessage) *TrackedCall {
	if len(args) > resultLimit || !json.Valid(args) {
		args = json.RawMessage("{}")
	}
	c := &TrackedCall{session: s}
	call := ToolCall{ID: "outside", Name: name, Args: args}
	s.changeAndTell(Event{Call: &call}, func() {
		c.row = &Message{Role: Assistant, Local: true, Partial: true, Caller: cmp.Or(caller, "outside"), ToolCalls: []ToolCall{call}}
		c.place()
	})
	return c
}

func (c *TrackedCall) place() {
	t := &c.session.transcript
	c.index = t.add(*c.row)
	c.serial = t.versions[c.index].serial
}

// Finish records the call's result, or a later one in its place.
func (c *TrackedCall) Finish(outcome surfaces.Result) {
	s := c.session
	var result ToolResult
	s.changeAndTell(Event{Result: &result}, func() {
		if !s.transcript.holds(c.index, c.serial) {
			if c.row == nil {
				return
			}
			c.place() // a retry has dropped its row
		}
		c.row = nil
		s.transcript.edit(c.index, func(m *Message) {
			result = resultOf(m.ToolCalls[0], outcome)
			if result.Changes = nil; len(m.ToolResults) > 0 {
				result.Summary = cmp.Or(result.Summary, m.ToolResults[0].Summary)
			}
			m.ToolResults, m.Partial = []ToolResult{result}, false
		})
	})
}
