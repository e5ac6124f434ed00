package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

type anthropicEvent struct {
	Type    string          `json:"type"`
	Index   int             `json:"index"`
	Message anthropicResult `json:"message"`
	Block   json.RawMessage `json:"content_block"`
	Delta   struct {
		Text      string      `json:"text"`
		Thinking  string      `json:"thinking"`
		Signature string      `json:"signature"`
		JSON      string      `json:"partial_json"`
		Stop      string      `json:"stop_reason"`
		Details   stopDetails `json:"stop_details"`
	} `json:"delta"`
	Usage anthropicUsage  `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type anthropicResult struct {
	Content []json.RawMessage `json:"content"`
	Stop    string            `json:"stop_reason"`
	Details stopDetails       `json:"stop_details"`
	Usage   anthropicUsage    `json:"usage"`
	Error   json.RawMessage   `json:"error"`
}

type stopDetails struct {
	Explanation string `json:"explanation"`
}

type anthropicUsage struct {
	Fresh   int `json:"input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Output  int `json:"output_tokens"`
	reportedCost
}

// An openBlock is a content block as it began, and what has been added since.
type openBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`

	index int
	raw   json.RawMessage
	added strings.Builder
}

type signedThinking struct {
	Type      string `json:"type"`
	Thinking  string `json:"thinking"`
	Signature string `json:"signature"`
}

// An anthropicStream reads Anthropic's Messages.
type anthropicStream struct {
	*draft
	blocks []*openBlock
	counts anthropicUsage
}

func newAnthropicStream(d *draft) decoder { return &anthropicStream{draft: d} }

func (s *anthropicStream) event(data []byte) error {
	var e anthropicEvent
	if err := s.decode(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || isSet(e.Error) {
		return s.reported(data)
	}
	s.began = s.began || e.Type != ""
	switch e.Type {
	case "message_start":
		s.count(e.Message.Usage)
	case "content_block_start":
		return s.open(e.Index, e.Block)
	case "content_block_delta":
		s.extend(&e)
	case "message_delta":
		s.count(e.Usage)
		return s.finish(e.Delta.Stop, e.Delta.Details.Explanation)
	case "message_stop":
		s.over = true
	}
	return nil
}

func (s *anthropicStream) whole(data []byte) error {
	var r anthropicResult
	if err := s.decode(data, &r); err != nil {
		return err
	}
	if isSet(r.Error) {
		return s.reported(data)
	}
	s.began = r.Content != nil
	s.count(r.Usage)
	for i, raw := range r.Content {
		if err := s.open(i, raw); err != nil {
			return err
		}
	}
	return s.finish(r.Stop, r.Details.Explanation)
}

func (s *anthropicStream) open(index int, raw json.RawMessage) error {
	b := &openBlock{index: index, raw: raw}
	if err := s.decode(raw, b); err != nil {
		return err
	}
	s.blocks = append(s.blocks, b)
	switch b.Type {
	case "text":
		s.emitText(b.Text)
	case "thinking":
		s.newReasoningPart()
		s.emitReasoning(b.Thinking)
	case "tool_use":
		s.emitCalling(b.Name)
	}
	return nil
}

func (s *anthropicStream) extend(e *anthropicEvent) {
	s.emitReasoning(e.Delta.Thinking)
	s.emitText(e.Delta.Text)
	s.arguments += len(e.Delta.JSON)
	for _, b := range slices.Backward(s.blocks) {
		if b.index == e.Index {
			b.added.WriteString(e.Delta.Text + e.Delta.Thinking + e.Delta.JSON)
			b.Signature += e.Delta.Signature
			return
		}
	}
}

// count takes totals so far, of which an event may give only some.
func (s *anthropicStream) count(u anthropicUsage) {
	c := &s.counts
	c.Fresh, c.Read = cmp.Or(u.Fresh, c.Fresh), cmp.Or(u.Read, c.Read)
	c.Written, c.Output = cmp.Or(u.Written, c.Written), cmp.Or(u.Output, c.Output)
	s.usage = session.Usage{Input: c.Fresh + c.Read + c.Written, Output: c.Output, Cached: c.Read, Cost: cmp.Or(u.dollars(), s.usage.Cost)}
	s.cacheWrites = c.Written
}

func (s *anthropicStream) end() {
	for _, b := range s.blocks {
		switch b.Type {
		case "text":
			s.Layout = append(s.Layout, part{Bytes: len(b.Text) + b.added.Len()})
		case "thinking":
			s.hidThinking = s.hidThinking || b.Thinking == "" && b.added.Len() == 0
			kept := jsonfmt.Raw(signedThinking{b.Type, b.Thinking + b.added.String(), b.Signature})
			s.Layout = append(s.Layout, part{Kept: kept})
		case "redacted_thinking":
			s.Layout = append(s.Layout, part{Kept: b.raw})
		case "tool_use":
			s.addCall(b.ID, b.Name, cmp.Or(b.added.String(), valueText(b.Input)))
		}
	}
}
