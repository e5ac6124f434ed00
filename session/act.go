package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/surfaces"
)

const (
	// resultLimit is in characters. A result is sent again with every later
	// request, and a clipped one prompts a narrower read.
	resultLimit = 20_000
	// quoteLimit bounds what a notice or an error repeats of something longer.
	quoteLimit = 1500
)

// A batch collects the results of one reply's calls in one tool message. Each
// is recorded as it comes, so that a crash loses no result.
type batch struct {
	*turn
	index int
}

// act runs calls one by one. A failed or declined call does not stop the rest.
func (t *turn) act(ctx context.Context, calls []ToolCall) {
	// After a kill, a call that ran but was not saved would be made again.
	if t.Status().SaveError == nil {
		_ = t.Flush() // the status carries the error
	}
	b := batch{t, -1}
	for _, call := range calls {
		if ctx.Err() != nil {
			b.record(call, failure(surfaces.CodeStopped, "Not run: the user stopped the turn."))
			continue
		}
		t.changeAndTell(Event{Call: &call}, func() {
			t.status.Activity = Activity{Phase: PhaseActing, Tool: call.Name, CallID: call.ID}
		})
		b.record(call, t.do(ctx, call))
	}
}

func (t *turn) refuse(calls []ToolCall, why string) {
	b := batch{t, -1}
	for _, call := range calls {
		b.record(call, failure(surfaces.CodeStopped, why))
	}
}

func (t *turn) do(ctx context.Context, call ToolCall) surfaces.Result {
	if call.Malformed != "" {
		start, _ := truncate.Runes(call.Malformed, quoteLimit)
		return failure(surfaces.CodeInvalidParams, "Not run: the arguments are not a complete JSON object. Send the call again. They were: "+start)
	}
	gate := t.options.Gate
	request, err := gate.RequestFor(call.Name, call.Args)
	if refusal, ok := errors.AsType[*surfaces.Error](err); ok {
		return surfaces.Result{Error: refusal}
	} else if err != nil {
		return failure(surfaces.CodeInvalidParams, err.Error())
	}
	// The call's id is not the request's: some servers use the same one in every reply.
	request.TurnID, request.Caller, request.Identity = t.id, t.options.Caller, t.options.Identity
	request.OnProgress = func(progress surfaces.Progress) {
		t.change(func() {
			if t.status.CallID == call.ID {
				t.status.Progress = progress
			}
		})
	}
	return gate.Do(context.WithValue(ctx, sessionKey{}, t.Session), request)
}

type sessionKey struct{}

// Transcript gives an action, by its context, the conversation of the model
// that called it, as that model is sent it. For any other caller it is nil.
func Transcript(ctx context.Context) []Message {
	s, ok := ctx.Value(sessionKey{}).(*Session)
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.transcript.request()
}

func failure(code, message string) surfaces.Result {
	return surfaces.Result{Error: &surfaces.Error{Code: code, Message: message}}
}

func resultOf(call ToolCall, outcome surfaces.Result) ToolResult {
	result := ToolResult{
		ID: call.ID, Name: call.Name, Result: clipResult(outcome.Data),
		Note: outcome.Note, Changes: outcome.Changes, Summary: outcome.Summary,
		Masked: outcome.Masked || slices.ContainsFunc(outcome.Changes, isMasked),
	}
	if outcome.Error != nil {
		result.Error, result.Code = clipText(outcome.Error.Message), outcome.Error.Code
	}
	if outcome.Final != nil {
		result.Background = BackgroundRunning
	}
	return result
}

func (b *batch) record(call ToolCall, outcome surfaces.Result) {
	result := resultOf(call, outcome)
	b.changeAndTell(Event{Result: &result}, func() {
		if b.index < 0 {
			b.index = b.transcript.add(Message{Role: Tool})
		}
		if outcome.Final != nil {
			result.Progress = b.status.Progress.Message
		}
		b.transcript.edit(b.index, func(m *Message) {
			m.ToolResults = append(withoutStale(m.ToolResults, result.Changes), result)
		})
		b.status.Activity = Activity{}
	})
	if outcome.Final != nil {
		s, index := b.Session, b.index
		serial, _ := s.Version(index)
		crash.Go(func() { s.followBackground(index, serial, result, outcome) })
	}
}

// withoutStale returns a copy of results that lacks the reports which newer ones replace.
func withoutStale(results []ToolResult, newer []surfaces.Observed) []ToolResult {
	results = slices.Clone(results)
	for i := range results {
		results[i].Changes = slices.DeleteFunc(slices.Clone(results[i].Changes), func(old surfaces.Observed) bool {
			return slices.ContainsFunc(newer, func(o surfaces.Observed) bool {
				return o.Surface == old.Surface && o.Observation == old.Observation
			})
		})
	}
	return results
}

// followBackground keeps the progress of work that outlived its call, until it ends.
func (s *Session) followBackground(index int, serial uint64, started ToolResult, outcome surfaces.Result) {
	for {
		select {
		case progress := <-outcome.Progress:
			s.change(func() {
				if s.transcript.holds(index, serial) {
					s.transcript.editResult(index, started.ID, func(r *ToolResult) { r.Progress = progress.Message })
				}
			})
		case final := <-outcome.Final:
			s.finishBackground(index, serial, started, final)
			return
		}
	}
}

// finishBackground records the end of work that outlived its call, unless a retry has dropped that.
func (s *Session) finishBackground(index int, serial uint64, started ToolResult, final surfaces.Result) {
	state, notice := BackgroundDone, fmt.Sprintf("The background work of %s (%s) finished.", started.Name, started.Summary)
	if final.Error != nil {
		state, notice = BackgroundFailed, fmt.Sprintf("The background work of %s (%s) failed: %s", started.Name, started.Summary, final.Error.Message)
	}
	if text := []rune(resultText(final.Data)); len(text) > quoteLimit {
		notice += "\n…" + string(text[len(text)-quoteLimit:])
	} else if len(text) > 0 {
		notice += "\n" + string(text)
	}
	s.change(func() {
		if s.transcript.holds(index, serial) {
			s.transcript.settle(index, started.ID, state)
			s.transcript.add(Message{Role: User, Notices: []string{clipText(notice)}})
		}
	})
}

// Text returns the result as a model reads it: a JSON string as plain text, anything else as JSON.
func (r ToolResult) Text() string { return resultText(r.Result) }

func resultText(data json.RawMessage) string {
	var text string
	if len(data) == 0 || json.Unmarshal(data, &text) == nil {
		return text
	}
	return string(data)
}

func clipResult(data json.RawMessage) json.RawMessage {
	if len(data) <= resultLimit {
		return data
	}
	text := resultText(data)
	if clipped := clipText(text); clipped != text {
		data, _ = json.Marshal(clipped) // a string always encodes
	}
	return data
}

// clipText puts its notice first, where it survives any further cut.
func clipText(text string) string {
	head, cut := truncate.Runes(text, resultLimit)
	if !cut {
		return text
	}
	return fmt.Sprintf("[Clipped: this is %d characters, about %d tokens, and the limit is %d. Ask for a narrower part.]\n%s…",
		utf8.RuneCountInString(text), units.Tokens(text), resultLimit, head)
}
