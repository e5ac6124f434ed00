package provider

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

// net/http reads the proxy settings once, so they are set before any test.
// Loopback is exempt from them.
func TestMain(m *testing.M) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"proxied %s"}}]}`, r.URL)
	}))
	defer proxy.Close()
	for name, value := range map[string]string{"HTTP_PROXY": proxy.URL, "NO_PROXY": "", "no_proxy": ""} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// An outcome is everything that one run gave.
type outcome struct {
	session.Reply
	text, reasoning       string
	emitCalling, warnings []string
	retries               []session.Retry
	err                   error
}

func ask(text string) session.Message { return session.Message{Role: session.User, Text: text} }

// runnerFor makes a runner that does not try again, unless a test gives it attempts.
func runnerFor(t testing.TB, e Endpoint) *runner {
	t.Helper()
	r, err := newRunner(e)
	if err != nil {
		t.Fatal(err)
	}
	r.attempts, r.backoff = 1, time.Millisecond
	t.Cleanup(r.close)
	return r
}

func endpointOf(model *testkit.Model) Endpoint {
	return Endpoint{BaseURL: model.URL, Model: testkit.ModelName}
}

func runRequest(ctx context.Context, r session.Runner, request session.Request) (o outcome) {
	o.Reply, o.err = r.Run(ctx, request, func(d session.Delta) {
		o.text, o.reasoning = o.text+d.Text, o.reasoning+d.Reasoning
		if d.Calling != "" {
			o.emitCalling = append(o.emitCalling, d.Calling)
		}
		if d.Warning != "" {
			o.warnings = append(o.warnings, d.Warning)
		}
		if d.Retry != nil {
			o.retries = append(o.retries, *d.Retry)
		}
	})
	return o
}

func run(t *testing.T, e Endpoint, messages ...session.Message) outcome {
	t.Helper()
	return runOn(t, runnerFor(t, e), messages...)
}

func runOn(t *testing.T, r *runner, messages ...session.Message) outcome {
	if messages == nil {
		messages = []session.Message{ask("hi")}
	}
	return runRequest(t.Context(), r, session.Request{Messages: messages})
}

func play(t *testing.T, steps ...testkit.Step) outcome {
	t.Helper()
	model := testkit.NewModel(t)
	model.Reply(steps...)
	return run(t, endpointOf(model))
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, err error, parts ...string) *Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	for _, part := range parts {
		if !strings.Contains(e.Error(), part) {
			t.Errorf("%q lacks %q", e, part)
		}
	}
	return e
}

func fixedKey(key string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return key, nil }
}

func TestNewRefusesWhatCannotWork(t *testing.T) {
	for _, e := range []Endpoint{
		{}, {BaseURL: "localhost:11434"}, {BaseURL: "ftp://h/v1"}, {BaseURL: "http://me:hunter2@h:port/"},
		{BaseURL: "http://h/v1", Provider: "pigeon"}, {BaseURL: "ws://h/v1"},
		{BaseURL: "http://h/v1", Headers: map[string]string{"X-Key": "hunter2\n"}},
	} {
		if r, err := New(e); r != nil || err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", e, err)
		}
	}
}

func TestBaseURLAsPeopleWriteIt(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, r.URL)
	})
	for base, want := range map[string]string{
		"/v1/": "", "/v1/chat/completions": "", "/v1?api-version=1": "?api-version=1",
	} {
		if got := run(t, Endpoint{BaseURL: address + base + " "}); got.text != "/v1/chat/completions"+want {
			t.Errorf("%q went to %q (%v)", base, got.text, got.err)
		}
	}
}

func TestKeyIsReadLateAndAgainOnlyAfterARefusal(t *testing.T) {
	model := testkit.NewModel(t)
	model.RequireKey("key-2")
	model.Reply(testkit.Text("a"))
	model.Reply(testkit.Text("b"))
	reads := 0
	e := endpointOf(model)
	e.Headers = map[string]string{"X-Title": "copane"}
	e.Key = func(context.Context) (string, error) {
		reads++
		return fmt.Sprintf("key-%d\r\n", reads), nil
	}
	r := runnerFor(t, e)
	if reads != 0 {
		t.Fatal("the key was read before any request")
	}
	var texts []string
	for range 2 {
		texts = append(texts, runRequest(t.Context(), r, session.Request{Messages: []session.Message{ask("hi")}}).text)
	}
	if reads != 2 || !slices.Equal(texts, []string{"a", "b"}) || model.Request(1).Header.Get("X-Title") != "copane" {
		t.Errorf("%d reads, replies %q, headers %v", reads, texts, model.Request(1).Header)
	}
}

func TestConnectionIsUsedAgain(t *testing.T) {
	model := testkit.NewModel(t)
	r, reused := runnerFor(t, endpointOf(model)), 0
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if info.Reused {
			reused++
		}
	}})
	const runs = 10
	for range runs {
		model.Reply(testkit.Text("hello"))
		if o := runRequest(ctx, r, session.Request{Messages: []session.Message{ask("hi")}}); o.err != nil {
			t.Fatal(o.err)
		}
	}
	if reused < runs/2 { // on a stalled machine, draining may give up now and then
		t.Errorf("%d of %d runs used a connection again", reused, runs)
	}
}

func TestProxyFromTheEnvironmentIsUsed(t *testing.T) {
	r := runnerFor(t, Endpoint{BaseURL: "http://model.invalid/v1"})
	r.http.Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if "http://"+address != os.Getenv("HTTP_PROXY") {
			return nil, errors.New("went past the proxy")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if o := runRequest(t.Context(), r, session.Request{}); o.text != "proxied http://model.invalid/v1/chat/completions" {
		t.Errorf("got %q, %v", o.text, o.err)
	}
}

func TestStopHangsUpAtOnce(t *testing.T) {
	model := testkit.NewModel(t)
	hold := model.Hold()
	model.Reply(testkit.Text("part"), hold)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := runnerFor(t, endpointOf(model)).Run(ctx, session.Request{Messages: []session.Message{ask("hi")}}, func(session.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	hold.WaitAbandoned()
}

func TestProbeEndsAtTheFirstDelta(t *testing.T) {
	model := testkit.NewModel(t)
	hold := model.Hold()
	model.Reply(testkit.Reasoning("hm"), hold)
	if err := Probe(t.Context(), endpointOf(model)); err != nil {
		t.Fatal(err)
	}
	hold.WaitAbandoned()
	model.Reply(testkit.Fail(500, "no memory"))
	_ = wantError(t, Probe(t.Context(), endpointOf(model)), "no memory")
}

func TestModels(t *testing.T) {
	for body, want := range map[string]string{
		`{"data":[{"id":"b"},{"id":"a"},{"id":"a"},{}]}`: "[a b]",
		`[{"id":"a"}]`:                               "[a]",
		"\uFEFF" + `{"data":[]}`:                     "[]",
		`{"object":"list","data":null}`:              "[]",
		`{"error":"Unexpected endpoint or method."}`: "usually ends in /v1",
		`Ollama is running`:                          "did not answer with a list of models",
		`<!doctype html>`:                            "a web page",
	} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		names, err := Models(t.Context(), Endpoint{BaseURL: address})
		if got := fmt.Sprint(names, err); !strings.Contains(got, want) || (err == nil) != (want[0] == '[') {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}
