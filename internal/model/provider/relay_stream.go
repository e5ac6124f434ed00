package provider

import (
	"encoding/json"

	"github.com/copane/copane/session"
)

// A relayReply is a whole reply of the runner wire, or its "done" event.
type relayReply struct {
	Text      *string              `json:"text"`
	ToolCalls []relayCall          `json:"toolCalls"`
	Stop      session.StopReason   `json:"stop"`
	Usage     session.Usage        `json:"usage"`
	Limits    struct{ Window int } `json:"limits"`
	Error     json.RawMessage      `json:"error"`
}

// A relayStream reads the runner wire.
type relayStream struct{ *draft }

func newRelayStream(d *draft) decoder { return relayStream{d} }

// event decodes each type apart, as one that is not known may give a field any shape.
func (s relayStream) event(data []byte) error {
	var e struct {
		Type  string
		Delta json.RawMessage
	}
	if err := s.decode(data, &e); err != nil {
		return err
	}
	s.began = true
	switch e.Type {
	case "text":
		s.emitText(valueText(e.Delta))
	case "reasoning":
		s.emitReasoning(valueText(e.Delta))
	case "toolCall":
		var call relayCall
		err := s.decode(data, &call)
		s.call(call)
		return err
	case "done":
		s.over = true
		return s.whole(data)
	case "error":
		return s.reported(data)
	}
	return nil
}

func (s relayStream) whole(data []byte) error {
	var r relayReply
	if err := s.decode(data, &r); err != nil {
		return err
	}
	if isSet(r.Error) {
		return s.reported(data)
	}
	s.began = s.began || r.Text != nil || r.ToolCalls != nil || r.Stop != "" || string(data) == "{}"
	if r.Text != nil && s.said == 0 {
		s.emitText(*r.Text)
	}
	for _, call := range r.ToolCalls {
		s.call(call)
	}
	s.usage, s.window = r.Usage, max(r.Limits.Window, 0)
	return s.finish(string(r.Stop), "")
}

func (s relayStream) call(c relayCall) {
	s.emitCalling(c.Name)
	s.addCall(c.ID, c.Name, valueText(c.Args))
}

func (relayStream) end() {}
