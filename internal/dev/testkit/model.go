package testkit

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// ModelName is the model that a [Model] lists unless told otherwise.
const ModelName = "test-model"

// A Model is an OpenAI-compatible server on loopback that plays scripted
// replies. A request fails the test if it finds no reply queued, or holds a
// history that a real server would refuse.
type Model struct {
	URL string // the base URL, ending in /v1

	t testing.TB

	mu       sync.Mutex
	replies  [][]Step
	requests []Request
	names    []string
	key      string
}

// NewModel starts a server that lasts as long as the test.
func NewModel(t testing.TB) *Model {
	m := &Model{t: t}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", m.serveModels)
	mux.HandleFunc("POST /v1/chat/completions", m.serveChat)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections() // which ends any hold
		server.Close()
	})
	m.URL = server.URL + "/v1"
	return m
}

// Flags are the arguments that point copane at the server, followed by more.
func (m *Model) Flags(more ...string) []string {
	return append([]string{"--base-url", m.URL, "--model", ModelName}, more...)
}

// Reply queues one reply. Unless a step ends it otherwise, it ends as a real
// one does: with a finish reason, usage and [DONE].
func (m *Model) Reply(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, steps)
}

// Serve sets the models that are listed, and refuses all others from now on.
func (m *Model) Serve(names ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.names = names
}

// RequireKey answers 401 to any other key, and echoes it as careless servers do.
func (m *Model) RequireKey(key string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.key = key
}

// Requests returns the chat requests so far, but for those refused for their key or model.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Request waits for the nth of those, counting from 1.
func (m *Model) Request(n int) Request {
	m.t.Helper()
	if !eventually(time.Millisecond, func() bool { return len(m.Requests()) >= n }) {
		m.t.Fatalf("the model got %d requests, want %d", len(m.Requests()), n)
	}
	return m.Requests()[n-1]
}

func (m *Model) admit(w http.ResponseWriter, r *http.Request, model string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if got := r.Header.Get("Authorization"); m.key != "" && got != "Bearer "+m.key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided: "+got)
		return false
	}
	if r.Method == http.MethodPost && m.names != nil && !slices.Contains(m.names, model) {
		refuse(w, http.StatusNotFound, fmt.Sprintf("model %q not found", model))
		return false
	}
	return true
}

func (m *Model) serveModels(w http.ResponseWriter, r *http.Request) {
	if !m.admit(w, r, "") {
		return
	}
	m.mu.Lock()
	names := m.names
	m.mu.Unlock()
	if names == nil {
		names = []string{ModelName}
	}
	var data []object
	for _, name := range names {
		data = append(data, object{"id": name, "object": "model"})
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, object{"object": "list", "data": data})
}

func (m *Model) serveChat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client has gone
	}
	request, err := parseRequest(r.Header, body)
	if err != nil {
		m.t.Errorf("the model refused a request: %v\n%s", err, body)
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if !m.admit(w, r, request.Model) {
		return
	}
	steps, number, ok := m.record(request)
	if !ok {
		m.t.Errorf("request %d found no reply queued; it ends with %q", number, request.Last().Text)
		refuse(w, http.StatusBadRequest, "no reply is scripted")
		return
	}
	out := &reply{w: w, gone: r.Context().Done(), model: request.Model, number: number, input: len(body) / 4}
	out.play(steps)
}

func (m *Model) record(request Request) (steps []Step, number int, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if ok = len(m.replies) > 0; ok {
		steps, m.replies = m.replies[0], m.replies[1:]
	}
	return steps, len(m.requests), ok
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, object{"error": object{"message": message, "code": status}})
}
