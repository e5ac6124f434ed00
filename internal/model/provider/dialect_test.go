package provider

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
)

type object = map[string]any

func jsonOf(value any) string {
	data, err := jsonfmt.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// A dialect is a wire as its server speaks it. Its whole reply reasons "why",
// says "hello", and calls read with {"path":"a"} and list with nothing. Of 100
// tokens of input, 60 were cached; there are 10 of output.
type dialect struct {
	provider, path string
	opening        []string // the events up to "hel"
	closing        []string // the rest, but for those that say that it is whole
	ending         []string
	unstreamed     string
	overloaded     string // an event
	// flatten reads a request's history as steps.
	flatten func(body object) []step
}

// A step is a message of either side, or a call or result with its id.
type step struct{ kind, id, text string }

var dialects = []dialect{{
	provider: wireChat, path: "/v1/chat/completions",
	opening: []string{`{"choices":[{"delta":{"reasoning_content":"why"}}]}`, `{"choices":[{"delta":{"content":"hel"}}]}`},
	closing: []string{
		`{"choices":[{"delta":{"content":"lo"}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"functions.read:0","function":{"name":"read","arguments":"{\"path\":"},"extra_content":{"google":{"thought_signature":"SEALED"}}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"a\"}"}},{"index":1,"id":"b","function":{"name":"list"}}]}}]}`,
	},
	ending: []string{`{"choices":[{"finish_reason":"tool_calls"}]}`, `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_cache_hit_tokens":60}}`, "[DONE]"},
	unstreamed: `{"choices":[{"finish_reason":"tool_calls","message":{"content":"hello","tool_calls":[{"id":"a","function":{"name":"read","arguments":"{\"path\":\"a\"}"}},
		{"id":"b","function":{"name":"list"}}]}}],"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":60}}}`,
	overloaded: `{"error":{"code":502,"message":"too busy"}}`,
	flatten:    flattenChat,
}, {
	provider: wireResponses, path: "/v1/responses",
	opening: []string{
		`{"type":"response.created","response":{"status":"in_progress","error":null}}`,
		`{"type":"response.output_item.added","item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SE"}}`,
		`{"type":"response.reasoning_summary_part.added"}`, `{"type":"response.reasoning_summary_text.delta","delta":"why"}`,
		`{"type":"response.output_item.done","item":` + sealedItem + `}`,
		`{"type":"response.output_item.added","item":{"type":"message","content":[]}}`, `{"type":"response.output_text.delta","delta":"hel"}`,
	},
	closing: []string{
		`{"type":"response.output_text.delta","delta":"lo"}`, `{"type":"response.novelty","delta":{}}`, `{"type":"response.output_item.done","item":` + helloItem + `}`,
		`{"type":"response.output_item.added","item":{"type":"function_call","name":"read","arguments":""}}`, `{"type":"response.output_item.done","item":` + readItem + `}`,
		`{"type":"response.output_item.added","item":` + listItem + `}`, `{"type":"response.output_item.done","item":` + listItem + `}`,
	},
	ending:     []string{`{"type":"response.completed","response":` + wholeResponse + `}`},
	unstreamed: wholeResponse,
	overloaded: `{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"too busy"}}}`,
	flatten:    flattenResponses,
}, {
	provider: wireAnthropic, path: "/v1/messages",
	opening: []string{
		`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":10,"cache_creation_input_tokens":30,"cache_read_input_tokens":60,"output_tokens":1}}}`, `{"type":"ping"}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"why"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SEALED"}}`, `{"type":"content_block_stop","index":0}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`, `{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"hel"}}`,
	},
	closing: []string{
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"lo"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"toolu_a","name":"read","input":{}}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"path\": "}}`,
		`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\"a\"}"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"redacted_thinking","data":"OPAQUE"}}`,
		`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"toolu_b","name":"list","input":{}}}`,
	},
	ending: []string{`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":10}}`, `{"type":"message_stop"}`},
	unstreamed: `{"content":[{"type":"text","text":"hello"},{"type":"tool_use","id":"a","name":"read","input":{"path":"a"}},{"type":"tool_use","id":"b","name":"list","input":{}}],
		"stop_reason":"tool_use","usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":10}}`,
	overloaded: `{"type":"error","error":{"type":"overloaded_error","message":"too busy"}}`,
	flatten:    flattenAnthropic,
}, {
	provider: wireRelay, path: "/v1",
	opening: []string{`{"type":"reasoning","delta":"why"}`, `{"type":"text","delta":"hel"}`},
	closing: []string{
		`{"type":"novelty","usage":[]}`, `{"type":"text","delta":"lo"}`,
		`{"type":"toolCall","id":"an id with spaces, and far longer than forty characters","name":"read","args":{"path":"a"}}`, `{"type":"toolCall","name":"list"}`,
	},
	ending:     []string{`{"type":"done","stop":"toolUse","usage":{"input":100,"output":10,"cached":60}}`},
	unstreamed: `{"text":"hello","toolCalls":[{"id":"a","name":"read","args":{"path":"a"}},{"id":"b","name":"list","args":{}}],"usage":{"input":100,"output":10,"cached":60}}`,
	overloaded: `{"type":"error","message":"too busy","code":"serviceUnavailable"}`,
	flatten:    flattenRelay,
}}

const (
	sealedItem    = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"why"}],"encrypted_content":"SEALED"}`
	helloItem     = `{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"hello"}]}`
	readItem      = `{"type":"function_call","id":"fc_1","call_id":"call_a","name":"read","arguments":"{\"path\":\"a\"}"}`
	listItem      = `{"type":"function_call","id":"fc_2","call_id":"call_b","name":"list","arguments":""}`
	wholeResponse = `{"status":"completed","error":null,"incomplete_details":null,"output":[` + sealedItem + "," + helloItem + "," + readItem + "," + listItem +
		`],"usage":{"input_tokens":100,"output_tokens":10,"input_tokens_details":{"cached_tokens":60}}}`
)

func dialectOf(provider string) dialect {
	return dialects[slices.IndexFunc(dialects, func(d dialect) bool { return d.provider == provider })]
}

func (d dialect) events() []string { return slices.Concat(d.opening, d.closing, d.ending) }

func objects(value any) (all []object) {
	list, _ := value.([]any)
	for _, item := range list {
		all = append(all, item.(object))
	}
	return all
}

func stringOf(value any) string {
	text, _ := value.(string)
	for _, part := range objects(value) {
		text += stringOf(part["text"])
	}
	return text
}

func flattenChat(body object) (steps []step) {
	for _, m := range objects(body["messages"]) {
		if m["role"] == "tool" {
			steps = append(steps, step{"result", stringOf(m["tool_call_id"]), stringOf(m["content"])})
		} else if m["role"] != "system" && m["content"] != nil {
			steps = append(steps, step{kind: stringOf(m["role"]), text: stringOf(m["content"])})
		}
		for _, call := range objects(m["tool_calls"]) {
			steps = append(steps, step{"call", stringOf(call["id"]), stringOf(call["function"].(object)["arguments"])})
		}
	}
	return steps
}

func flattenResponses(body object) (steps []step) {
	for _, item := range objects(body["input"]) {
		switch item["type"] {
		case "message":
			steps = append(steps, step{kind: stringOf(item["role"]), text: stringOf(item["content"])})
		case "function_call":
			steps = append(steps, step{"call", stringOf(item["call_id"]), stringOf(item["arguments"])})
		case "function_call_output":
			steps = append(steps, step{"result", stringOf(item["call_id"]), stringOf(item["output"])})
		}
	}
	return steps
}

func flattenAnthropic(body object) (steps []step) {
	for i, m := range objects(body["messages"]) {
		if m["role"] != []string{"user", "assistant"}[i%2] {
			return []step{{kind: "a message out of turn"}}
		}
		for _, b := range objects(m["content"]) {
			switch b["type"] {
			case "text":
				steps = append(steps, step{kind: stringOf(m["role"]), text: stringOf(b["text"])})
			case "tool_use":
				steps = append(steps, step{"call", stringOf(b["id"]), jsonOf(b["input"])})
			case "tool_result":
				steps = append(steps, step{"result", stringOf(b["tool_use_id"]), stringOf(b["content"])})
			}
		}
	}
	return steps
}

// flattenRelay gives only calls and results, as the rest is for the backend to arrange.
func flattenRelay(body object) []step {
	steps := []step{{kind: "user", text: "any"}}
	for _, m := range objects(body["messages"]) {
		for _, call := range objects(m["toolCalls"]) {
			steps = append(steps, step{"call", stringOf(call["id"]), jsonOf(call["args"])})
		}
		for _, r := range objects(m["toolResults"]) {
			steps = append(steps, step{"result", stringOf(r["id"]), "any"})
		}
	}
	return steps
}

// check refuses whatever the strictest server of the wire does.
func (d dialect) check(data []byte) error {
	var body object
	if err := json.Unmarshal(data, &body); err != nil {
		return err
	}
	steps := d.flatten(body)
	if len(steps) == 0 || steps[0].kind != "user" || steps[len(steps)-1].kind == "assistant" {
		return fmt.Errorf("the user does not start and end %q", steps)
	}
	legalID := regexp.MustCompile(`^([a-zA-Z0-9_-]{1,40}|functions\.read:0)$`)
	var open []string
	seen, last := map[string]bool{}, ""
	for _, s := range steps {
		switch {
		case isBlank(s.text), s.id == "" && (s.kind == last || len(open) > 0):
			return fmt.Errorf("%q is empty or out of turn", s)
		case s.kind == "call" && (seen[s.id] || !legalID.MatchString(s.id) || d.provider != wireChat && strings.Contains(s.id, ":")):
			return fmt.Errorf("%q needs another id", s)
		case s.kind == "call" && (s.text[0] != '{' || !json.Valid([]byte(s.text))):
			return fmt.Errorf("%q needs an object", s)
		case s.kind == "call":
			seen[s.id], open = true, append(open, s.id)
		case s.kind == "result" && (len(open) == 0 || open[0] != s.id):
			return fmt.Errorf("%q answers no call", s)
		case s.kind == "result":
			open = open[1:]
		}
		last = s.kind
	}
	if len(open) > 0 {
		return fmt.Errorf("%q have no result", open)
	}
	return nil
}
