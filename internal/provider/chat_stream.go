package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/copane/copane/session"
)

// usagePatience is how long a finished reply waits for its count of tokens.
const usagePatience = 10 * time.Second

// A chatChunk is one event of a stream, or the whole of a reply that is not streamed.
type chatChunk struct {
	Choices []struct {
		Delta   *chatDelta      `json:"delta"`
		Message *chatDelta      `json:"message"`
		Finish  string          `json:"finish_reason"`
		Error   json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
		CacheHits int `json:"prompt_cache_hit_tokens"` // DeepSeek
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type chatDelta struct {
	Content          chatContent `json:"content"`
	Refusal          string      `json:"refusal"`
	ReasoningContent string      `json:"reasoning_content"`
	Reasoning        string      `json:"reasoning"`
	ToolCalls        []callPiece `json:"tool_calls"`
}

// chatContent is a string, or a list of text and thinking parts (Mistral).
type chatContent struct{ text, thinking string }

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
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

// A chatStream reads one reply.
type chatStream struct {
	*client
	emit func(session.Delta)

	began       bool // a choice has arrived
	finish      string
	reasoningIn string
	calls       callSet
	usage       *session.Usage
}

func (s *chatStream) read(b *body) error {
	read := s.readEvents
	if first := b.first(); first == '{' || first == '[' {
		read = s.readWhole
	}
	if err := read(b); err != nil {
		return err
	}
	switch s.finish {
	case "content_filter":
		return failf("The content filter of %s stopped the reply. Reword the request, or use another model.", s.address())
	case "error", "abort", "insufficient_system_resource":
		return retryf("%s gave up on the reply (%s). Try again; if it repeats, check the server's log.", s.address(), s.finish)
	}
	return nil
}

func (s *chatStream) readWhole(b *body) error {
	data, err := readAll(b)
	if err != nil {
		return s.cutShort(err)
	}
	if err := s.chunk(data); err != nil {
		return err
	}
	if !s.began {
		return s.unreadable(data)
	}
	return nil
}

func (s *chatStream) readEvents(b *body) error {
	events := newEventReader(b)
	for {
		e, err := events.next()
		data := bytes.TrimSpace(e.data)
		switch {
		case err != nil, e.unended && !json.Valid(data) && string(data) != "[DONE]":
			return s.ended(cmp.Or(err, io.ErrUnexpectedEOF))
		case string(e.name) == "error":
			return s.reported(data)
		case string(data) == "[DONE]":
			if !s.began {
				return retryf("%s sent an empty reply. Try again; if it repeats, check the server's log.", s.address())
			}
			return nil
		case !bytes.HasPrefix(data, []byte("{")): // a keep-alive
			continue
		}
		finished := s.finish != ""
		if err := s.chunk(data); err != nil {
			return err
		}
		if !finished && s.finish != "" {
			b.watchdog.patience = min(s.Patience, usagePatience)
			b.watchdog.timer.Reset(b.watchdog.patience)
		}
	}
}

// ended judges a stream that stopped without [DONE].
func (s *chatStream) ended(err error) error {
	switch {
	case s.finish != "":
		return nil
	case !s.began && errors.Is(err, io.EOF):
		return retryf("%s ended its answer without a model's reply. Try again. %s", s.address(), s.urlAdvice())
	}
	return s.cutShort(err)
}

func (s *chatStream) unreadable(data []byte) *Error {
	return failf("%s sent something that is not a chat reply (%s). %s", s.address(), s.quote(string(data)), s.urlAdvice())
}

func (s *chatStream) chunk(data []byte) error {
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return s.unreadable(data) // to skip it would leave a silent hole in the answer
	}
	if u := chunk.Usage; u != nil && u.Input+u.Output > 0 {
		s.usage = &session.Usage{Input: u.Input, Output: u.Output, Cached: max(u.Details.Cached, u.CacheHits)}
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
	s.began, s.finish = true, cmp.Or(choice.Finish, s.finish)
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		s.delta(delta)
	}
	return nil
}

func (s *chatStream) delta(d *chatDelta) {
	if d.ReasoningContent != "" {
		s.reasoningIn = inReasoningContent
	} else if d.Reasoning != "" {
		s.reasoningIn = inReasoning
	}
	if reasoning := cmp.Or(d.ReasoningContent, d.Reasoning, d.Content.thinking); reasoning != "" {
		s.emit(session.Delta{Reasoning: reasoning})
	}
	if text := d.Content.text + d.Refusal; text != "" {
		s.emit(session.Delta{Text: text})
	}
	for _, piece := range d.ToolCalls {
		if name := s.calls.add(piece); name != "" {
			s.emit(session.Delta{Calling: name})
		}
	}
}

// reply names the model as it was asked for, not as the server spells it, so
// that a later request can tell which messages are its own.
func (s *chatStream) reply(history []session.Message) session.Reply {
	reply := session.Reply{Model: s.Model, Stop: session.StopEnd, Usage: s.usage, ToolCalls: s.calls.finish(history, s.reasoningIn)}
	if s.finish == "length" {
		reply.Stop = session.StopLength
	} else if len(reply.ToolCalls) > 0 { // Gemini and LiteLLM say "stop" even so
		reply.Stop = session.StopToolUse
	}
	return reply
}
