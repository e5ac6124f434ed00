package provider

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func TestOutputIsLimitedOnlyByTheModel(t *testing.T) {
	s := newServer(t, wireAnthropic)
	s.Model, s.Effort = "claude-opus-5", "max"
	run(t, s.Endpoint)
	holds(t, s.last(), `"max_tokens":64000`)

	s.BaseURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/models/claude-opus-5" {
			fmt.Fprint(w, `{"max_tokens":128000}`)
		} else {
			s.serve(w, r)
		}
	})
	r := runnerFor(t, s.Endpoint)
	s.script(refuse(400, "input length and `max_tokens` exceed context limit: 150000 + 128000 > 200000"))
	wantWarnings(t, runOn(t, r))
	holds(t, s.last(), `"max_tokens":50000`)
	runOn(t, r)
	holds(t, s.last(), `"max_tokens":128000`)

	s.script(refuse(400, "input length and `max_tokens` exceed context limit: 199000 + 128000 > 200000"))
	if e := wantError(t, runOn(t, r).err); !e.Overflow {
		t.Errorf("got %+v", *e)
	}
}

func TestAGatewaysLimitOnOutputIsMet(t *testing.T) {
	for refusal, want := range map[string]string{
		"max_tokens must be less than or equal to 32000":                     `"max_tokens":32000`,
		"The maximum tokens you requested exceeds the model limit of 32768.": `"max_tokens":32768`,
	} {
		s := newServer(t, wireAnthropic)
		s.Model = "claude-opus-4-1"
		s.script(refuse(400, refusal))
		wantWarnings(t, run(t, s.Endpoint))
		holds(t, s.last(), want)
	}
}

func TestASummaryIsAskedOfAModelThatThinksUnasked(t *testing.T) {
	const summary = `"thinking":{"type":"adaptive","display":"summarized"}`
	s := newServer(t, wireAnthropic)
	for model, want := range map[string]string{
		"claude-sonnet-5-5": summary, "claude-sonnet-4-6": "!thinking",
		"claude-3-5-haiku": "!thinking", "kimi": "!thinking",
	} {
		s.Model = model
		run(t, s.Endpoint)
		holds(t, s.last(), want, "!effort")
	}

	s.Model = "alias"
	s.script(act{events: slices.Concat(s.opening[:3], s.opening[4:], s.ending)}) // a signature, and no text
	r := runnerFor(t, s.Endpoint)
	runOn(t, r)
	runOn(t, r)
	holds(t, s.last(), summary)

	s.Model = "claude-opus-5"
	s.script(refuse(400, "thinking.adaptive.display: Extra inputs are not permitted"))
	wantWarnings(t, run(t, s.Endpoint))
	holds(t, s.last(), "!thinking")
}

// threeReplies is a history in which each reply has thinking of its own, signed SEALED0 to SEALED2.
func threeReplies(t *testing.T, s *server) []session.Message {
	var history []session.Message
	for i := range 3 {
		o := run(t, s.Endpoint)
		o.Extra = []byte(strings.ReplaceAll(string(o.Extra), "SEALED", fmt.Sprint("SEALED", i)))
		history = append(history, answered(t, o)...)
	}
	return history
}

var staleThinking = refuse(400, "messages.3.content.0: Invalid `signature` in `thinking` block. "+
	"The block is bound to a different conversation. "+
	"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\". "+
	"That setting requires the `thinking-binding-controls-2026-08-01` value in the `anthropic-beta` header.")

func TestTheServerIsAskedToDropStaleThinkingFromThenOn(t *testing.T) {
	s := newServer(t, wireAnthropic)
	s.Headers = map[string]string{"anthropic-beta": "mine"}
	history := threeReplies(t, s)
	s.script(staleThinking)
	for _, requests := range []int{5, 6} { // the second time as after a restart
		o := run(t, s.Endpoint, history...)
		wantWarnings(t, o)
		holds(t, s.last(), `"block_binding":`+dropStaleBlocks, "SEALED0", "SEALED1", "SEALED2")
		if beta := s.header.Get("Anthropic-Beta"); beta != "mine,"+bindingBeta || len(s.sent()) != requests {
			t.Errorf("%d requests, the last with %q", len(s.sent()), beta)
		}
		history = append(history, answered(t, o)...)
	}
}

func TestBehindAGatewayOnlyStaleThinkingIsLeftOut(t *testing.T) {
	for name, refusals := range map[string][]act{
		"it ignores the setting": {staleThinking, staleThinking},
		"it refuses the setting": {staleThinking, refuse(400, "block_binding: Extra inputs"), staleThinking},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, wireAnthropic)
			history := threeReplies(t, s)
			s.script(refusals...)
			for range 2 { // the second time as after a restart
				o := run(t, s.Endpoint, history...)
				wantWarnings(t, o)
				holds(t, s.last(), "SEALED0", "!SEALED1", "!SEALED2", "!block_binding")
				history = append(history, answered(t, o)...)
			}
			holds(t, s.last(), `"SEALED"`)
		})
	}
}
