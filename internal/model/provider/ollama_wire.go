package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/copane/copane/session"
)

// An ollamaRequest is for /api/chat. Without truncate and shift, Ollama says when the window is full.
type ollamaRequest struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Truncate bool   `json:"truncate"`
	Shift    bool   `json:"shift"`
	Options  struct {
		Window    int `json:"num_ctx"`
		MaxOutput int `json:"num_predict,omitempty"`
	} `json:"options"`
	Think json.RawMessage `json:"think,omitempty"`
	logprobOptions
	Tools    []chatTool      `json:"tools,omitempty"`
	Messages []ollamaMessage `json:"messages"`
}

type ollamaMessage struct {
	Role     session.Role `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []ollamaCall `json:"tool_calls,omitempty"`
	ToolName string       `json:"tool_name,omitempty"`
	CallID   string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string         `json:"id"`
	Function calledFunction `json:"function"`
}

func ollamaRequestFor(a *attempt) any {
	out := ollamaRequest{Model: a.Model, Stream: true, logprobOptions: a.logprobOptions(), Tools: chatTools(a)}
	out.Options.Window, out.Options.MaxOutput = a.ollama.now, a.MaxOutput
	out.Think = json.RawMessage(map[string]string{
		"none": `false`, "minimal": `"low"`, "low": `"low"`, "medium": `"medium"`,
		"high": `"high"`, "xhigh": `"high"`, "max": `"max"`,
	}[a.effort()])
	if a.instructions != "" {
		out.Messages = []ollamaMessage{{Role: "system", Content: a.instructions}}
	}
	names := map[string]string{} // of the calls, by id
	for _, e := range a.entries() {
		for _, r := range e.results {
			result := ollamaMessage{Role: session.Tool, Content: r.text, ToolName: names[r.id], CallID: r.id}
			out.Messages = append(out.Messages, result)
		}
		if e.role == session.Tool {
			continue
		}
		m := ollamaMessage{Role: e.role, Content: e.text}
		for _, f := range e.files {
			m.Images = append(m.Images, f.Data)
		}
		for _, call := range e.calls {
			m.Calls = append(m.Calls, ollamaCall{call.ID, calledFunction{call.Name, call.Args}})
			m.Thinking = e.reasoning
			names[call.ID] = call.Name
		}
		out.Messages = append(out.Messages, m)
	}
	return out
}

// An ollamaStream reads the reply of /api/chat.
type ollamaStream struct {
	*draft
	inline inlineThinking
}

func newOllamaStream(d *draft) decoder { return &ollamaStream{d, inlineThinking{draft: d}} }

func (s *ollamaStream) whole(data []byte) error { return s.event(data) }

func (s *ollamaStream) event(data []byte) error {
	var e struct {
		Message ollamaMessage   `json:"message"`
		Done    bool            `json:"done"`
		Reason  string          `json:"done_reason"`
		Input   int             `json:"prompt_eval_count"`
		Output  int             `json:"eval_count"`
		Error   json.RawMessage `json:"error"`
	}
	if err := s.decode(data, &e); err != nil {
		return err
	}
	if isSet(e.Error) {
		return s.reported(data)
	}
	s.began = true
	s.emitReasoning(e.Message.Thinking)
	s.inline.write(e.Message.Content)
	for _, call := range e.Message.Calls {
		s.emitCalling(call.Function.Name)
		s.addCall(call.ID, call.Function.Name, valueText(call.Function.Arguments))
	}
	if !e.Done {
		return nil
	}
	s.over, s.usage = true, session.Usage{Input: e.Input, Output: e.Output}
	if e.Reason == "length" && e.Input+e.Output >= s.ollama.now {
		return s.windowFull(e.Reason)
	}
	return s.finish(cmp.Or(e.Reason, "abort"), "") // there is no reason when its runner has gone away
}

func (s *ollamaStream) end() { s.inline.flush() }

func (d *draft) readLines(b *body, stream decoder) error {
	lines := bufio.NewScanner(&pacer{source: b})
	lines.Buffer(nil, maxEvent)
	for !d.over && lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := d.take(line, stream.event); err != nil {
				return err
			}
		}
	}
	return d.ended(cmp.Or(lines.Err(), io.EOF))
}
