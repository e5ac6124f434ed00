package provider

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func tenfold(b *testing.B, run func(b *testing.B, times int)) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times, "x"), func(b *testing.B) { run(b, times) })
	}
}

func chunkOf(delta string) string {
	return `data: {"choices":[{"finish_reason":null,"index":0,"delta":{` + delta + `}}],"created":1798198744,` +
		`"id":"chatcmpl-0123456789abcdef0123456789abcdef","model":"a-model","system_fingerprint":"b1","object":"chat.completion.chunk"}` + "\n\n"
}

// exchange runs a request again and again, against a server that sends all its events at once.
func exchange(b *testing.B, request session.Request, events string) {
	r := runnerFor(b, Endpoint{Model: "a-model", BaseURL: serve(b, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, events)
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	})})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := r.Run(b.Context(), request, func(session.Delta) {}); err != nil {
			b.Fatal(err)
		}
	}
}

// One operation reads 40 or 400 KB in deltas of 12 bytes.
func BenchmarkTenfoldStreamedReply(b *testing.B) {
	tenfold(b, func(b *testing.B, times int) {
		exchange(b, session.Request{}, strings.Repeat(chunkOf(`"content":"twelve bytes"`), times*40_000/12))
	})
}

// The same for a call's arguments, from a server whose index counts pieces.
func BenchmarkTenfoldStreamedCall(b *testing.B) {
	tenfold(b, func(b *testing.B, times int) {
		var events strings.Builder
		events.WriteString(chunkOf(`"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"content\":\""}}]`))
		for i := range times * 40_000 / 12 {
			events.WriteString(chunkOf(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":"twelve bytes"}}]`, i+1)))
		}
		exchange(b, session.Request{}, events.String())
	})
}

// One operation builds and sends a request of 200 or 2,000 messages.
func BenchmarkTenfoldRequest(b *testing.B) {
	tenfold(b, func(b *testing.B, times int) {
		var request session.Request
		text := strings.Repeat("some words ", 50)
		for i := range 50 * times {
			id := fmt.Sprint("call", i)
			request.Messages = append(request.Messages, ask(text),
				session.Message{Role: session.Assistant, Model: "a-model", ToolCalls: []session.ToolCall{{ID: id, Name: "read_file", Args: json.RawMessage(`{"path":"a"}`)}}},
				session.Message{Role: session.Tool, ToolResults: []session.ToolResult{{ID: id, Result: json.RawMessage(`"` + text + text + `"`)}}},
				session.Message{Role: session.Assistant, Model: "a-model", Text: text, Reasoning: text})
		}
		exchange(b, request, chunkOf(`"content":"Yes."`))
	})
}
