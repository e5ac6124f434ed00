package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/copane/copane/surfaces"
)

func socketIOSamples() map[string]packet {
	body := json.RawMessage(`{"a":1}`)
	return map[string]packet{
		`0{"a":1}`:                      {kind: kindOpen, ack: noAck, payload: body},
		`2`:                             {kind: kindPing, ack: noAck},
		`40`:                            {kind: kindJoin, ack: noAck},
		`40/admin,{"a":1}`:              {kind: kindJoin, ack: noAck, namespace: "/admin", payload: body},
		`41`:                            {kind: kindClose, ack: noAck},
		`44{"a":1}`:                     {kind: kindRejected, ack: noAck, payload: body},
		`42["oui:observation",{"a":1}]`: {kind: kindEvent, event: eventUpdate, ack: noAck, payload: body},
		`420["oui:dispatch",{"a":1}]`:   {kind: kindEvent, event: eventRequest, ack: 0, payload: body},
		`4317[{"a":1}]`:                 {kind: kindAck, ack: 17, payload: body},
	}
}

func TestSocketIOFramesReadAndWriteAlike(t *testing.T) {
	for frame, want := range socketIOSamples() {
		same(t, frame, fmt.Sprint(parseSocketIO([]byte(frame))), fmt.Sprint(want))
		same(t, "written", string(want.socketIO()), frame)
	}
	same(t, "an id that overflows", parseSocketIO([]byte(`4299999999999999999999["oui:dispatch",{}]`)).kind, kindIgnored)
}

func FuzzFramesSurviveARoundTrip(f *testing.F) {
	for frame := range socketIOSamples() {
		f.Add([]byte(frame))
	}
	f.Add([]byte(`{"type":"action:request","payload":{"a":[1]}}`))
	f.Fuzz(func(t *testing.T, frame []byte) {
		check := func(parse func([]byte) packet, write func(packet) []byte) {
			p := parse(frame)
			if p.kind != kindEvent && p.kind != kindAck || p.payload == nil {
				return
			}
			if again := parse(write(p)); !json.Valid(p.payload) || !bytes.Equal(again.payload, p.payload) || again.ack != p.ack || again.event != p.event {
				t.Errorf("%q reads as %v, and then as %v", frame, p, again)
			}
		}
		check(parsePlain, packet.plain)
		check(parseSocketIO, packet.socketIO)
	})
}

func FuzzAnyPayloadLeavesTheServerWorking(f *testing.F) {
	for _, seed := range []string{
		lamp, `{"requestId":"a","surfaceId":"counter","actionId":"bump","params":[],"approval":7}`,
		`{"surfaceId":"lamp","observationId":"state","value":{},"timestamp":1e999}`, `{"requestId":"a","success":true,"observations":{"lamp":7}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		if len(payload) > 4096 {
			t.Skip()
		}
		inRig(t, func(_ *testing.T, r *rig) {
			p := r.app(socketIOQuery)
			for _, e := range []event{eventRegister, eventUpdate, eventPull, eventResult, eventRequest, eventRefused, eventDeregister} {
				p.emit(e, "%s", payload)
			}
			p.take(eventResult)
			p.request(fmt.Sprintf("%x", fingerprint(surfaces.Request{Caller: payload})), "who")
			p.one(eventResult, `"success":true`)
		})
	})
}
