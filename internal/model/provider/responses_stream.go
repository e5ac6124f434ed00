package provider

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/copane/copane/session"
)

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    json.RawMessage `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Response json.RawMessage `json:"response"`
	Error    json.RawMessage `json:"error"`
}

type responsesResult struct {
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Error      json.RawMessage   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input  int      `json:"input_tokens"`
		Output int      `json:"output_tokens"`
		Cache  cacheUse `json:"input_tokens_details"`
		reportedCost
	} `json:"usage"`
}

type outputItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Phase     string          `json:"phase"`
	Content   outputParts     `json:"content"`
	Summary   outputParts     `json:"summary"`
	Encrypted string          `json:"encrypted_content"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type outputParts []struct{ Text, Refusal string }

func (parts outputParts) text() (text string) {
	for _, p := range parts {
		text += p.Text + p.Refusal
	}
	return text
}

// A responsesStream reads OpenAI's Responses. Deltas are only shown: what is
// kept comes from finished items, as only those have whole encrypted reasoning.
type responsesStream struct {
	*draft
	items       int
	reasoningAt map[string]int // places in the layout, by the item's id
	placed      int            // bytes of text that are in the layout
	streamed    struct{ text, reasoning bool }
}

func newResponsesStream(d *draft) decoder {
	return &responsesStream{draft: d, reasoningAt: map[string]int{}}
}

func (s *responsesStream) event(data []byte) error {
	var e responsesEvent
	if err := s.decode(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || isSet(e.Error) {
		return s.reported(data)
	}
	s.began = s.began || e.Type != ""
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.streamed.text = true
		s.emitText(valueText(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		s.streamed.reasoning = true
		s.emitReasoning(valueText(e.Delta))
	case "response.reasoning_summary_part.added":
		s.newReasoningPart()
	case "response.output_item.added":
		return s.itemBegan(e.Item)
	case "response.output_item.done":
		return s.itemEnded(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		s.over = true
		return s.result(e.Response, strings.TrimPrefix(e.Type, "response."))
	}
	return nil
}

func (s *responsesStream) itemBegan(data []byte) error {
	var item outputItem
	err := s.decode(data, &item)
	switch {
	case item.Type == "function_call":
		s.emitCalling(item.Name)
	case item.Type == "message" && s.said > 0:
		s.emitText("\n\n")
	}
	return err
}

func (s *responsesStream) itemEnded(data json.RawMessage) error {
	var item outputItem
	if err := s.decode(data, &item); err != nil {
		return err
	}
	s.items++
	switch item.Type {
	case "message":
		if !s.streamed.text {
			s.emitText(item.Content.text())
		}
		s.Layout, s.placed = append(s.Layout, part{Bytes: s.said - s.placed, Phase: item.Phase}), s.said
	case "reasoning":
		if !s.streamed.reasoning {
			s.emitReasoning(item.Summary.text() + item.Content.text())
		}
		s.reasoningAt[item.ID] = len(s.Layout)
		s.Layout = append(s.Layout, part{})
		s.keepReasoning(item, data)
	case "function_call":
		s.addCall(item.CallID, item.Name, valueText(item.Arguments))
	}
	return nil
}

// keepReasoning fills the place of an item, unless all it has is an id, which names what the server did not store.
func (s *responsesStream) keepReasoning(item outputItem, data json.RawMessage) {
	i, ok := s.reasoningAt[item.ID]
	if ok && item.Type == "reasoning" && (item.Encrypted != "" || len(item.Content) > 0) {
		s.Layout[i].Kept = data
	}
}

func (s *responsesStream) whole(data []byte) error { return s.result(data, "completed") }

// result takes the finished response. status is for one that names none.
func (s *responsesStream) result(data []byte, status string) error {
	var r responsesResult
	if err := s.decode(data, &r); err != nil {
		return err
	}
	s.usage = session.Usage{Input: r.Usage.Input, Output: r.Usage.Output, Cached: r.Usage.Cache.Read, Cost: r.Usage.dollars()}
	s.began, s.cacheWrites, s.stop = s.began || r.Output != nil, r.Usage.Cache.Written, session.StopEnd
	for _, data := range r.Output[:min(s.items, len(r.Output))] { // Azure may give the encrypted reasoning only here
		var item outputItem
		if unmarshal(data, &item) == nil && item.Encrypted != "" && !s.hasEncrypted(item.ID) {
			s.keepReasoning(item, data)
		}
	}
	for _, item := range r.Output[min(s.items, len(r.Output)):] {
		if err := s.itemEnded(item); err != nil {
			return err
		}
	}
	if isSet(r.Error) {
		return s.reported(r.Error)
	}
	return s.finish(cmp.Or(r.Incomplete.Reason, r.Status, status), "")
}

func (s *responsesStream) hasEncrypted(id string) bool {
	var kept outputItem
	i, ok := s.reasoningAt[id]
	return ok && unmarshal(s.Layout[i].Kept, &kept) == nil && kept.Encrypted != ""
}

func (s *responsesStream) end() {
	s.Layout = slices.DeleteFunc(s.Layout, func(p part) bool { return p.Kept == nil && p.Bytes == 0 && !p.Call })
}
