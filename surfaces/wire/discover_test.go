package wire

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/copane/copane/surfaces"
)

// listsLamp is how an application that does not announce answers a request for a surface that it lacks.
var listsLamp = `"success":false,"error":{"code":"SURFACE_NOT_MOUNTED"},"surfacesHash":"h1","surfaces":[` +
	string(as[members]([]byte(lamp))["surface"]) + `]`

// quietApp connects a peer that does not announce, and answers the first probe.
func (r *rig) quietApp(answer string) *peer {
	p := r.dial(socketIOQuery)
	pass(announceWait)
	p.reply(p.one(eventRequest, probeSurface, "!knownSurfaces"), answer)
	return p
}

// refresh runs a refresh, in which the peer answers the probe.
func (r *rig) refresh(p *peer, wantInProbe, answer string) {
	r.t.Helper()
	go r.server.Refresh(r.t.Context())
	p.reply(p.one(eventRequest, wantInProbe), answer)
}

func TestTheSurfacesOfAnApplicationThatDoesNotAnnounceFollowItsResults(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.quietApp(listsLamp + `,"observations":{"lamp":{"state":"off"}}`)
		has(t, r.shelf.seen(), `"off"`)
		r.refresh(p, `"knownSurfaces":"h1"`, `"surfacesHash":"h1","observations":{"lamp":{"state":"on"}}`)
		has(t, r.shelf.seen(), `"on"`)

		// A new hash without its surfaces is not sent back, so that they come with the next result.
		done := r.call(t.Context(), "flip")
		p.reply(p.one(eventRequest), `"success":true,"data":"left","surfacesHash":"h2"`)
		has(t, told(done), `"left" null`)
		p.reply(p.one(eventRequest, "!knownSurfaces"),
			`"surfacesHash":"h2","surfaces":[{"id":"door","actions":[{"id":"go"}]}]`)
		has(t, r.shelf.Index(), "door", "!lamp")
	})
}

func TestAnIndexIsDescribedOnceForEachVersionOfAnAction(t *testing.T) {
	index := func(hash string) string {
		return fmt.Sprintf(`"surfacesHash":%q,"index":[{"id":"lamp","index":[`+
			`{"id":"flip","input":"to: string","definitionHash":"0123456789abcdef","definitionBytes":9},`+
			`{"id":"fade","input":"none","definitionHash":%[1]q}]}]`, hash)
	}
	defines := func(action, param, more string) string {
		return fmt.Sprintf(`"success":true,"data":{"definitions":[{"surface":"lamp","action":`+
			`{"id":%q,"input":{"properties":{%q:{"type":"number"}}}}}]%s}`, action, param, more)
	}
	inRig(t, func(t *testing.T, r *rig) {
		p := r.quietApp(index("a1"))
		deferred := `,"deferred":[{"surface":"lamp","action":"fade"}]`
		p.reply(p.one(eventRequest, `"describe"`, "flip", "fade"), defines("flip", "angle", deferred))
		p.reply(p.one(eventRequest, "fade", "!flip"), defines("fade", "seconds", ""))
		has(t, r.shelf.Index(), "flip(angle?: number)", "fade(seconds?: number)")
		r.refresh(p, `"knownSurfaces":"a1"`, index("a2"))
		p.reply(p.one(eventRequest, "fade", "!flip"), defines("fade", "minutes", ""))
		has(t, r.shelf.Index(), "flip(angle?: number)", "fade(minutes?: number)")
	})
}

func TestAShortenedValueSaysSoAndCanBeReadInTheApplication(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.quietApp(listsLamp + `,"observations":{"lamp":{"state":[1]}},` +
			`"fit":{"observations":[{"surface":"lamp","observation":"state","path":"","total":900,"kept":1}]}`)
		has(t, r.shelf.seen(), "kept 1 of 900", readerAction)
		done := make(chan surfaces.Result, 1)
		params := []byte(`{"observation":"state","offset":899}`)
		go func() {
			done <- r.shelf.Do(t.Context(), surfaces.Request{Surface: "lamp", Action: readerAction, Params: params})
		}()
		request := p.one(eventRequest, `"surfaceId":"oui","actionId":"read"`, `"offset":899,"surface":"lamp"`)
		p.reply(request, `"success":true,"data":{"rows":[900]}`)
		has(t, told(done), `{"rows":[900]} null`)
	})
}

func TestARefreshWaitsOnlyForPeersThatHaveListedSurfaces(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		waited := func() time.Duration {
			began := time.Now()
			r.server.Refresh(t.Context())
			return time.Since(began)
		}
		announcing := r.app(plainPath)
		r.dial(plainPath) // an outside agent, which answers no request
		pass(refreshWait)
		same(t, "the wait", waited(), 0)
		announcing.none(eventRequest)
		r.quietApp(strings.Replace(listsLamp, `"lamp"`, `"torch"`, 1))
		same(t, "the wait for one that has stopped answering", waited(), refreshWait)
	})
}

func TestARefusalToListIsShown(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		p := r.dial(socketIOQuery)
		pass(announceWait)
		p.ack(p.one(eventRequest), `{"ok":false,"reason":"no turn is running"}`)
		synctest.Wait()
		has(t, r.shelf.status.Load().(string), "cannot list its surfaces", "no turn is running")
	})
}
