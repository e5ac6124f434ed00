package provider

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/copane/copane/session"
)

type chatRequest struct {
	Model         string           `json:"model"`
	Stream        bool             `json:"stream"`
	Options       json.RawMessage  `json:"stream_options,omitempty"`
	MaxTokens     int              `json:"max_tokens,omitempty"`
	MaxCompletion int              `json:"max_completion_tokens,omitempty"`
	Effort        string           `json:"reasoning_effort,omitempty"`
	Reasoning     reasoningOptions `json:"reasoning,omitzero"` // OpenRouter
	Usage         json.RawMessage  `json:"usage,omitempty"`    // OpenRouter
	logprobOptions
	Tools    []chatTool    `json:"tools,omitempty"`
	Messages []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

type chatMessage struct {
	Role             session.Role    `json:"role"`
	Content          any             `json:"content"` // a string, parts, or nil beside calls
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	Details          json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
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
	// unsigned is what Gemini takes in place of a signature.
	unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

func chatRequestFor(a *attempt) any {
	out := chatRequest{Model: a.Model, Stream: true, MaxTokens: a.MaxOutput, Effort: a.effort(), Messages: chatMessages(a)}
	out.logprobOptions, out.Tools = a.logprobOptions(), chatTools(a)
	if !a.has(noStreamOptions) {
		out.Options = json.RawMessage(`{"include_usage":true}`)
	}
	if a.has(completionTokens) {
		out.MaxTokens, out.MaxCompletion = 0, a.MaxOutput
	}
	if a.isAt(hostOpenRouter) {
		out.Effort, out.Reasoning.Effort, out.Usage = "", a.effort(), json.RawMessage(`{"include":true}`)
		claude := strings.HasPrefix(strings.TrimPrefix(a.Model, "~"), "anthropic/") // a tilde marks an alias
		if claude && !a.has(noCache) && len(out.Messages) > 0 {
			out.Messages[0].cache()
			out.Messages[len(out.Messages)-1].cache()
		}
	}
	return out
}

func chatTools(a *attempt) (tools []chatTool) {
	for _, tool := range a.tools {
		t := chatTool{Type: "function"}
		t.Function.Name, t.Function.Description, t.Function.Parameters = tool.Name, tool.Description, tool.Parameters
		tools = append(tools, t)
	}
	return tools
}

func chatMessages(a *attempt) []chatMessage {
	var messages []chatMessage
	entries := a.entries()
	switch {
	case a.instructions == "":
	case a.has(noSystem) && len(entries) > 0:
		entries[0] = entries[0].after(entry{text: a.instructions})
	default:
		messages = append(messages, chatMessage{Role: "system", Content: a.instructions})
	}
	for _, e := range entries {
		switch e.role {
		case session.Assistant:
			messages = append(messages, chatReply(a, e))
		case session.Tool:
			for _, r := range e.results {
				messages = append(messages, chatMessage{Role: session.Tool, ToolCallID: r.id, Content: r.text})
			}
		default:
			messages = append(messages, chatQuestion(e))
		}
	}
	return messages
}

// cache marks the end of a prefix for Claude to keep.
func (m *chatMessage) cache() {
	switch content := m.Content.(type) {
	case string:
		m.Content = []chatPart{{Type: "text", Text: content, Cache: json.RawMessage(breakpoint)}}
	case []chatPart:
		content[0].Cache = json.RawMessage(breakpoint)
	}
}

func chatQuestion(e entry) chatMessage {
	if len(e.files) == 0 {
		return chatMessage{Role: session.User, Content: e.text}
	}
	parts := []chatPart{{Type: "text", Text: e.text}}
	for _, f := range e.files {
		var p chatPart
		if isImage(f) {
			p.Type, p.Image.URL = "image_url", dataURL(f)
		} else {
			p.Type, p.File.Name, p.File.Data = "file", f.Name, dataURL(f)
		}
		parts = append(parts, p)
	}
	return chatMessage{Role: session.User, Content: parts}
}

func chatReply(a *attempt, e entry) chatMessage {
	out := chatMessage{Role: session.Assistant, Details: e.Details}
	if !isBlank(e.text) {
		out.Content = e.text
	}
	for i, call := range e.calls {
		var extra chatExtra
		_ = json.Unmarshal(call.Extra, &extra) // most calls have none
		switch {
		case e.Details != nil: // they hold the reasoning
		case extra.ReasoningIn == inReasoningContent:
			out.ReasoningContent = e.reasoning
		case extra.ReasoningIn == inReasoning:
			out.Reasoning = e.reasoning
		}
		if i == 0 && extra.ExtraContent == nil && a.has(alwaysSigned) {
			extra.ExtraContent = json.RawMessage(unsigned)
		}
		c := chatCall{ID: call.ID, Type: "function", ExtraContent: extra.ExtraContent}
		c.Function.Name, c.Function.Arguments = call.Name, string(call.Args)
		out.ToolCalls = append(out.ToolCalls, c)
	}
	if a.has(alwaysReasoning) {
		out.ReasoningContent = cmp.Or(e.reasoning, " ")
	}
	return out
}
