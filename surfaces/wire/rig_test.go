package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/surfaces"
)

const token = "open-sesame"

// A desk is a gate with a counter on it, whose user is the test.
type desk struct {
	*surfaces.Gate
	runs    atomic.Int32
	cards   atomic.Int32
	decide  chan bool
	release chan struct{}
	unmount func()
}

func newDesk(t testing.TB) *desk {
	d := &desk{decide: make(chan bool), release: make(chan struct{})}
	d.Gate = surfaces.NewGate(surfaces.Options{Ask: func(ctx context.Context, _ surfaces.Card) surfaces.Decision {
		d.cards.Add(1)
		defer d.cards.Add(-1)
		select {
		case yes := <-d.decide:
			return surfaces.Decision{Approve: yes}
		case <-ctx.Done():
			return surfaces.Decision{}
		}
	}})
	bump := func(context.Context, *surfaces.Call) (any, error) { return d.runs.Add(1), nil }
	hold := func(ctx context.Context, _ *surfaces.Call) (any, error) {
		d.runs.Add(1)
		select {
		case <-d.release:
			return "released", nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	d.unmount = mount(t, d.Gate, surfaces.Surface{
		ID: "counter",
		Actions: []surfaces.Action{
			{ID: "bump", Run: bump}, {ID: "guarded", Confirm: true, Run: bump}, {ID: "hold", Run: hold},
			{ID: "who", Run: func(_ context.Context, call *surfaces.Call) (any, error) { return call.Caller, nil }},
			{ID: "job", Async: true, Run: func(context.Context, *surfaces.Call) (any, error) {
				return &surfaces.Pending{Data: "started", Wait: hold}, nil
			}},
			{ID: "pad", Run: func(_ context.Context, call *surfaces.Call) (any, error) {
				var params struct{ Size int }
				err := call.Decode(&params)
				return strings.Repeat("x", params.Size), err
			}},
		},
		Observations: []surfaces.Observation{{ID: "count", Value: func() any { return d.runs.Load() }}},
	})
	return d
}

func mount(t testing.TB, gate *surfaces.Gate, s surfaces.Surface) (unmount func()) {
	t.Helper()
	unmount, err := gate.Mount(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(unmount)
	return unmount
}

// A shelf is a Host that mounts in a gate of its own, one surface to an id.
type shelf struct {
	*surfaces.Gate
	status atomic.Value
	peers  atomic.Int32
}

func newShelf() *shelf {
	allow := func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Allow} }
	return &shelf{Gate: surfaces.NewGate(surfaces.Options{Judge: allow, Attachment: attached})}
}

func (s *shelf) join(Peer) Host { s.peers.Add(1); return s }
func (s *shelf) Leave()         { s.peers.Add(-1); s.Changed() }

func (s *shelf) SetStatus(text string, _ bool) { s.status.Store(text); s.Changed() }

func (s *shelf) Mount(surface surfaces.Surface) (func(), error) {
	if slices.ContainsFunc(s.Surfaces(), func(old surfaces.Surface) bool { return old.ID == surface.ID }) {
		return nil, fmt.Errorf("%s is taken", surface.ID)
	}
	return s.Gate.Mount(surface)
}

func (s *shelf) seen() string { return string(encode(s.Snapshot(1 << 30))) }

// A rig is a server on in-memory pipes and a fake clock.
type rig struct {
	*desk
	t     *testing.T
	shelf *shelf
	pipes pipes

	server *Server
}

type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.UnixAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func inRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{desk: newDesk(t), t: t, shelf: newShelf(), pipes: make(pipes)}
		side, err := newSide(Options{Token: token, Gate: r.Gate, Join: r.shelf.join, Offer: func(id string) bool { return id != "hidden" }})
		if err != nil {
			t.Fatal(err)
		}
		r.server = &Server{side: side}
		r.server.start(r.pipes)
		defer pass(time.Second) // for the hang-ups
		defer r.server.Close()
		test(t, r)
	})
}

func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

// A peer is a bare WebSocket that keeps what it is sent.
type peer struct {
	t        *testing.T
	ws       *websocket.Conn
	socketIO bool

	writing sync.Mutex
	mu      sync.Mutex
	packets []packet
	closed  atomic.Bool
}

func (r *rig) pipe() net.Conn {
	near, far := net.Pipe()
	r.pipes <- far
	return near
}

func (r *rig) upgrade(path string) (*websocket.Conn, error) {
	dialer := websocket.Dialer{NetDial: func(string, string) (net.Conn, error) { return r.pipe(), nil }}
	ws, response, err := dialer.Dial("ws://pipe"+path, http.Header{"Authorization": {"Bearer " + token}})
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, response.Status)
	}
	return ws, response.Body.Close()
}

const socketIOQuery = "/socket.io/?EIO=4&transport=websocket"

func (r *rig) dial(path string) *peer {
	r.t.Helper()
	ws, err := r.upgrade(path)
	if err != nil {
		r.t.Fatal(err)
	}
	p := &peer{t: r.t, ws: ws, socketIO: strings.HasPrefix(path, socketIOPath)}
	go p.listen()
	if p.socketIO {
		p.raw("40")
	}
	synctest.Wait()
	return p
}

func (p *peer) listen() {
	defer p.closed.Store(true)
	parse := parsePlain
	if p.socketIO {
		parse = parseSocketIO
	}
	for {
		_, frame, err := p.ws.ReadMessage()
		if err != nil {
			return
		}
		if string(frame) == socketIOPing {
			p.write(socketIOPong)
		}
		p.mu.Lock()
		p.packets = append(p.packets, parse(frame))
		p.mu.Unlock()
	}
}

func (p *peer) write(frame string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = p.ws.WriteMessage(websocket.TextMessage, []byte(frame)) // a test that cares looks at closed
}

func (p *peer) raw(frame string) {
	p.write(frame)
	synctest.Wait()
}

func (p *peer) emit(e event, format string, args ...any) {
	message := packet{kind: kindEvent, event: e, ack: 7, payload: fmt.Appendf(nil, format, args...)}
	if p.socketIO {
		p.raw(string(message.socketIO()))
	} else {
		p.raw(string(message.plain()))
	}
}

func (p *peer) request(id, action string, more ...string) {
	p.emit(eventRequest, `{"requestId":%q,"surfaceId":"counter","actionId":%q%s}`, id, action, strings.Join(append([]string{""}, more...), ","))
}

func (p *peer) hangUp() {
	_ = p.ws.Close()
	synctest.Wait()
}

// take removes the events of one kind, or with none named, the acks.
func (p *peer) take(e event) (taken []packet) {
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.packets = slices.DeleteFunc(p.packets, func(got packet) bool {
		match := e == "" && got.kind == kindAck || e != "" && got.event == e
		if match {
			taken = append(taken, got)
		}
		return match
	})
	return taken
}

// one takes the only event of a kind, which must hold the parts.
func (p *peer) one(e event, parts ...string) packet {
	p.t.Helper()
	taken := p.take(e)
	if len(taken) != 1 {
		p.t.Fatalf("got %d of %q, want 1", len(taken), e)
	}
	has(p.t, string(taken[0].payload), parts...)
	return taken[0]
}

func (p *peer) none(e event) {
	p.t.Helper()
	if taken := p.take(e); len(taken) > 0 {
		p.t.Fatalf("got an unwanted %q: %s", e, taken[0].payload)
	}
}

func (p *peer) ack(to packet, body string) {
	p.raw(string(packet{kind: kindAck, ack: to.ack, payload: json.RawMessage(body)}.socketIO()))
}

// has takes a part that starts with "!" as one that must be absent.
func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %q in: %.1500s", part, text)
		}
	}
}

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
