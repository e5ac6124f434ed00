package provider

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"
)

// An act is what a server does with one request. The zero act is the dialect's whole reply.
type act struct {
	status     int
	retryAfter string
	body       string
	events     []string
	hang       bool // after the events, until the client leaves
}

func refuse(status int, message string) act {
	return act{status: status, body: jsonOf(object{"error": object{"message": message}})}
}

// A server speaks one dialect, and fails the test at a history that a real one would refuse.
type server struct {
	dialect
	Endpoint
	t *testing.T

	mu     sync.Mutex
	acts   []act
	bodies []string
	header http.Header
	dials  int
}

func newServer(t *testing.T, provider string, acts ...act) *server {
	s := &server{dialect: dialectOf(provider), t: t, acts: acts}
	s.Endpoint = Endpoint{Provider: provider, Model: "model-of-" + provider, BaseURL: serve(t, s.serve) + "/v1"}
	return s
}

func (s *server) overSocket() *server {
	s.BaseURL = strings.Replace(s.BaseURL, "http", "ws", 1)
	return s
}

// eachWire runs a test against every wire, and the runner wire over both transports.
func eachWire(t *testing.T, test func(t *testing.T, s *server)) {
	for _, d := range dialects {
		t.Run(d.provider, func(t *testing.T) { test(t, newServer(t, d.provider)) })
	}
	t.Run("websocket", func(t *testing.T) { test(t, newServer(t, wireRelay).overSocket()) })
}

func (s *server) script(acts ...act) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acts = append(s.acts, acts...)
}

func (s *server) sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func (s *server) last() string { return s.sent()[len(s.sent())-1] }

func (s *server) take(body []byte) (a act) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.check(body); err != nil {
		s.t.Errorf("%v in %s", err, body)
	}
	s.bodies = append(s.bodies, string(body))
	if len(s.acts) > 0 {
		a, s.acts = s.acts[0], s.acts[1:]
	}
	if a.status == 0 && a.events == nil && !a.hang {
		a.events = s.events()
	}
	return a
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != s.path {
		http.NotFound(w, r)
		return
	}
	s.mu.Lock()
	s.header, s.dials = r.Header, s.dials+1
	s.mu.Unlock()
	if websocket.IsWebSocketUpgrade(r) {
		s.serveSocket(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	a := s.take(body)
	if a.status != 0 {
		w.Header().Set("Retry-After", a.retryAfter)
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	}
	for _, e := range a.events {
		fmt.Fprintf(w, ": ping\n\ndata: %s\n\n", e)
		w.(http.Flusher).Flush()
	}
	if a.hang {
		<-r.Context().Done()
	}
}

func (s *server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close() }()
	for {
		_, body, err := conn.ReadMessage()
		if err != nil {
			return
		}
		a := s.take(body)
		if a.status != 0 {
			a.events = []string{fmt.Sprintf(`{"type":"error","code":%d,%s`, a.status, a.body[1:])}
		}
		for _, e := range a.events {
			_ = conn.WriteMessage(websocket.TextMessage, []byte(e))
		}
		if !a.hang && !slices.Contains(a.events, s.ending[0]) {
			return
		}
	}
}

// holds checks that text has each part, and none of those that start with "!".
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if sought, absent := strings.CutPrefix(part, "!"); strings.Contains(text, sought) == absent {
			t.Errorf("%s does not hold for %s", part, text)
		}
	}
}

func wantWarnings(t *testing.T, o outcome, parts ...string) {
	t.Helper()
	if o.err != nil || len(o.warnings) != len(parts) {
		t.Fatalf("got warnings %q (%v), want %q", o.warnings, o.err, parts)
	}
	for i, part := range parts {
		holds(t, o.warnings[i], part)
	}
}
