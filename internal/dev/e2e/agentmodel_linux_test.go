package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// A move is one reply of an agent's model: text, or a call with its arguments as JSON.
// For Codex, arguments that are not JSON are the input of a freeform tool.
type move struct{ text, namespace, tool, args string }

func using(tool, format string, args ...any) move {
	return move{tool: tool, args: fmt.Sprintf(format, args...)}
}

// An agentModel plays scripted replies on the wires of Anthropic, OpenAI's Responses and Gemini.
type agentModel struct {
	url string

	mu     sync.Mutex
	moves  []move
	bodies []string
}

func newAgentModel(t *testing.T) *agentModel {
	m := &agentModel{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// script replaces the replies that are left.
func (m *agentModel) script(moves ...move) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.moves = moves
}

// last is the path and body of the latest request that got a scripted reply.
func (m *agentModel) last() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.bodies) == 0 {
		return ""
	}
	return m.bodies[len(m.bodies)-1]
}

// next gives no scripted reply to a request on the side, such as for a title.
func (m *agentModel) next(path string, body []byte) (_ move, id string) {
	var request struct {
		Tools []json.RawMessage
		Text  struct{ Format json.RawMessage }
	}
	_ = json.Unmarshal(body, &request) // any other is on the side too
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(request.Tools) == 0 || request.Text.Format != nil || len(m.moves) == 0 {
		return move{text: "Aside."}, "aside"
	}
	reply := m.moves[0]
	m.moves, m.bodies = m.moves[1:], append(m.bodies, path+" "+string(body))
	return reply, fmt.Sprint(len(m.bodies))
}

func (m *agentModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events func(move, string) []string
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/messages"):
		events = anthropicEvents
	case strings.HasSuffix(path, "/responses"):
		events = responsesEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = geminiEvents
	}
	body, err := io.ReadAll(r.Body)
	switch {
	case r.Header.Get("Upgrade") != "": // Codex then goes on without a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
		return
	case events == nil || err != nil:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events(m.next(r.URL.Path, body)) {
		var head struct{ Type string }
		if json.Unmarshal([]byte(event), &head) == nil && head.Type != "" {
			fmt.Fprintf(w, "event: %s\n", head.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func anthropicEvents(m move, id string) []string {
	block, stop := `{"type":"text","text":""}`, "end_turn"
	delta := fmt.Sprintf(`{"type":"text_delta","text":%q}`, m.text)
	if m.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, id, m.tool)
		delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, m.args), "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant",` +
			`"model":"scripted","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":5}}`,
		`{"type":"message_stop"}`,
	}
}

func responsesEvents(m move, id string) []string {
	events := []string{`{"type":"response.created","response":{"id":"resp_` + id + `"}}`}
	item := fmt.Sprintf(`{"type":"function_call","call_id":"call_%s","name":%q,"arguments":%q}`, id, m.tool, m.args)
	switch {
	case m.tool == "":
		message := `{"type":"message","id":"msg_` + id + `","role":"assistant",` +
			`"content":[{"type":"output_text","text":%q}]}`
		item = fmt.Sprintf(message, m.text)
		events = append(events, `{"type":"response.output_item.added","item":`+fmt.Sprintf(message, "")+`}`,
			fmt.Sprintf(`{"type":"response.output_text.delta","delta":%q}`, m.text))
	case m.namespace != "":
		item = fmt.Sprintf(`{"namespace":%q,%s`, m.namespace, item[1:])
	case !json.Valid([]byte(m.args)):
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":"call_%s","name":%q,"input":%q}`, id, m.tool, m.args)
	}
	return append(events, `{"type":"response.output_item.done","item":`+item+`}`,
		`{"type":"response.completed","response":{"id":"resp_`+id+
			`","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}`)
}

func geminiEvents(m move, _ string) []string {
	part := fmt.Sprintf(`{"text":%q}`, m.text)
	if m.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, m.tool, m.args)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}`}
}
