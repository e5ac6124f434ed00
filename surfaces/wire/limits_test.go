package wire

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/surfaces"
)

func TestRequestsPastTheLimitsAreRefusedAndMayBeSentAgain(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(plainPath)
		for i := range maxRequests + 1 {
			p.request(fmt.Sprint(i), "guarded")
		}
		p.one(eventResult, codeBusy, `"requestId":"16"`)
		r.decide <- false
		p.one(eventResult, "ACTION_DENIED")
		p.request("16", "guarded")
		same(t, "cards", r.cards.Load(), maxRequests)

		fast := r.dial(plainPath)
		for i := range 61 {
			fast.request(fmt.Sprint(i), "bump")
		}
		has(t, string(fast.take(eventResult)[60].payload), codeBusy)
		fast.request("0", "bump")
		fast.none(eventResult)
		pass(time.Second)
		fast.request("60", "bump")
		fast.one(eventResult, `"data":61`)
	})
}

func TestAFloodOfFramesIsReadSlowly(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p, began := r.dial(plainPath), time.Now()
		for range 3000 {
			p.write("{}")
		}
		same(t, "seconds", time.Since(began).Round(time.Second), 10*time.Second)
	})
}

func TestAnOversizedFrameEndsTheConnection(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(plainPath)
		p.raw(strings.Repeat(" ", maxFrame))
		same(t, "closed at the limit", p.closed.Load(), false)
		p.raw(strings.Repeat(" ", maxFrame+1))
		same(t, "closed past it", p.closed.Load(), true)
	})
}

func TestLargeDataIsLeftOutAndOldDataIsNotKeptForEver(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(plainPath)
		p.request("huge", "pad", `"params":{"size":500000}`)
		p.one(eventResult, `"success":true`, `"fit":{"data":{"bytes":500002`, "!xxx")
		p.request("first", "bump")
		p.request("filler", "pad", fmt.Sprintf(`"params":{"size":%d}`, maxKeptData))
		p.take(eventResult)
		pass(reanswerAfter)
		p.request("first", "bump")
		p.one(eventResult, `"success":true`, `"omitted":["data"]`)
		same(t, "runs", r.runs.Load(), 1)
	})
}

func TestConnectionsAreLimited(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		var last *peer
		for range maxConnections {
			last = r.dial(plainPath)
		}
		_, err := r.upgrade(plainPath)
		has(t, fmt.Sprint(err), "503")
		last.hangUp()
		r.dial(plainPath).one(eventRegister)
	})
}

func TestAPeerThatDoesNotReadHoldsUpNobody(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		if _, err := r.upgrade(plainPath); err != nil {
			t.Fatal(err)
		}
		good, began := r.dial(plainPath), time.Now()
		r.Do(t.Context(), surfaces.Request{Surface: "counter", Action: "bump"})
		good.request("a", "bump")
		good.one(eventResult, `"data":2`)
		same(t, "time waited", time.Since(began), 0)
		same(t, "peers", r.shelf.peers.Load(), 2)
		pass(writeTimeout + time.Second)
		same(t, "peers", r.shelf.peers.Load(), 1)
	})
}

func TestASilentPeerIsDroppedAndAQuietOneIsNot(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		plain, socket := r.dial(plainPath), r.dial(socketIOQuery)
		mute, err := r.upgrade(plainPath)
		if err != nil {
			t.Fatal(err)
		}
		mute.SetPingHandler(func(string) error { return nil })
		go (&peer{ws: mute}).listen()
		ws, err := r.upgrade(socketIOQuery)
		if err != nil {
			t.Fatal(err)
		}
		unjoined := &peer{ws: ws, socketIO: true}
		go unjoined.listen()
		pass(handshakeTimeout + time.Second)
		same(t, "one that never joins is closed", unjoined.closed.Load(), true)
		pass(10 * time.Minute)
		same(t, "peers", r.shelf.peers.Load(), 2)
		same(t, "closed", plain.closed.Load() || socket.closed.Load(), false)
	})
}
