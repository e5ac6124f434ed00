package wire

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
)

const pollingQuery = "/socket.io/?EIO=4&transport=polling"

// exchange makes a GET, or with a body a POST, and returns the status and the answer.
func (r *rig) exchange(path, body string) string {
	dial := func(context.Context, string, string) (net.Conn, error) { return r.pipe(), nil }
	client := http.Client{Transport: &http.Transport{DialContext: dial}}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, _ := http.NewRequestWithContext(r.t.Context(), method, "http://pipe"+path, strings.NewReader(body))
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

// beginPolling opens a session, and returns what names it in a query.
func (r *rig) beginPolling() (session string) {
	opening := r.exchange(pollingQuery, "")
	has(r.t, opening, "200 0{", `"upgrades":["websocket"]`)
	return "&sid=" + as[members]([]byte(strings.TrimPrefix(opening, "200 0"))).text("sid")
}

// joinPolling signs in with the lamp, and takes what the server says first.
func (r *rig) joinPolling() (session string) {
	session = r.beginPolling()
	register := `42["oui:surface:register",` + lamp + `]`
	has(r.t, r.exchange(pollingQuery+session, `40{"token":"`+token+`"}`+frameSeparator+register), "200 ok")
	for heard := ""; !strings.Contains(heard, "oui:observation"); {
		heard = r.exchange(pollingQuery+session, "")
		has(r.t, heard, "200 4")
	}
	synctest.Wait()
	return session
}

func TestAPollingClientIsPingedAndDroppedWhenItStopsPolling(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		path := pollingQuery + r.joinPolling()
		for range 3 {
			same(t, "the poll", r.exchange(path, ""), "200 "+socketIOPing)
			same(t, "the pong", r.exchange(path, socketIOPong), "200 ok")
		}
		same(t, "surfaces", len(r.shelf.Surfaces()), 1)
		pass(pingInterval + pingTimeout)
		same(t, "surfaces", len(r.shelf.Surfaces()), 0)
		has(t, r.exchange(path, ""), "400", "unknown or has ended")
	})
}

func TestWhatIsSentDuringAnUpgradeArrivesOnTheWebSocket(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		session := r.joinPolling()
		ws, err := r.upgrade(socketIOQuery + session)
		if err != nil {
			t.Fatal(err)
		}
		same(t, "probing", ws.WriteMessage(websocket.TextMessage, []byte("2probe")), nil)
		_, pong, _ := ws.ReadMessage()
		same(t, "the answer", string(pong), "3probe")
		same(t, "the last poll", r.exchange(pollingQuery+session, ""), "200 "+socketIONoop)
		done := r.call(t.Context(), "flip")
		p := &peer{t: t, ws: ws, socketIO: true}
		go p.listen()
		p.raw(socketIOUpgrade)
		p.reply(p.one(eventRequest), `"success":true,"data":"lit"`)
		has(t, told(done), `"lit" null`)
		has(t, r.exchange(pollingQuery+session, ""), "400", "moved to a WebSocket")
	})
}

func TestPollingHasTheGuardsOfAWebSocket(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		path := pollingQuery + r.beginPolling()
		r.exchange(path, `40{"token":"guess"}`)
		has(t, r.exchange(path, ""), "200 44", wrongToken, "!counter")

		path = pollingQuery + r.beginPolling()
		has(t, r.exchange(path, "40"+strings.Repeat(" ", maxHandshake)), "413")
		path = pollingQuery + r.beginPolling()
		pass(handshakeTimeout + time.Second)
		has(t, r.exchange(path, ""), "400")
		same(t, "peers", r.shelf.peers.Load(), 0)

		has(t, r.exchange(pollingQuery+r.joinPolling(), strings.Repeat("x", maxFrame+1)), "413")
		synctest.Wait()
		same(t, "peers", r.shelf.peers.Load(), 0)
	})
}
