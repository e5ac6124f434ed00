package provider

import (
	"encoding/json"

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
	items    int
	placed   int // bytes of text that are in the layout
	streamed struct{ text, reasoning bool }
}

func newResponsesStream(d *draft) decoder { return &responsesStream{draft: d} }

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
		s.say(valueText(e.Delta))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		s.streamed.reasoning = true
		s.think(valueText(e.Delta))
	case "response.reasoning_summary_part.added":
		s.newThought()
	case "response.output_item.added":
		return s.itemBegan(e.Item)
	case "response.output_item.done":
		return s.itemEnded(e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		s.over = true
		return s.whole(e.Response)
	}
	return nil
}

func (s *responsesStream) itemBegan(data []byte) error {
	var item outputItem
	err := s.decode(data, &item)
	switch {
	case item.Type == "function_call":
		s.calling(item.Name)
	case item.Type == "message" && s.said > 0:
		s.say("\n\n")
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
			s.say(item.Content.text())
		}
		s.Layout, s.placed = append(s.Layout, part{Bytes: s.said - s.placed, Phase: item.Phase}), s.said
	case "reasoning":
		if !s.streamed.reasoning {
			s.think(item.Summary.text() + item.Content.text())
		}
		if item.Encrypted != "" || len(item.Content) > 0 { // an id alone names what the server did not store
			s.Layout = append(s.Layout, part{Kept: data})
		}
	case "function_call":
		s.addCall(item.CallID, item.Name, valueText(item.Arguments))
	}
	return nil
}

func (s *responsesStream) whole(data []byte) error {
	var r responsesResult
	if err := s.decode(data, &r); err != nil {
		return err
	}
	s.usage = session.Usage{Input: r.Usage.Input, Output: r.Usage.Output, Cached: r.Usage.Cache.Read, Cost: r.Usage.dollars()}
	s.began, s.cacheWrites, s.stop = s.began || r.Output != nil, r.Usage.Cache.Written, session.StopEnd
	for _, item := range r.Output[min(s.items, len(r.Output)):] {
		if err := s.itemEnded(item); err != nil {
			return err
		}
	}
	switch {
	case isSet(r.Error):
		return s.reported(r.Error)
	case r.Status == "failed", r.Status == "cancelled":
		return s.gaveUp(r.Status)
	case r.Incomplete.Reason == "content_filter":
		return s.filtered()
	case r.Status == "incomplete", r.Incomplete.Reason != "":
		s.stop = session.StopLength
	}
	return nil
}

func (*responsesStream) end() {}
