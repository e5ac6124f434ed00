package provider

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// An ollamaServer answers as Ollama 0.24 does, and notes the window of each chat request.
type ollamaServer struct {
	standard, trained int    // the window that it gives unasked, and the model's own
	parameters        string // of the model
	memoryFor, needs  int    // the largest window that loads, and the least that the prompt fits
	ending            string
	lacksChat         bool

	loaded  int
	windows []int
	last    ollamaRequest
}

func (s *ollamaServer) serve(w http.ResponseWriter, r *http.Request) {
	switch route := r.URL.Path; {
	case route == "/api/version":
		fmt.Fprint(w, `{"version":"0.24.0"}`)
	case route == "/api/show":
		fmt.Fprintf(w, `{"parameters":%q,"model_info":{"general.architecture":"a","a.context_length":%d}}`,
			s.parameters, s.trained)
	case route == "/api/generate":
		s.loaded = s.standard
	case route == "/api/ps" && s.loaded > 0:
		fmt.Fprintf(w, `{"models":[{"name":"m:latest","context_length":%d}]}`, s.loaded)
	case route == "/api/chat" && !s.lacksChat:
		s.chat(w, r)
	case route == "/v1/chat/completions":
		fmt.Fprint(w, `{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"hello"}}]}`)
	default:
		http.NotFound(w, r)
	}
}

func (s *ollamaServer) chat(w http.ResponseWriter, r *http.Request) {
	s.last = ollamaRequest{Truncate: true}
	_ = json.NewDecoder(r.Body).Decode(&s.last) // a bad request shows as a window of 0
	window := s.last.Options.Window
	s.windows = append(s.windows, window)
	switch {
	case s.memoryFor > 0 && window > s.memoryFor:
		http.Error(w, `{"error":"model requires more system memory (9 GiB) than is available (8 GiB)"}`, 500)
	case window < s.needs && !s.last.Truncate:
		http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
	default:
		fmt.Fprintln(w, `{"message":{"thinking":"why"}}`+"\n"+`{"message":{"content":"hello"}}`)
		fmt.Fprintln(w, `{"message":{"tool_calls":[{"id":"c","function":{"name":"read","arguments":{"path":"a"}}}]}}`)
		fmt.Fprintln(w, s.ending)
	}
}

func (s *ollamaServer) endpoint(t *testing.T) Endpoint {
	s.ending = `{"done":true,"done_reason":"stop","prompt_eval_count":100,"eval_count":10}`
	return Endpoint{BaseURL: serve(t, s.serve) + "/v1", Model: "m"}
}

func TestOllamaIsAskedForAWindow(t *testing.T) {
	const large = 131072
	for name, c := range map[string]struct {
		server          ollamaServer
		setting, tokens int
		asked           string
		window          int
	}{
		"its default":      {ollamaServer{standard: 4096, trained: large}, 0, 2, "[16384]", 32768},
		"a long prompt":    {ollamaServer{standard: 4096, trained: large}, 0, 12000, "[32768]", 32768},
		"a dense prompt":   {ollamaServer{standard: 4096, trained: large, needs: 20000}, 0, 2, "[16384 32768]", 32768},
		"a small model":    {ollamaServer{standard: 4096, trained: 8192}, 0, 2, "[8192]", 8192},
		"little memory":    {ollamaServer{standard: 4096, trained: large, memoryFor: 9000}, 0, 2, "[16384 8192]", 8192},
		"the server's own": {ollamaServer{standard: 65536, trained: large}, 0, 2, "[65536]", 65536},
		"another client's": {ollamaServer{standard: 4096, trained: large, loaded: 2048}, 0, 2, "[16384]", 32768},
		"the model's own":  {ollamaServer{trained: large, parameters: "num_ctx  9000"}, 0, 2, "[9000]", 9000},
		"the profile's":    {ollamaServer{standard: 4096, trained: large}, 50000, 2, "[50000]", 50000},
	} {
		t.Run(name, func(t *testing.T) {
			e := c.server.endpoint(t)
			e.Window = c.setting
			if before := Window(t.Context(), e); before != c.window && c.server.memoryFor == 0 {
				t.Errorf("before a request, the window is %d", before)
			}
			o := runRequest(t.Context(), runnerFor(t, e), withTools(ask(strings.Repeat("the dog ", c.tokens/2))))
			if wantWarnings(t, o); fmt.Sprint(c.server.windows) != c.asked || o.Window != c.window {
				t.Errorf("asked for %v, and reported %d", c.server.windows, o.Window)
			}
		})
	}
}

func TestOllamasOwnWireCarriesCallsAndReasoning(t *testing.T) {
	s := ollamaServer{standard: 4096, trained: 8192}
	e := s.endpoint(t)
	e.Effort = "none"
	o := run(t, e)
	if o.text != "hello" || o.reasoning != "why" || o.Stop != session.StopToolUse || o.Usage.Input != 100 {
		t.Fatalf("got %+v", o)
	}
	run(t, e, answered(t, o)...)
	holds(t, jsonOf(s.last), `"truncate":false`, `"think":false`, `"tool_name":"read","tool_call_id":"c"`,
		`"thinking":"why","tool_calls":[{"id":"c","function":{"name":"read","arguments":{"path":"a"}}}]`)

	for ending, want := range map[string]string{
		`{"done":true}`: "gave up", `{"error":"it crashed"}`: "it crashed", ``: "cut short",
	} {
		s.ending = ending
		_ = wantError(t, run(t, e).err, want)
	}
}

func TestAFullWindowAtOllamaIsRaisedOrExplained(t *testing.T) {
	s := ollamaServer{standard: 4096, trained: 131072}
	r := runnerFor(t, s.endpoint(t))
	s.ending = `{"done":true,"done_reason":"length","prompt_eval_count":384,"eval_count":16000}`
	_ = wantError(t, runOn(t, r).err, "is full", "32768")
	s.needs = 40000
	e := wantError(t, runOn(t, r).err, "context_window: 65536")
	if !e.Overflow || e.Window != 32768 || fmt.Sprint(s.windows) != "[16384 32768]" {
		t.Errorf("got %+v, after asking for %v", *e, s.windows)
	}
}

func TestWhereNoWindowCanBeAskedForTheSettingIsNamed(t *testing.T) {
	const advice = "OLLAMA_CONTEXT_LENGTH=32768"
	s := ollamaServer{standard: 4096, trained: 131072, lacksChat: true}
	e := s.endpoint(t)
	o := runRequest(t.Context(), runnerFor(t, e), withTools(ask("hi")))
	if wantWarnings(t, o, advice); o.Window != 4096 {
		t.Errorf("got a window of %d", o.Window)
	}
	report, err := Check(t.Context(), e)
	if holds(t, fmt.Sprint(report.Warnings), advice); err != nil || report.Window != 4096 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestOllamaBehindHTTPSIsAskedForAWindowFromTheFirstRequest(t *testing.T) {
	s := ollamaServer{standard: 4096, trained: 8192}
	e := s.endpoint(t)
	proxy := httptest.NewTLSServer(http.HandlerFunc(s.serve))
	defer proxy.Close()
	e.BaseURL = proxy.URL + "/v1"
	r := runnerFor(t, e)
	r.http.Transport = proxy.Client().Transport
	if o := runOn(t, r); o.err != nil || o.Window != 8192 || fmt.Sprint(s.windows) != "[8192]" {
		t.Errorf("got %+v, after asking for %v", o, s.windows)
	}
}

func TestNoToolIsOfferedToOllamaUnderANameThatItFindsInEveryCall(t *testing.T) {
	s := ollamaServer{standard: 4096, trained: 8192}
	e := s.endpoint(t)
	s.ending = `{"message":{"tool_calls":[{"id":"d","function":{"name":"call_tool","arguments":{}}}]}}` + "\n" + s.ending
	request := withTools(ask("hi"))
	request.Tools = []surfaces.Tool{{Name: "call"}, {Name: "read"}}
	o := runRequest(t.Context(), runnerFor(t, e), request)
	if o.err != nil || o.ToolCalls[1].Name != "call" || fmt.Sprint(o.emitCalling) != "[read call]" {
		t.Fatalf("got %+v", o)
	}
	request.Messages = answered(t, o)
	runRequest(t.Context(), runnerFor(t, e), request)
	holds(t, jsonOf(s.last), `!"name":"call"`, `"tool_name":"call_tool"`, `"name":"read"`)

	for _, provider := range []string{wireResponses, wireAnthropic} {
		e.Provider = provider
		r := runnerFor(t, e)
		r.inspectServer(t.Context())
		holds(t, jsonOf(r.wire.request(r.prepare(request, r.quirks()))), `!"name":"call"`, `"name":"call_tool"`)
	}
}

func TestALocalServerMayStaySilentForLonger(t *testing.T) {
	for address, want := range map[string]time.Duration{"http://localhost": localTimeout, "https://h": defaultTimeout} {
		if got := runnerFor(t, Endpoint{BaseURL: address}).Timeout; got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestAServerThatIgnoresTheQuestionForOllamaIsAskedOnce(t *testing.T) {
	var asked atomic.Int32
	s := newServer(t, wireChat)
	s.BaseURL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/version" {
			asked.Add(1)
			panic(http.ErrAbortHandler)
		}
		s.serve(w, r)
	}) + "/v1"
	r := runnerFor(t, s.Endpoint)
	for range 3 {
		wantWarnings(t, runOn(t, r))
	}
	if asked.Load() != 1 {
		t.Errorf("it was asked %d times", asked.Load())
	}
}
