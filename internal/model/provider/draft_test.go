package provider

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func TestAReplyWithoutEndIsStopped(t *testing.T) {
	text := chunkOf(`"content":"` + strings.Repeat("x", 1<<20) + `"`)
	arguments := chunkOf(`"tool_calls":[{"function":{"arguments":"` + strings.Repeat("x", 1<<20) + `"}}]`)
	for want, event := range map[string]func(n int) string{
		"8 MiB of text":               func(int) string { return text },
		"8 MiB of text and arguments": func(int) string { return arguments },
		"1000 tool calls": func(n int) string {
			return chunkOf(fmt.Sprintf(`"tool_calls":[{"id":"%d","function":{"name":"f"}}]`, n))
		},
	} {
		r := runnerFor(t, Endpoint{BaseURL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
			for n := 0; ; n++ {
				if _, err := io.WriteString(w, event(n)); err != nil {
					return
				}
			}
		})})
		o := runRequest(t.Context(), r, session.Request{})
		if e := wantError(t, o.err, want); e.Retryable || len(o.ToolCalls) > 0 {
			t.Errorf("got %+v, and %d calls", *e, len(o.ToolCalls))
		}
	}
}

func TestEventsThatShowNothingCountToo(t *testing.T) {
	d := &draft{attempt: runnerFor(t, Endpoint{BaseURL: "http://127.0.0.1/v1"}).prepare(session.Request{}, quirks{})}
	event, skip := make([]byte, 1<<20), func([]byte) error { return nil }
	for range maxStream / len(event) {
		if err := d.take(event, skip); err != nil {
			t.Fatal(err)
		}
	}
	_ = wantError(t, d.take(event, skip), "256 MiB of events")
}
