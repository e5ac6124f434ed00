package provider

import (
	"encoding/json"

	"github.com/copane/copane/session"
)

// A responsesRequest is stateless: the server stores nothing, and hands over
// the reasoning encrypted, to be sent back.
type responsesRequest struct {
	Model        string           `json:"model"`
	Stream       bool             `json:"stream"`
	Store        bool             `json:"store"`
	Include      []string         `json:"include,omitempty"`
	MaxOutput    int              `json:"max_output_tokens,omitempty"`
	Reasoning    reasoningOptions `json:"reasoning,omitzero"`
	Instructions string           `json:"instructions,omitempty"`
	Tools        []responsesTool  `json:"tools,omitempty"`
	Input        []any            `json:"input"` // items, and reasoning as it came
}

type reasoningOptions struct {
	Effort  string `json:"effort,omitempty"`
	Summary string `json:"summary,omitempty"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // left out, it would make every parameter required
}

type responsesItem struct {
	Type      string          `json:"type"`
	Role      session.Role    `json:"role,omitempty"`
	Content   []responsesPart `json:"content,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    string          `json:"output,omitempty"`
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
	FileName string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

func responsesRequestFor(a *attempt) any {
	out := responsesRequest{Model: a.Model, Stream: true, MaxOutput: a.MaxOutput, Instructions: a.instructions}
	if !a.has(noEncrypted) {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	out.Reasoning.Effort = a.effort()
	if a.effort() != "none" && !a.has(noSummary) {
		out.Reasoning.Summary = "auto"
	}
	for _, tool := range a.tools {
		out.Tools = append(out.Tools, responsesTool{Type: "function", Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	for _, e := range a.entries() {
		switch e.role {
		case session.Assistant:
			for _, b := range e.blocks() {
				out.Input = append(out.Input, responsesOutput(b))
			}
		case session.Tool:
			for _, r := range e.results {
				out.Input = append(out.Input, responsesItem{Type: "function_call_output", CallID: r.id, Output: r.text})
			}
		default:
			out.Input = append(out.Input, responsesQuestion(e))
		}
	}
	return out
}

func responsesOutput(b block) any {
	switch {
	case b.kept != nil:
		return b.kept
	case b.call != nil:
		return responsesItem{Type: "function_call", CallID: b.call.ID, Name: b.call.Name, Arguments: string(b.call.Args)}
	}
	return responsesItem{Type: "message", Role: session.Assistant, Phase: b.phase, Content: []responsesPart{{Type: "output_text", Text: b.text}}}
}

func responsesQuestion(e entry) responsesItem {
	parts := []responsesPart{{Type: "input_text", Text: e.text}}
	for _, f := range e.files {
		if isImage(f) {
			parts = append(parts, responsesPart{Type: "input_image", ImageURL: dataURL(f), Detail: "auto"})
		} else {
			parts = append(parts, responsesPart{Type: "input_file", FileName: f.Name, FileData: dataURL(f)})
		}
	}
	return responsesItem{Type: "message", Role: session.User, Content: parts}
}
