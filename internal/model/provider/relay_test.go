package provider

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestRunnerRequest(t *testing.T) {
	view := []surfaces.Observed{{Surface: "viewer", Observation: "view", Value: json.RawMessage(`{"path":"a"}`)}}
	got := bodyFor(t, Endpoint{Provider: wireRelay, BaseURL: "http://127.0.0.1/turn"}, session.Request{
		Tools: []surfaces.Tool{{Name: "f", Parameters: json.RawMessage(`{"type":"object"}`)}},
		Messages: []session.Message{
			{Role: session.User, Text: "see", Time: time.Now(), Screen: view, Attachments: []session.Attachment{picture},
				References: []reference.Reference{{Pointer: reference.Pointer{Kind: "file", ID: "a", Label: "a"}, Value: new("v"), Digest: "local"}}},
			{Role: session.Assistant, Reasoning: "hm", Usage: &session.Usage{}, ToolCalls: []session.ToolCall{{ID: "c1", Name: "f"}}},
			{Role: session.Tool, ToolResults: []session.ToolResult{{ID: "c1", Name: "f", Error: "no", Code: "DENIED", Changes: []surfaces.Observed{{Surface: "run", Observation: "jobs"}}}}},
		},
	})
	const want = `{"messages":[{"role":"user","text":"see\n\n<attachment id=\"att_1\" name=\"p.png\" type=\"image/png\"/>",` +
		`"attachments":[{"name":"p.png","mimeType":"image/png","data":"cG5n"}],"references":[{"refName":"file","refId":"a","label":"a","value":"v"}]},` +
		`{"role":"assistant","text":"","toolCalls":[{"id":"c1","name":"f","args":{}}]},` +
		`{"role":"tool","toolResults":[{"id":"c1","name":"f","changes":[{"name":"run.jobs","removed":true}],"error":"no","code":"DENIED"}]}],` +
		`"tools":[{"name":"f","parameters":{"type":"object"},"needsConfirm":false}],` +
		`"context":[{"kind":"resources","resources":[{"name":"viewer.view","value":{"path":"a"}}]}]}`
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestRunnerLimitsAndErrors(t *testing.T) {
	s := newServer(t, wireRelay, act{status: 200, body: `{"text":"a","stop":"length","limits":{"window":8000}}`},
		act{status: 400, body: `{"message":"big","overflow":{"limit":9000}}`}, act{events: []string{`{"type":"error","message":"big","overflow":{}}`}},
		act{status: 409, body: `{"error":"agent.error.seats","data":{"max":3}}`})
	if o := run(t, s.Endpoint); o.Stop != session.StopLength || o.Window != 8000 || o.Usage != nil {
		t.Errorf("got %+v", o)
	}
	for _, window := range []int{9000, 0} {
		if err := run(t, s.Endpoint).err; !errors.Is(err, session.ErrOverflow) || wantError(t, err).ContextWindow() != window {
			t.Errorf("got %v", err)
		}
	}
	_ = wantError(t, run(t, s.Endpoint).err, `agent.error.seats {"max":3}`)
}

func TestSocketIsKeptAndReplacedWithoutAWordOnceDead(t *testing.T) {
	s := newServer(t, wireRelay, act{}, act{}, act{events: []string{}}).overSocket()
	r := runnerFor(t, s.Endpoint)
	for range 200 { // enough for one turn to begin on the heels of another
		wantWholeReply(t, runOn(t, r))
	}
	if s.dials != 2 {
		t.Errorf("%d connections", s.dials)
	}
}

// socketServer gives each connection, counted from 1, to serve once its request has been read.
func socketServer(t *testing.T, serve func(n int32, conn *websocket.Conn)) (*httptest.Server, *runner) {
	var count atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			defer func() { _ = conn.Close() }()
			_, _, _ = conn.ReadMessage()
			serve(count.Add(1), conn)
		}
	}))
	t.Cleanup(server.Close)
	return server, persistent(t, Endpoint{Provider: wireRelay, BaseURL: strings.Replace(server.URL, "http", "ws", 1)})
}

func TestHeartbeatsTellADeadServerFromASlowOne(t *testing.T) {
	_, r := socketServer(t, func(n int32, conn *websocket.Conn) {
		pings := 0
		conn.SetPingHandler(func(string) error {
			if pings++; n == 1 {
				return nil
			} else if pings > missedBeats+1 {
				return conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"done"}`))
			}
			return conn.WriteMessage(websocket.PongMessage, nil)
		})
		_, _, _ = conn.ReadMessage()
	})
	r.socket.heartbeat = 40 * time.Millisecond
	if o := runOn(t, r); o.err != nil || len(o.retries) == 0 || !strings.Contains(o.retries[0].Cause, "heartbeats") {
		t.Errorf("got %+v", o)
	}
}

func TestSocketServerThatWentAwayIsWaitedFor(t *testing.T) {
	server, r := socketServer(t, func(_ int32, conn *websocket.Conn) {
		_ = conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"done"}`))
	})
	wantWarnings(t, runOn(t, r))
	server.Close()
	if o := runOn(t, r); o.err == nil || len(o.retries) != maxAttempts-1 {
		t.Errorf("got %+v", o)
	}
	if o := runOn(t, persistent(t, r.Endpoint)); o.err == nil || o.retries != nil {
		t.Errorf("one that never ran: got %+v", o)
	}
}

func TestSocketHandshakeFailures(t *testing.T) {
	for status, want := range map[int]string{200: "did not open a WebSocket", 401: "no key is set", 404: "speaks the runner wire"} {
		address := strings.Replace(answering(t, status, ""), "http", "ws", 1)
		_ = wantError(t, run(t, Endpoint{Provider: wireRelay, BaseURL: address}).err, want)
	}
}
