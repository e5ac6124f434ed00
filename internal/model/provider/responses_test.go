package provider

import (
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func TestEncryptedReasoningIsReplayedAndNothingStoredIsNamed(t *testing.T) {
	s := newServer(t, wireResponses)
	history := answered(t, run(t, s.Endpoint))
	runRequest(t.Context(), runnerFor(t, s.Endpoint), session.Request{Tools: readFileTool, Messages: history})
	holds(t, s.last(), `"store":false`, `"strict":false`, "!msg_1", "!fc_1",
		sealedItem+`,{"type":"message","role":"assistant","content":[{"type":"output_text","text":"hello"}],"phase":"commentary"},{"type":"function_call","call_id":"call_a"`)

	s.script(act{status: 200, body: `{"output":[{"type":"reasoning","id":"rs_2","summary":[]},` + readItem + "]}"})
	if o := run(t, s.Endpoint); o.Extra != nil || len(o.ToolCalls) != 1 {
		t.Errorf("got %+v", o)
	}
}

func TestResponseThatIsIncomplete(t *testing.T) {
	incomplete := func(reason string) outcome {
		return run(t, newServer(t, wireResponses, act{events: []string{`{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"` + reason +
			`"},"output":[{"type":"function_call","call_id":"a","name":"f","arguments":"{\"path\":"}]}}`}}).Endpoint)
	}
	if o := incomplete("max_output_tokens"); o.Stop != session.StopLength || o.ToolCalls[0].Malformed != `{"path":` {
		t.Errorf("got %+v", o)
	}
	_ = wantError(t, incomplete("content_filter").err, "content filter")
}

func TestReasoningThatIsEncryptedOnlyAtTheEndIsKept(t *testing.T) {
	s := newServer(t, wireResponses)
	events := s.events()
	events[4] = strings.Replace(events[4], `,"encrypted_content":"SEALED"`, "", 1)
	s.script(act{events: events})
	run(t, s.Endpoint, answered(t, run(t, s.Endpoint))...)
	holds(t, s.last(), sealedItem+`,{"type":"message","role":"assistant"`)
}
