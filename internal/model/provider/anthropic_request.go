package provider

import (
	"encoding/json"
	"slices"

	"github.com/copane/copane/session"
)

const (
	minBudget  = 1024
	breakpoint = `{"type":"ephemeral"}`
	// With dropStaleBlocks the server leaves out thinking whose signature no longer fits what comes before it.
	dropStaleBlocks = `{"prefix_mismatch_behavior":"drop_block"}`
	bindingBeta     = "thinking-binding-controls-2026-08-01"
)

type anthropicRequest struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	MaxTokens int      `json:"max_tokens"`
	Thinking  thinking `json:"thinking,omitzero"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Tools    []anthropicTool    `json:"tools,omitempty"`
	System   []*anthropicBlock  `json:"system,omitempty"`
	Messages []anthropicMessage `json:"messages"`
}

type thinking struct {
	Type    string          `json:"type"`
	Budget  int             `json:"budget_tokens,omitempty"`
	Display string          `json:"display,omitempty"`
	Binding json.RawMessage `json:"block_binding,omitempty"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type anthropicMessage struct {
	Role    session.Role `json:"role"`
	Content []any        `json:"content"` // *anthropicBlock, and thinking as it came
}

type anthropicBlock struct {
	Type    string          `json:"type"`
	Text    string          `json:"text,omitempty"`
	Source  anthropicSource `json:"source,omitzero"`
	Title   string          `json:"title,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content string          `json:"content,omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
	Cache   json.RawMessage `json:"cache_control,omitempty"`
}

type anthropicSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func anthropicRequestFor(a *attempt) any {
	out := anthropicRequest{Model: a.Model, Stream: true, MaxTokens: a.maxTokens()}
	for _, tool := range a.tools {
		out.Tools = append(out.Tools, anthropicTool{tool.Name, tool.Description, tool.Parameters})
	}
	if !isBlank(a.instructions) {
		out.System = []*anthropicBlock{{Type: "text", Text: a.instructions}}
	}
	entries := a.entries()
	for _, e := range entries {
		out.add(e)
	}
	out.setThinking(a, entries)
	if !a.has(noCache) {
		out.setBreakpoints()
	}
	return out
}

// add puts results, and what the user wrote after them, in one message.
func (r *anthropicRequest) add(e entry) {
	m := anthropicMessage{Role: session.User, Content: anthropicContent(e)}
	if e.role == session.Assistant {
		m.Role = session.Assistant
	}
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == m.Role {
		r.Messages[n-1].Content = append(r.Messages[n-1].Content, m.Content...)
	} else if len(m.Content) > 0 {
		r.Messages = append(r.Messages, m)
	}
}

func anthropicContent(e entry) (content []any) {
	for _, r := range e.results {
		content = append(content, &anthropicBlock{Type: "tool_result", CallID: r.id, Content: r.text, Failed: r.failed})
	}
	for _, b := range e.blocks() {
		switch {
		case b.kept != nil:
			content = append(content, b.kept)
		case b.call != nil:
			content = append(content, &anthropicBlock{Type: "tool_use", ID: b.call.ID, Name: b.call.Name, Input: b.call.Args})
		default:
			content = append(content, &anthropicBlock{Type: "text", Text: b.text})
		}
	}
	for _, f := range e.files {
		file := &anthropicBlock{Type: "image", Source: anthropicSource{"base64", f.MediaType, f.Data}}
		if isPDF(f) {
			file.Type, file.Title = "document", f.Name
		}
		content = append(content, file)
	}
	return content
}

// setBreakpoints marks the system prompt, which covers the tools, and the last
// two user messages: one is written to the cache, and the other was last time.
// The server looks only 20 blocks back for it, which a reply of many calls exceeds.
func (r *anthropicRequest) setBreakpoints() {
	ends := slices.Clone(r.System)
	for _, m := range r.Messages[max(len(r.Messages)-3, 0):] {
		if last, ok := m.Content[len(m.Content)-1].(*anthropicBlock); ok && m.Role == session.User {
			ends = append(ends, last)
		}
	}
	for _, end := range ends {
		end.Cache = json.RawMessage(breakpoint)
	}
}

func (r *anthropicRequest) setThinking(a *attempt, entries []entry) {
	switch effort := a.effort(); {
	case a.asksForSummary(), effort == "" && a.dropsStale():
		r.Thinking.Type = "adaptive"
	case effort == "":
	case effort == "none":
		r.Thinking.Type = "disabled"
	case !a.has(thinkingBudget):
		r.Thinking, r.Output.Effort = thinking{Type: "adaptive"}, effort
		if effort == "minimal" {
			r.Output.Effort = "low"
		}
	case !beganWithoutThinking(entries):
		budgets := map[string]int{
			"minimal": minBudget, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24000, "max": r.MaxTokens,
		}
		if budget := min(budgets[effort], r.MaxTokens*7/8); budget >= minBudget {
			r.Thinking = thinking{Type: "enabled", Budget: budget}
		}
	}
	if r.Thinking.Type == "adaptive" && !a.has(noSummary) {
		r.Thinking.Display = "summarized"
	}
	if r.Thinking.Type != "" && a.dropsStale() {
		r.Thinking.Binding = json.RawMessage(dropStaleBlocks)
	}
}

// dropsStale reports whether the server is asked to drop stale thinking. It refuses that where thinking is disabled.
func (a *attempt) dropsStale() bool {
	return a.wire.name == wireAnthropic && a.has(dropStale) && !a.has(noBinding) && a.effort() != "none"
}

// beganWithoutThinking reports whether calls are under way in a turn whose first
// reply has no thinking to replay. A budget cannot be switched on in such a turn.
func beganWithoutThinking(entries []entry) (without bool) {
	for _, e := range slices.Backward(entries) {
		if e.role != session.Assistant {
			continue
		}
		if len(e.calls) == 0 {
			break
		}
		without = len(e.Layout) == 0
	}
	return without
}
