package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func answering(t *testing.T, status int, body string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func TestFailuresNameTheCauseAndTheNextStep(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		retry      bool
	}{
		{404, "404 page not found", "usually ends in /v1: try http://127.0.0.1", false},
		{404, `{"error":{"message":"File Not Found","type":"not_found_error"}}`, "usually ends in /v1", false},
		{200, `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`, "usually ends in /v1", false},
		{200, "\n<!doctype html><p>Sign in", "a web page, not JSON", false},
		{200, `{"hello":1}`, "not a chat reply", false},
		{200, "", "without a model's reply", true},
		{200, "data: [DONE]\n\n", "an empty reply", true},
		{502, "<html>Bad gateway</html>", "failed to answer (502: a web page, not JSON)", true},
		{503, `{"error":{"message":"Loading model"}}`, "Loading model", true},
		{401, "", "no key is set", false},
		{403, `{"detail":"not for you"}`, "not for you", false},
		{400, `[{"error":{"message":"API key not valid."}}]`, "COPANE_API_KEY", false},
		{429, `{"error":{"message":"pay up","code":"insufficient_quota"}}`, "Add credit", false},
		{413, "", "smaller attachments", false},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"bad schema"}}}`, "bad schema", false},
		{400, `{"message":"\u001b[2Jwiped"}`, "␛[2Jwiped", false},
		{500, strings.Repeat("x", 1<<20), "x…", true},
	} {
		e := wantError(t, run(t, Endpoint{BaseURL: answering(t, c.status, c.body)}).err, c.want)
		if e.Retryable != c.retry || e.Overflow || c.status != 200 && e.Status != c.status || len(e.Error()) > 700 {
			t.Errorf("%d %.40s: got %+v", c.status, c.body, *e)
		}
	}
}

func TestOverflowIsRecognisedWithItsWindow(t *testing.T) {
	for message, window := range map[string]int{
		"request (10020 tokens) exceeds the available context size (2048 tokens), try increasing it":  2048,
		"This model's maximum context length is 8192 tokens. However, you requested 9000":             8192,
		"prompt is too long: 210000 tokens > 200000 maximum":                                          200000,
		"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).":     1048576,
		"input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000":                 200000,
		"Your input exceeds the context window of this model. Please adjust your input and try again": 0,

		"You passed 9000 input tokens. However, the model's context length is only 8192 tokens": 8192,
		"Please reduce the length of the messages or completion.":                               0,
		"The input (9000 tokens) is longer than the model's context length (8192 tokens).":      8192,
		"Prompt too long":           0,
		"Prompt exceeds max length": 0,
		"prompt too long; exceeded max context length by 808 tokens":                          0,
		"Input length (9000) exceeds model's maximum context length (8192).":                  8192,
		"Input length 9000 exceeds the maximum allowed input length of 8,192 tokens.":         8192,
		"This model's maximum prompt length is 8192 but the request contains 9000 tokens":     8192,
		"prompt token count of 9000 exceeds the limit of 8192":                                8192,
		"Your request exceeded model token limit: 8192 (requested: 9000)":                     8192,
		"Prompt has 9,000 tokens, but the configured context size is 8,192 tokens":            8192,
		"Prompt contains 9000 tokens, too large for model with 8192 maximum context length":   8192,
		"Range of input length should be [1, 8192]":                                           8192,
		"invalid params, context window exceeds limit":                                        0,
		"litellm.ContextWindowExceededError: Context Window exceeded for given call.":         0,
		"Upstream request failed: [invalid_request_error] decoded body exceeds 5033164 bytes": 0,
	} {
		if e := wantError(t, play(t, testkit.Fail(400, message)).err, "too long"); !e.Overflow || e.Window != window || e.Retryable {
			t.Errorf("%s: got %+v", message, *e)
		}
	}
}

func TestARequestOverAMinutesAllowanceIsAnOverflow(t *testing.T) {
	const limit = "Request too large for m on tokens per min (TPM): Limit 30000, "
	for _, status := range []int{http.StatusTooManyRequests, http.StatusRequestEntityTooLarge} {
		e := wantError(t, play(t, testkit.Fail(status, limit+"Requested 37313.")).err, "in a minute")
		if !e.Overflow || e.Window != 30000 || e.Retryable {
			t.Errorf("%d: got %+v", status, *e)
		}
	}
	for _, message := range []string{limit + "Used 25000, Requested 8000.", "Too many tokens, please wait"} {
		if e := wantError(t, play(t, testkit.Fail(429, message)).err); e.Overflow || !e.Retryable {
			t.Errorf("%s: got %+v", message, *e)
		}
	}
}

func TestOnlyWhatContentCanCauseIsARefusal(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    bool
	}{
		{400, "Content Exists Risk", true}, {403, "blocked", true}, {413, "large", true},
		{401, "bad key", false}, {400, "prompt is too long", false}, {400, "credit balance is too low", false}, {404, "no route", false},
	} {
		if err := play(t, testkit.Fail(c.status, c.message)).err; errors.Is(err, session.ErrRefused) != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRateLimitCarriesItsWait(t *testing.T) {
	limited := func(after string) *Error {
		return wantError(t, play(t, testkit.Header("Retry-After", after), testkit.Fail(429, "slow down")).err, "slow down")
	}
	if e := limited("2"); !e.Retryable || e.RetryAfter != 2*time.Second || !strings.Contains(e.Error(), "in 2s") {
		t.Errorf("got %+v", *e)
	}
	if e := limited(time.Now().Add(5 * time.Hour).UTC().Format(http.TimeFormat)); e.Retryable || e.RetryAfter < 4*time.Hour {
		t.Errorf("got %+v", *e)
	}
	if e := limited("soon"); !e.Retryable || e.RetryAfter != 0 {
		t.Errorf("got %+v", *e)
	}
}

func TestUnknownModelListsTheServersOwn(t *testing.T) {
	model := testkit.NewModel(t)
	model.Serve("llama", "qwen3:8b")
	_ = wantError(t, run(t, Endpoint{BaseURL: model.URL, Model: "qwen"}).err, `does not know the model "qwen"`, "has: qwen3:8b, llama.")
}

func TestServerThatCannotBeReached(t *testing.T) {
	for want, failure := range map[string]error{
		"Cannot reach http://127.0.0.1:1/v1 (connection refused). Start": &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED},
		"Cannot find the host of http://127.0.0.1:1/v1 (no such host)":   &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host"}},
		"Check HTTPS_PROXY": &net.OpError{Op: "proxyconnect", Err: syscall.ECONNREFUSED},
	} {
		r := runnerFor(t, Endpoint{BaseURL: "http://me:hunter2@127.0.0.1:1/v1?key=hunter2"})
		r.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, failure }
		if e := wantError(t, runRequest(t.Context(), r, session.Request{}).err, want); strings.Contains(e.Error(), "hunter2") {
			t.Error(e)
		}
	}
}

func TestTLSFailures(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_ = wantError(t, run(t, Endpoint{BaseURL: server.URL}).err, "certificate", "not trusted")
	plain := strings.Replace(answering(t, 200, ""), "http:", "https:", 1)
	_ = wantError(t, run(t, Endpoint{BaseURL: plain}).err, "with http:// instead")
}

func TestKeyNeverAppearsInAnError(t *testing.T) {
	const key = "sk-hunter2/+=tail"
	for _, status := range []int{200, 401, 404, 500} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":%q}`, fmt.Sprint(r.URL, r.Header["Authorization"], r.Header["Api-Key"]))
		})
		for _, e := range []Endpoint{
			{BaseURL: address, Key: fixedKey(key)},
			{BaseURL: address + "/" + key, Key: fixedKey(key)},
			{BaseURL: address + "?api_key=" + url.QueryEscape(key)},
			{BaseURL: address, Headers: map[string]string{"Api-Key": key}},
			{BaseURL: address, Key: fixedKey(key + "\nsecond line")},
			{BaseURL: answering(t, status, `{"error":"`+strings.Repeat("x", maxQuote-12)+key+`"}`), Key: fixedKey(key)},
		} {
			if got := fmt.Sprintf("%+v", *wantError(t, run(t, e).err)); strings.Contains(got, "hunter2") {
				t.Error(got)
			}
		}
	}
}

func TestKeyFailuresNameItsSource(t *testing.T) {
	model := testkit.NewModel(t)
	model.RequireKey("right")
	e := endpointOf(model)
	e.KeySource, e.Key = "MY_KEY", fixedKey("wrong")
	_ = wantError(t, run(t, e).err, "refused the key from MY_KEY", "401")
	e.Key = fixedKey("")
	_ = wantError(t, run(t, e).err, "the key from MY_KEY is empty")
	e.Key = func(context.Context) (string, error) { return "", errors.New("the vault is locked") }
	_ = wantError(t, run(t, e).err, "MY_KEY", "the vault is locked")
}

func TestRedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server got the request") })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away/chat/completions":
			http.Redirect(w, r, other+"/v1", http.StatusTemporaryRedirect)
		case "/moved/chat/completions":
			http.Redirect(w, r, "/here", http.StatusPermanentRedirect)
		default:
			fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, r.Header.Get("Authorization"))
		}
	})
	_ = wantError(t, run(t, Endpoint{BaseURL: address + "/away", Key: fixedKey("hunter2")}).err, "redirects to "+other)
	if o := run(t, Endpoint{BaseURL: address + "/moved", Key: fixedKey("hunter2")}); o.text != "Bearer hunter2" {
		t.Errorf("got %+v", o)
	}
}
