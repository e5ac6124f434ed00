package wire

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

func TestARequestIsAnsweredWhateverTurnItNames(t *testing.T) {
	for _, path := range []string{plainPath, socketIOQuery} {
		inRig(t, func(_ *testing.T, r *rig) {
			p := r.dial(path)
			manifest, _ := oui.Parse(as[members](p.one(eventRegister, `"id":"counter"`).payload)["surface"])
			hash := oui.SurfacesHash([]oui.Value{manifest})
			p.one(eventUpdate, `"observationId":"count","value":0`)
			p.request("a", "bump", `"turnId":"theirs"`)
			p.one(eventResult, `"requestId":"a","success":true,"data":1`, `"surfaces":[`, `"observations":{"counter":{"count":1}}`, hash, "!error", "!interim")
			p.request("b", "nope", `"params":null`, fmt.Sprintf(`"knownSurfaces":%q`, hash))
			p.one(eventResult, `"success":false`, "ACTION_NOT_FOUND", `!"surfaces":`, hash, `"observations"`)
		})
	}
}

func TestACardIsWaitedForAndAClaimedApprovalIsNotBelieved(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		p := r.dial(socketIOQuery)
		p.request("a", "guarded", fmt.Sprintf(`"approval":{"approvalId":"mine","argsHash":%q}`, oui.ArgsHash(&oui.Object{})))
		p.one(eventResult, "APPROVAL_REQUIRED")
		p.take("")
		p.request("b", "guarded")
		p.one("", `{"ok":true}`)
		pass(time.Hour)
		p.none(eventResult)
		r.decide <- true
		p.one(eventResult, `"data":1`)
		p.request("c", "guarded")
		r.decide <- false
		p.one(eventResult, "ACTION_DENIED")
	})
}

func TestARepeatRunsOnceAndIsAnsweredOnlyIfTheAnswerSeemsLost(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(socketIOQuery)
		p.request("a", "hold")
		p.request("a", "bump")
		same(t, "receipts", len(p.take("")), 2)
		r.release <- struct{}{}
		p.one(eventResult, "released")
		p.request("a", "hold")
		p.none(eventResult)
		pass(reanswerAfter)
		p.request("a", "hold")
		p.ack(p.one(eventResult, "released"), `{"ok":true}`)
		pass(time.Minute)
		p.request("a", "hold")
		p.none(eventResult)
		same(t, "runs", r.runs.Load(), 1)
	})
}

func TestAResendOnANewConnectionRunsOnce(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		resend := func(old *peer, id, action string) *peer {
			old.hangUp()
			p := r.dial(plainPath)
			p.request(id, action)
			return p
		}
		p := r.dial(plainPath)
		p.request("done", "bump")
		p = resend(p, "done", "bump")
		p.one(eventResult, `"data":1`)

		p.request("begun", "hold")
		p = resend(p, "begun", "hold")
		p.one(eventResult, surfaces.CodeStopped)
		same(t, "runs", r.runs.Load(), 2)

		p.request("asking", "guarded")
		p.hangUp()
		same(t, "cards after a disconnect", r.cards.Load(), 0)
		p = resend(p, "asking", "guarded")
		// The old connection may be found dead only after the new one has come.
		newer := r.dial(plainPath)
		newer.request("asking", "guarded")
		p.hangUp()
		same(t, "cards", r.cards.Load(), 1)
		r.decide <- true
		newer.one(eventResult, `"data":3`)
	})
}

func TestAnIDAloneDoesNotReadAnotherCallersResult(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		r.dial(plainPath+"?name=alice").request("1", "bump", `"params":{"a":1}`)
		bob, impostor := r.dial(plainPath+"?name=bob"), r.dial(plainPath+"?name=alice")
		bob.request("1", "bump", `"params":{"a":1}`)
		bob.one(eventResult, `"data":2`)
		impostor.request("1", "bump")
		impostor.one(eventResult, `"data":3`)
	})
}

func TestAClaimedNameCannotPassForTheUser(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		for claim, want := range map[string]string{
			"": "ws/guest", "you": "ws/you", "%1b[2J%0a%E2%80%AEa+b": "ws/2J-a-b", strings.Repeat("n", 99): "ws/" + strings.Repeat("n", 20),
		} {
			p := r.dial(plainPath + "?name=" + claim)
			p.request("a", "who")
			p.one(eventResult, fmt.Sprintf(`"data":%q`, want))
		}
	})
}

func TestARefusedResultIsSentAgainWithLessInIt(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		p := r.dial(socketIOQuery)
		p.request("a", "bump")
		p.ack(p.one(eventResult, "!delivery"), `{"ok":false,"error":"too big"}`)
		p.ack(p.one(eventResult, `"reason":"too big","omitted":["surfaces"]`, `!"surfaces":`, `"observations":`), `{"ok":false,"reason":"still"}`)
		p.ack(p.one(eventResult, `"still"`, `!"observations":`, `"data":1`), `{"ok":false}`)
		p.ack(p.one(eventResult, `"refused","omitted":["surfaces","observations","data"]`, `!"data":`, `"success":true`, "surfacesHash"), `{"ok":false}`)
		p.none(eventResult)
	})
}

func TestAJobIsAnsweredTwiceEvenAcrossAReconnect(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		p := r.dial(plainPath)
		p.request("a", "job")
		p.one(eventResult, `"data":"started","interim":true`)
		p.hangUp()
		p = r.dial(plainPath)
		p.request("a", "job")
		p.one(eventResult, `"interim":true`)
		r.release <- struct{}{}
		p.one(eventResult, `"data":"released","interim":false`, "!durationMs")
	})
}

func TestWhatIsNotOfferedIsNotSeen(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		mount(t, r.Gate, surfaces.Surface{
			ID:           "hidden",
			Actions:      []surfaces.Action{{ID: "act", Description: "secret", Run: func(context.Context, *surfaces.Call) (any, error) { return "secret", nil }}},
			Observations: []surfaces.Observation{{ID: "value", Value: func() any { return "secret" }}},
		})
		p := r.dial(plainPath)
		p.one(eventRegister, "counter")
		p.one(eventUpdate, "counter")
		for request, want := range map[string]string{
			`"surfaceId":"hidden","actionId":"act"`: "The surfaces are: counter.",
			`"surfaceId":"oui","actionId":"describe","params":{"actions":[{"surface":"hidden","action":"act"}]}`: `"missing"`,
			`"surfaceId":"oui","actionId":"read","params":{"surface":"hidden","observation":"value"}`:            "NOT_FOUND",
		} {
			p.emit(eventRequest, `{"requestId":%q,%s}`, request, request)
			p.one(eventResult, want, "!secret")
		}
		p.emit(eventPull, `{"surfaceId":"hidden","observationId":"value","requestId":"q"}`)
		p.one(eventUpdate, `"value":null`, `"requestId":"q"`)
	})
}

func TestChangesAreAnnouncedWithoutABacklog(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(plainPath)
		p.take(eventUpdate)
		p.take(eventRegister)
		for range 1000 {
			r.runs.Add(1)
			r.Changed()
		}
		pass(time.Second)
		p.one(eventUpdate, `"value":1000`)
		r.Changed()
		pass(time.Second)
		p.none(eventUpdate)

		r.unmount()
		mount(t, r.Gate, surfaces.Surface{ID: "log", Observations: []surfaces.Observation{
			{ID: "rows", Value: func() any { return make([]int, 200_000) }},
			{ID: "lazy", OnRequest: true, Value: func() any { return []int{4, 2} }},
		}})
		pass(time.Second)
		p.one(eventDeregister, `"surfaceId":"counter"`)
		p.one(eventRegister, `"id":"log"`, `"actions":[]`)
		p.one(eventUpdate, `"total":200000,"kept":200`)
		p.emit(eventPull, `{"surfaceId":"log","observationId":"lazy"}`)
		p.one(eventUpdate, `"value":[4,2]`)
	})
}

func TestMalformedFramesLeaveTheConnectionOpen(t *testing.T) {
	inRig(t, func(_ *testing.T, r *rig) {
		plain, socket := r.dial(plainPath), r.dial(socketIOQuery)
		for _, frame := range []string{"", "{", "[]", `{"type":7}`, `{"type":"x-new"}`, `{"type":"action:request"}`, "42", "42[", `42["what"]`, "439[]", `451-["a"]`, `42/other,["oui:dispatch",{}]`} {
			plain.raw(frame)
			socket.raw(frame)
		}
		plain.none(eventResult)
		plain.emit(eventRequest, `{"requestId":"a","surfaceId":7}`)
		plain.one(eventResult, "INVALID_PARAMS")
		socket.emit(eventRequest, `{"requestId":"a","surfaceId":7}`)
		socket.one("", `"ok":false`, "surfaceId")
		socket.none(eventResult)
		plain.request("a", "bump", `"params":{"half":"\ud800"}`)
		plain.one(eventResult, "INVALID_PARAMS")
		socket.request("a", "bump")
		socket.one(eventResult, `"data":1`)
	})
}
