package wire

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/surfaces"
)

const lamp = `{"surface":{"id":"lamp","name":"Lamp","description":7,"actions":[
	{"id":"flip","description":"Flip it.","usage":"Gently.","input":{"type":"object"},"x-new":1},
	{"id":"fade","polling":{"intervalMs":10,"maxDurationMs":5000}}],
	"observations":[{"id":"state","schema":{}}]}}`

func (r *rig) app(path string) *peer {
	p := r.dial(path)
	p.emit(eventRegister, "%s", lamp)
	return p
}

func (r *rig) call(ctx context.Context, action string) <-chan surfaces.Result {
	done := make(chan surfaces.Result, 1)
	go func() { done <- r.shelf.Do(ctx, surfaces.Request{Surface: "lamp", Action: action}) }()
	synctest.Wait()
	return done
}

func (p *peer) reply(to packet, rest string) {
	p.emit(eventResult, `{"requestId":%q,%s}`, as[members](to.payload).text("requestId"), rest)
}

func told(done <-chan surfaces.Result) string {
	result := <-done
	return fmt.Sprintf("%s %s %s", result.Data, encode(result.Error), encode(result.Changes))
}

func TestARegisteredSurfaceIsCalledOverTheSocket(t *testing.T) {
	for _, path := range []string{plainPath, socketIOQuery} {
		inRig(t, func(t *testing.T, r *rig) {
			p := r.app(path)
			same(t, "description", r.shelf.Surfaces()[0].Actions[0].Description, "Flip it.\nUsage: Gently.")
			first, second := r.call(t.Context(), "flip"), r.call(t.Context(), "flip")
			p.reply(p.one(eventRequest, `"surfaceId":"lamp","actionId":"flip","params":{}`, "!knownSurfaces"),
				`"success":true,"data":"lit","surfacesHash":"h1","observations":{"lamp":{"state":"on"}}`)
			has(t, told(first), `"lit" null`, `"value":"on"`)
			p.reply(p.one(eventRequest, `"knownSurfaces":"h1"`), `"success":false,"error":{"code":"app:blown","message":"The bulb blew."}`)
			has(t, told(second), `{"code":"app:blown","message":"The bulb blew."}`)
		})
	}
}

func TestTheLatestWholeValueOfAnObservationWins(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.app(plainPath)
		update := func(id, value string, at int) {
			p.emit(eventUpdate, `{"surfaceId":"lamp","observationId":%q,"value":%s,"timestamp":%d}`, id, value, at)
		}
		update("state", `"new"`, 20)
		update("state", `"old"`, 10)
		update("undeclared", `"stray"`, 30)
		done := r.call(t.Context(), "flip")
		p.reply(p.one(eventRequest), `"success":true,"timestamp":25,"observations":{"lamp":{"state":"ne"}},"fit":{"observations":[{"surface":"lamp","observation":"state"}]}`)
		<-done
		p.emit(eventRegister, "%s", strings.Replace(lamp, "Flip it", "Switch it", 1))
		same(t, "values", r.shelf.seen(), `[{"surface":"lamp","observation":"state","value":"new"}]`)
		has(t, r.shelf.Index(), "Switch it")
		update("state", "null", 40)
		same(t, "values", len(r.shelf.Snapshot(1000)), 0)
	})
}

func TestACallThatGetsNoResultSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		then  func(p *peer, request packet, stop func())
		want  string
		after time.Duration
	}{
		"silence":  {func(*peer, packet, func()) {}, "TIMEOUT", callTimeout},
		"receipt":  {func(p *peer, r packet, _ func()) { p.ack(r, `{"ok":true}`) }, "TIMEOUT", receivedTimeout},
		"refusal":  {func(p *peer, r packet, _ func()) { p.ack(r, `{"ok":false,"reason":"no turn"}`) }, "no turn", 0},
		"hang-up":  {func(p *peer, _ packet, _ func()) { p.hangUp() }, codeUnavailable, 0},
		"leaving":  {func(p *peer, _ packet, _ func()) { p.raw("41") }, codeUnavailable, 0},
		"removal":  {func(p *peer, _ packet, _ func()) { p.emit(eventDeregister, `{"surfaceId":"lamp"}`) }, codeUnavailable, removalGrace},
		"stopping": {func(_ *peer, _ packet, stop func()) { stop() }, surfaces.CodeStopped, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, func(t *testing.T, r *rig) {
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				p, began := r.app(socketIOQuery), time.Now()
				done := r.call(ctx, "flip")
				c.then(p, p.one(eventRequest), stop)
				has(t, told(done), c.want)
				same(t, "time waited", time.Since(began), c.after)
				p.hangUp()
				same(t, "surfaces and peers left", len(r.shelf.Surfaces())+int(r.shelf.peers.Load()), 0)
			})
		})
	}
}

func TestAnActionMayRemoveItsOwnSurface(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.app(plainPath)
		done := r.call(t.Context(), "flip")
		p.emit(eventDeregister, `{"surfaceId":"lamp"}`)
		same(t, "surfaces", len(r.shelf.Surfaces()), 0)
		pass(250 * time.Millisecond)
		p.reply(p.one(eventRequest), `"success":true,"data":"gone"`)
		has(t, told(done), `"gone" null`)
	})
}

func TestARemoteJobEndsInOneWayOrAnother(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.app(plainPath)
		start := func() (packet, <-chan surfaces.Result) {
			done := r.call(t.Context(), "fade")
			request := p.one(eventRequest)
			p.reply(request, `"success":true,"interim":true,"data":"fading"`)
			p.reply(request, `"success":true,"interim":true,"data":"again"`)
			result := <-done
			same(t, "data", string(result.Data), `"fading"`)
			return request, result.Final
		}
		request, final := start()
		p.reply(request, `"success":true,"interim":false,"data":"dark"`)
		has(t, told(final), `"dark" null`)
		_, final = start()
		has(t, told(final), "TIMEOUT", "35s")
		_, final = start()
		p.hangUp()
		has(t, told(final), `"code":"SURFACE_`)
	})
}

func TestASurfaceIsTakenOnceAStaleConnectionLetsGoOfItsID(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		stale, fresh := r.app(plainPath), r.app(plainPath)
		fresh.one(eventRefused, "lamp is taken")
		stale.hangUp()
		r.call(t.Context(), "flip")
		fresh.one(eventRequest)
		same(t, "status", r.shelf.status.Load(), "connected")
	})
}

func TestWhatAPeerRegistersIsLimited(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(plainPath)
		for manifest, want := range map[string]string{
			`7`: "needs an id", `{"id":"oui"}`: "other than", `{"id":"aa","actions":[{}]}`: "each action",
			`{"id":"aa","actions":[{}` + strings.Repeat(",{}", maxMembers) + `]}`: "the limit is 500",
		} {
			p.emit(eventRegister, `{"surface":%s}`, manifest)
			p.one(eventRefused, want)
			has(t, r.shelf.status.Load().(string), want)
		}
		for i := range maxSurfaces + 1 {
			p.emit(eventRegister, `{"surface":{"id":"s%d","index":[{"id":"go","input":"to: string"}],"observations":[{"id":"big"}]}}`, i)
		}
		p.one(eventRefused, "at most 32")
		has(t, r.shelf.Surfaces()[0].Actions[0].Description, "Takes: to: string")
		for i := range 9 {
			p.emit(eventUpdate, `{"surfaceId":"s%d","observationId":"big","value":"%s"}`, i, strings.Repeat("x", maxFrame-200))
		}
		has(t, r.shelf.status.Load().(string), `"s8"`, "8 MiB")
	})
}
