package provider

import (
	"cmp"
	"encoding/json"

	"github.com/copane/copane/session"
)

// A chatChunk is one event of a stream, or the whole of a reply that is not streamed.
type chatChunk struct {
	Choices []struct {
		Delta   *chatDelta      `json:"delta"`
		Message *chatDelta      `json:"message"`
		Finish  string          `json:"finish_reason"`
		Native  string          `json:"native_finish_reason"` // OpenRouter
		Error   json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		Input     int      `json:"prompt_tokens"`
		Output    int      `json:"completion_tokens"`
		Cache     cacheUse `json:"prompt_tokens_details"`
		CacheHits int      `json:"prompt_cache_hit_tokens"` // DeepSeek
		reportedCost
	} `json:"usage"`
	Error       json.RawMessage `json:"error"`
	Fingerprint string          `json:"system_fingerprint"`
}

type chatDelta struct {
	Content          chatContent                  `json:"content"`
	Refusal          string                       `json:"refusal"`
	ReasoningContent string                       `json:"reasoning_content"`
	Reasoning        string                       `json:"reasoning"`
	Details          []map[string]json.RawMessage `json:"reasoning_details"`
	ToolCalls        []callPiece                  `json:"tool_calls"`
}

// chatContent is a string, or a list of text and thinking parts (Mistral).
type chatContent struct{ text, thinking string }

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		for _, thought := range part.Thinking {
			c.thinking += thought.Text
		}
	}
	return err
}

// A chatStream reads OpenAI's chat completions, as the many compatible servers send them.
type chatStream struct {
	*draft
	inline  inlineThinking
	details detailSet
}

func newChatStream(d *draft) decoder { return &chatStream{draft: d, inline: inlineThinking{draft: d}} }

func (s *chatStream) whole(data []byte) error { return s.event(data) }

func (s *chatStream) event(data []byte) error {
	var chunk chatChunk
	if err := s.decode(data, &chunk); err != nil {
		return err
	}
	if chunk.Fingerprint == "fp_ollama" {
		s.fromOllama = true
		s.flags |= isOllama
	}
	if u := chunk.Usage; u != nil && u.Input+u.Output > 0 {
		s.usage = session.Usage{Input: u.Input, Output: u.Output, Cached: max(u.Cache.Read, u.CacheHits), Cost: u.dollars()}
		s.cacheWrites = u.Cache.Written
	}
	if isSet(chunk.Error) {
		return s.reported(data)
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	if isSet(choice.Error) {
		return s.reported(choice.Error)
	}
	s.began = true
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		s.delta(delta)
	}
	if isMalformedCall(choice.Native) {
		return s.finish(choice.Native, "")
	}
	return s.finish(choice.Finish, "")
}

func (s *chatStream) delta(d *chatDelta) {
	if d.ReasoningContent != "" {
		s.reasoningIn = inReasoningContent
	} else if d.Reasoning != "" {
		s.reasoningIn = inReasoning
	}
	s.emitReasoning(cmp.Or(d.ReasoningContent, d.Reasoning, d.Content.thinking, s.details.add(d.Details)))
	s.inline.write(d.Content.text + d.Refusal)
	for _, piece := range d.ToolCalls {
		s.arguments += len(piece.Function.Arguments)
		s.emitCalling(s.calls.add(piece))
	}
}

func (s *chatStream) end() {
	s.inline.flush()
	s.Details = s.details.finish()
}
