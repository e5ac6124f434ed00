package provider

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func TestThinkingIsReplayedExactlyAndInPlace(t *testing.T) {
	s := newServer(t, wireAnthropic)
	history := answered(t, run(t, s.Endpoint))
	run(t, s.Endpoint, history...)
	holds(t, s.last(), `[{"type":"thinking","thinking":"why","signature":"SEALED"},{"type":"text","text":"hello"},`+
		`{"type":"tool_use","id":"toolu_a","name":"read","input":{"path":"a"}},{"type":"redacted_thinking","data":"OPAQUE"},{"type":"tool_use","id":"toolu_b"`)

	run(t, s.Endpoint, slices.Insert(history, 1, session.Message{Role: session.Assistant, Text: "half"})...)
	holds(t, s.last(), `[{"type":"thinking","thinking":"why","signature":"SEALED"},{"type":"text","text":"half\n\nhello"},`)
}

func TestThinkingThatLedToNothingIsNotKept(t *testing.T) {
	s := newServer(t, wireAnthropic)
	s.script(act{events: append(slices.Clone(s.opening[:4]), `{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`)})
	if o := run(t, s.Endpoint); o.err != nil || o.Stop != session.StopLength || o.Extra != nil {
		t.Errorf("got %+v", o)
	}
	s.script(act{events: []string{`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`}})
	_ = wantError(t, run(t, s.Endpoint).err, "content filter")
}

func TestBreakpointsMoveAndThePrefixHolds(t *testing.T) {
	const mark = `,"cache_control":` + breakpoint
	s := newServer(t, wireAnthropic)
	r, request := runnerFor(t, s.Endpoint), session.Request{Instructions: "rules", Tools: readFileTool, Messages: []session.Message{ask("hi")}}
	for range 3 {
		request.Messages = append(request.Messages, answered(t, runRequest(t.Context(), r, request))[1:]...)
	}
	before, after := s.sent()[1], s.last()
	holds(t, after, `"rules"`+mark, `!"hi"`+mark, mark+"}]}]}")
	if strings.Count(after, mark) != 3 || !strings.HasPrefix(strings.ReplaceAll(after, mark, ""), strings.TrimSuffix(strings.ReplaceAll(before, mark, ""), "]}")) {
		t.Errorf("sent %s, then %s", before, after)
	}
}

func TestOlderClaudeGetsABudgetButNotInAnotherModelsTurn(t *testing.T) {
	s := newServer(t, wireAnthropic, refuse(400, "adaptive thinking is not supported on this model"))
	s.Effort, s.MaxOutput = "high", 8000
	r := runnerFor(t, s.Endpoint)
	runOn(t, r, answered(t, runOn(t, r))...)
	holds(t, s.last(), `"max_tokens":8000,"thinking":{"type":"enabled","budget_tokens":7000}`, "!output_config")
	runOn(t, r, awkwardHistory...)
	holds(t, s.last(), "!thinking", `"is_error":true`)
}

func TestAnthropicBaseURLHeadersAndModels(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":%q}]}`, r.URL.String()+" "+r.Header.Get("X-Api-Key")+" "+r.Header.Get("Anthropic-Version"))
	})
	for _, path := range []string{"", "/", "/v1", "/v1/", "/v1/messages"} {
		names, err := Models(t.Context(), Endpoint{Provider: wireAnthropic, BaseURL: address + path, Key: fixedKey("k")})
		if !slices.Equal(names, []string{"/v1/models?limit=1000 k 2023-06-01"}) {
			t.Errorf("%q: got %q, %v", path, names, err)
		}
	}
}
