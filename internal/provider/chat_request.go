package provider

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/copane/copane/session"
)

type chatRequest struct {
	Model    string          `json:"model"`
	Stream   bool            `json:"stream"`
	Options  json.RawMessage `json:"stream_options,omitempty"`
	Tools    []chatTool      `json:"tools,omitempty"`
	Messages []chatMessage   `json:"messages"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

type chatMessage struct {
	Role             session.Role `json:"role"`
	Content          any          `json:"content"` // a string, parts, or nil beside calls
	ReasoningContent string       `json:"reasoning_content,omitempty"`
	Reasoning        string       `json:"reasoning,omitempty"`
	ToolCalls        []chatCall   `json:"tool_calls,omitempty"`
	ToolCallID       string       `json:"tool_call_id,omitempty"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// chatExtra is what this format keeps in a [session.ToolCall]'s Extra.
type chatExtra struct {
	ExtraContent json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature
	// ReasoningIn is the field that the reasoning came in, and goes back in:
	// DeepSeek requires that, while others refuse a field that they do not know.
	ReasoningIn string `json:"reasoning_in,omitempty"`
}

const (
	inReasoningContent = "reasoning_content"
	inReasoning        = "reasoning"
)

func chatRequestFor(model string, request session.Request, askUsage bool) chatRequest {
	out := chatRequest{Model: model, Stream: true}
	if askUsage {
		out.Options = json.RawMessage(`{"include_usage":true}`)
	}
	for _, tool := range request.Tools {
		t := chatTool{Type: "function"}
		t.Function.Name, t.Function.Description, t.Function.Parameters = tool.Name, tool.Description, tool.Parameters
		if !isSet(tool.Parameters) {
			t.Function.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		out.Tools = append(out.Tools, t)
	}
	if request.Instructions != "" {
		out.add(chatMessage{Role: "system", Content: request.Instructions})
	}
	for _, m := range request.Messages {
		switch m.Role {
		case session.Assistant:
			out.add(assistantMessage(m, model))
		case session.Tool:
			for i, text := range resultPrompts(m) {
				out.add(chatMessage{Role: session.Tool, ToolCallID: m.ToolResults[i].ID, Content: text})
			}
		default:
			out.add(userMessage(m))
		}
	}
	return out
}

// add joins a text to one before it from the same side, as a stopped or failed
// turn leaves them: the templates of Gemma and Mistral insist that sides alternate.
func (r *chatRequest) add(m chatMessage) {
	if n := len(r.Messages); n > 0 && m.Role != session.Tool {
		last := &r.Messages[n-1]
		before, wasText := last.Content.(string)
		after, isText := m.Content.(string)
		if last.Role == m.Role && last.ToolCalls == nil && wasText && isText {
			m.Content = before + "\n\n" + after
			*last = m
			return
		}
	}
	r.Messages = append(r.Messages, m)
}

func userMessage(m session.Message) chatMessage {
	parts := []chatPart{{Type: "text", Text: Prompt(m)}}
	for _, a := range m.Attachments {
		if isImage(a) {
			part := chatPart{Type: "image_url"}
			part.Image.URL = "data:" + a.MediaType + ";base64," + base64.StdEncoding.EncodeToString(a.Data)
			parts = append(parts, part)
		}
	}
	if len(parts) == 1 {
		return chatMessage{Role: session.User, Content: parts[0].Text}
	}
	return chatMessage{Role: session.User, Content: parts}
}

func assistantMessage(m session.Message, model string) chatMessage {
	out := chatMessage{Role: session.Assistant}
	if text := Prompt(m); text != "" || len(m.ToolCalls) == 0 {
		out.Content = text
	}
	for _, call := range m.ToolCalls {
		var extra chatExtra
		if m.Model == "" || m.Model == model { // another model's signatures would be refused
			_ = json.Unmarshal(call.Extra, &extra) // most calls have none
		}
		switch extra.ReasoningIn {
		case inReasoningContent:
			out.ReasoningContent = m.Reasoning
		case inReasoning:
			out.Reasoning = m.Reasoning
		}
		c := chatCall{ID: call.ID, Type: "function", ExtraContent: extra.ExtraContent}
		args, _ := parseArguments(call.Args)
		c.Function.Name, c.Function.Arguments = call.Name, string(args)
		out.ToolCalls = append(out.ToolCalls, c)
	}
	return out
}

// encode is json.Marshal without the escapes for HTML, which only add bytes.
func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
