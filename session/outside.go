package session

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/surfaces"
)

// Do passes an outside caller's request through the gate, and shows it in the
// transcript under the caller's name. The conversation's own model is not sent it.
func (s *Session) Do(ctx context.Context, request surfaces.Request) surfaces.Result {
	if request.Surface == "oui" { // looking things up is not worth a row
		return s.options.Gate.Do(ctx, request)
	}
	deed := s.Track(request.Caller, request.Action, request.Params)
	result := s.options.Gate.Do(ctx, request)
	deed.Finish(result)
	if final := result.Final; final != nil {
		relayed := make(chan surfaces.Result, 1)
		result.Final = relayed
		crash.Go(func() {
			outcome := <-final
			deed.Finish(outcome)
			relayed <- outcome
		})
	}
	return result
}

// A Deed is a row of the transcript for a call that someone else makes.
type Deed struct {
	session *Session
	index   int
	serial  uint64
	row     *Message // until its first result
}

// Track adds a row for a call that is under way.
func (s *Session) Track(caller, name string, args json.RawMessage) *Deed {
	if len(args) > resultLimit || !json.Valid(args) {
		args = json.RawMessage("{}")
	}
	d := &Deed{session: s}
	call := ToolCall{ID: "outside", Name: name, Args: args}
	s.changeAndTell(Event{Call: &call}, func() {
		d.row = &Message{Role: Assistant, Local: true, Partial: true, Caller: cmp.Or(caller, "outside"), ToolCalls: []ToolCall{call}}
		d.place()
	})
	return d
}

func (d *Deed) place() {
	t := &d.session.transcript
	d.index = t.add(*d.row)
	d.serial = t.versions[d.index].serial
}

// Finish records the call's result, or a later one in its place.
func (d *Deed) Finish(outcome surfaces.Result) {
	s := d.session
	var result ToolResult
	s.changeAndTell(Event{Result: &result}, func() {
		if !s.transcript.holds(d.index, d.serial) {
			if d.row == nil {
				return
			}
			d.place() // it waited while the user changed conversation, and has acted in this one
		}
		d.row = nil
		s.transcript.edit(d.index, func(m *Message) {
			result = resultOf(m.ToolCalls[0], outcome)
			if result.Changes = nil; len(m.ToolResults) > 0 {
				result.Summary = cmp.Or(result.Summary, m.ToolResults[0].Summary)
			}
			m.ToolResults, m.Partial = []ToolResult{result}, false
		})
	})
}
