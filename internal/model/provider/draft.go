package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

const (
	// usageTimeout is how long a finished reply waits for its count of tokens.
	usageTimeout = 10 * time.Second

	// No model's reply comes near these. They end one from a server that never stops.
	maxText   = 8 << 20   // bytes of answer, reasoning and arguments
	maxCalls  = 1000      // in one reply
	maxStream = 256 << 20 // bytes of events, which carry some 300 for each token
)

// A decoder puts one wire's JSON into a draft.
type decoder interface {
	event(data []byte) error
	// whole takes a reply that is not streamed.
	whole(data []byte) error
	// end is called once nothing more will come, even after a failure.
	end()
}

// A draft is a reply that is being read.
type draft struct {
	*attempt
	emit func(session.Delta)

	began bool               // something has arrived that only a model's server would send
	stop  session.StopReason // set once the server has said that the reply is whole
	over  bool               // no more events follow

	received      int // bytes of events
	said, thought int // bytes emitted
	arguments     int // bytes, of all calls
	calls         callSet
	reasoningIn   string
	replyExtra
	usage       session.Usage
	cacheWrites int
	window      int
	promptCut   bool
	fromOllama  bool
	hidThinking bool // a block of thinking came without its text
}

func (d *draft) emitText(text string) {
	if text != "" {
		d.said += len(text)
		d.emit(session.Delta{Text: text})
	}
}

func (d *draft) emitReasoning(text string) {
	if text != "" {
		d.thought += len(text)
		d.emit(session.Delta{Reasoning: text})
	}
}

// newReasoningPart separates one passage of reasoning from the previous one.
func (d *draft) newReasoningPart() {
	if d.thought > 0 {
		d.emitReasoning("\n\n")
	}
}

func (d *draft) emitCalling(name string) {
	if name != "" {
		d.emit(session.Delta{Calling: d.originalName(name)})
	}
}

func (d *draft) addCall(id, name, args string) {
	d.arguments += len(args)
	d.calls = append(d.calls, &openCall{id: id, name: name, args: growingJSON{text: []byte(args)}})
	d.Layout = append(d.Layout, part{Call: true})
}

// emittedText reports whether any text was emitted, which a retry would repeat on the screen.
func (d *draft) emittedText() bool { return d.said+d.thought > 0 }

func (d *draft) read(b *body, stream decoder) error {
	if d.wire.name == wireOllama {
		return d.readLines(b, stream)
	}
	if first := b.first(); first != '{' && first != '[' {
		return d.readEvents(b, stream)
	}
	data, err := readAll(b)
	if err != nil {
		return d.cutShort(err)
	}
	if err := d.take(data, stream.whole); err != nil || d.began {
		return err
	}
	return d.unreadable(data)
}

func (d *draft) readEvents(b *body, stream decoder) error {
	for events := newEventReader(&pacer{source: b}); !d.over; {
		e, err := events.next()
		data := bytes.TrimSpace(e.data)
		switch {
		case string(data) == "[DONE]" && !d.began:
			return retryf("%s sent an empty reply. Try again; if it repeats, check the server's log.", d.address())
		case string(data) == "[DONE]" && d.wire.name == wireChat:
			return nil
		case err != nil, e.unended && !json.Valid(data), string(data) == "[DONE]":
			return d.ended(cmp.Or(err, io.ErrUnexpectedEOF))
		case string(e.name) == "error":
			return d.reported(data)
		case !bytes.HasPrefix(data, []byte("{")): // a keep-alive
			continue
		}
		stopped := d.stop != ""
		if err := d.take(data, stream.event); err != nil {
			return err
		}
		if !stopped && d.stop != "" {
			b.watchdog.timeout = min(d.Timeout, usageTimeout)
			b.watchdog.timer.Reset(b.watchdog.timeout)
		}
	}
	return nil
}

// take decodes one event, and fails once the reply has passed a limit.
func (d *draft) take(data []byte, decode func([]byte) error) error {
	var excess string
	d.received += len(data)
	if d.tokens != nil {
		d.collectLogprobs(data)
	}
	switch err := decode(data); {
	case err != nil:
		return err
	case d.said+d.thought+d.arguments > maxText:
		excess = fmt.Sprintf("%d MiB of text and arguments", maxText>>20)
	case len(d.calls) > maxCalls:
		excess = fmt.Sprintf("%d tool calls", maxCalls)
	case d.received > maxStream:
		excess = fmt.Sprintf("%d MiB of events", maxStream>>20)
	default:
		return nil
	}
	return failf("%s sent more than %s in one reply, so it was stopped. The model may be stuck in a loop: "+
		"set max_output in its profile.", d.address(), excess)
}

// ended returns the error, if any, for a stream that stopped before its last event.
func (d *draft) ended(err error) error {
	switch {
	case d.stop != "":
		return nil
	case !d.began && errors.Is(err, io.EOF):
		return retryf("%s ended its answer without a model's reply. Try again. %s", d.address(), d.urlAdvice())
	}
	return d.cutShort(err)
}

// decode fails on damaged JSON: to skip it would leave a silent hole in the answer.
func (d *draft) decode(data []byte, into any) error {
	if unmarshal(data, into) != nil {
		return d.unreadable(data)
	}
	return nil
}

func (d *draft) unreadable(data []byte) *Error {
	return failf("%s sent something that is not a chat reply (%s). %s", d.address(), d.quote(string(data)), d.urlAdvice())
}

// reply names the model as it was asked for, not as the server spells it, so
// that a later request can tell which messages are its own.
func (d *draft) reply(history []session.Message) session.Reply {
	reply := session.Reply{
		Model: d.Model, Stop: session.StopEnd, Usage: d.pricedUsage(), Window: d.window, PromptCut: d.promptCut,
		ToolCalls: d.calls.finish(history, d.reasoningIn), Extra: d.extra(),
	}
	d.restoreCalls(reply.ToolCalls)
	if d.stop == session.StopLength {
		reply.Stop = session.StopLength
	} else if len(reply.ToolCalls) > 0 { // Gemini and LiteLLM say "stop" even so
		reply.Stop = session.StopToolUse
	}
	return reply
}

func (d *draft) extra() json.RawMessage {
	k := d.replyExtra
	for len(k.Layout) > 0 && k.Layout[len(k.Layout)-1].Kept != nil { // reasoning that led to nothing is refused
		k.Layout = k.Layout[:len(k.Layout)-1]
	}
	if !k.holdsReasoning() {
		k = replyExtra{Stored: k.Stored}
	}
	if !k.holdsReasoning() && k.Stored.Server == "" {
		return nil
	}
	k.Wire = d.wire.name
	return jsonfmt.Raw(k)
}
