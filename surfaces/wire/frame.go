package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// An event is a kind of message, by its name in the specification.
type event string

const (
	eventRequest    event = "action:request"
	eventResult     event = "action:result"
	eventUpdate     event = "observation:update"
	eventPull       event = "observation:request"
	eventRegister   event = "surface:register"
	eventDeregister event = "surface:deregister"
	// eventRefused is an extension. It tells a peer why its surface was not taken.
	eventRefused event = "x-surface:refused"
)

// The events of the reference implementation's relay.
const (
	eventApprovalRequired event = "agent:approval_required"
	eventDecide           event = "approval:decide"
	eventSubscribe        event = "subscribe"
	eventUnsubscribe      event = "unsubscribe"
)

// Extensions for what the protocol leaves to the host.
const (
	eventApprovalDecided   event = "x-approval:decided"
	eventApprovalWithdrawn event = "x-approval:withdrawn"
	eventAsksItself        event = "x-approval:on_request"
	eventAttachmentRequest event = "x-attachment:request"
	eventAttachmentData    event = "x-attachment:data"
)

func (e event) socketIOName() string {
	switch e {
	case eventRequest:
		return "oui:dispatch"
	case eventUpdate:
		return "oui:observation"
	case eventApprovalRequired, eventDecide, eventSubscribe, eventUnsubscribe:
		return string(e)
	}
	return "oui:" + string(e)
}

// socketIOEvent may return an event that is not known, as the plain framing does.
func socketIOEvent(name string) event {
	for _, e := range []event{eventRequest, eventUpdate, event(name), event(strings.TrimPrefix(name, "oui:"))} {
		if e.socketIOName() == name {
			return e
		}
	}
	return ""
}

// A kind is what a frame is for. Plain framing has only events.
type kind int

const (
	kindIgnored kind = iota
	kindOpen
	kindClose
	kindPing
	kindJoin
	kindRejected
	kindEvent
	kindAck
)

// noAck is the id of an event that wants no ack. Zero is a real id.
const noAck = -1

// A packet is one frame of either framing.
type packet struct {
	kind      kind
	event     event
	ack       int64
	namespace string // of Socket.IO, when it is not the main one
	payload   json.RawMessage
}

func parsePlain(frame []byte) packet {
	envelope := as[members](frame)
	if envelope.text("type") == "" {
		return packet{ack: noAck}
	}
	return packet{kind: kindEvent, event: event(envelope.text("type")), ack: noAck, payload: envelope["payload"]}
}

func (p packet) plain() []byte {
	return fmt.Appendf(nil, `{"type":%s,"payload":%s}`, encode(p.event), p.payload)
}

// The frames of Engine.IO 4 that have no body.
const (
	socketIOClose   = "1"
	socketIOPing    = "2"
	socketIOPong    = "3"
	socketIOUpgrade = "5"
	socketIONoop    = "6"
)

// socketIOPrefix is the Engine.IO type of a kind, and then its Socket.IO type.
func socketIOPrefix(k kind) string {
	return [...]string{kindOpen: "0", kindClose: "41", kindPing: socketIOPing, kindJoin: "40", kindRejected: "44", kindEvent: "42", kindAck: "43"}[k]
}

// parseSocketIO reads type, then "/namespace,", then ack id, then JSON.
func parseSocketIO(frame []byte) packet {
	p := packet{ack: noAck}
	if string(frame) == socketIOClose {
		p.kind = kindClose
	}
	for k := kindOpen; k <= kindAck; k++ {
		if rest, ok := bytes.CutPrefix(frame, []byte(socketIOPrefix(k))); ok {
			p.kind = k
			return p.withBody(rest)
		}
	}
	return p
}

func (p packet) withBody(body []byte) packet {
	if bytes.HasPrefix(body, []byte("/")) {
		var namespace []byte
		namespace, body, _ = bytes.Cut(body, []byte(","))
		if len(namespace) > 1 {
			p.namespace = string(namespace)
		}
	}
	if p.kind != kindEvent && p.kind != kindAck {
		p.payload = body
		return p
	}
	list := bytes.TrimLeft(body, "0123456789")
	arguments := as[[]json.RawMessage](list)
	if digits := body[:len(body)-len(list)]; len(digits) > 0 {
		var err error
		if p.ack, err = strconv.ParseInt(string(digits), 10, 64); err != nil {
			return packet{ack: noAck}
		}
	}
	if p.kind == kindEvent && len(arguments) > 0 {
		p.event, arguments = socketIOEvent(as[string](arguments[0])), arguments[1:]
	}
	if len(arguments) > 0 {
		p.payload = arguments[0]
	}
	return p
}

func (p packet) socketIO() []byte {
	frame := []byte(socketIOPrefix(p.kind))
	if p.namespace != "" {
		frame = append(frame, p.namespace+","...)
	}
	if p.kind != kindEvent && p.kind != kindAck {
		return append(frame, p.payload...)
	}
	if p.ack != noAck {
		frame = strconv.AppendInt(frame, p.ack, 10)
	}
	if p.kind == kindEvent {
		return fmt.Appendf(frame, "[%s,%s]", encode(p.event.socketIOName()), p.payload)
	}
	return fmt.Appendf(frame, "[%s]", p.payload)
}
