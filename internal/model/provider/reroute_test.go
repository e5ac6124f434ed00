package provider

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

// An openAIServer refuses tools on chat completions unless reasoning is off, as OpenAI's current models do.
type openAIServer struct {
	lacksResponses bool
	routes         []string
}

func (s *openAIServer) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	data, _ := io.ReadAll(r.Body)
	body, route := string(data), path.Base(r.URL.Path)
	s.routes = append(s.routes, route)
	switch {
	case route == "responses" && s.lacksResponses:
		http.NotFound(w, r)
	case route == "responses":
		fmt.Fprint(w, wholeResponse)
	case strings.Contains(body, `"tools"`) && !strings.Contains(body, `"reasoning_effort":"none"`):
		const said = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. " +
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'."
		http.Error(w, refuse(400, said).body, http.StatusBadRequest)
	default:
		fmt.Fprint(w, dialectOf(wireChat).unstreamed)
	}
}

func withTools(messages ...session.Message) session.Request {
	return session.Request{Tools: readFileTool, Messages: messages}
}

// A redirected transport takes every request to one test server.
type redirected struct{ to *url.URL }

func (d redirected) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = d.to.Scheme, d.to.Host
	return http.DefaultTransport.RoundTrip(r)
}

func TestOpenAIsOwnHostGetsResponsesAtOnce(t *testing.T) {
	var s openAIServer
	address, _ := url.Parse(serve(t, s.serve))
	r := runnerFor(t, Endpoint{BaseURL: "https://" + hostOpenAI + "/v1", Model: "m"})
	r.http.Transport = redirected{address}
	if wantWarnings(t, runRequest(t.Context(), r, withTools(ask("hi")))); fmt.Sprint(s.routes) != "[responses]" {
		t.Errorf("asked %s", s.routes)
	}
}

func TestARefusalThatNamesResponsesIsFollowedAndStored(t *testing.T) {
	var s openAIServer
	e := Endpoint{BaseURL: serve(t, s.serve) + "/v1", Model: "m"}
	first := runRequest(t.Context(), runnerFor(t, e), withTools(ask("hi")))
	wantWarnings(t, first)
	wantWarnings(t, runRequest(t.Context(), runnerFor(t, e), withTools(answered(t, first)...)))
	if fmt.Sprint(s.routes) != "[completions responses responses]" {
		t.Errorf("asked %s", s.routes)
	}
}

func TestWithoutResponsesToolsWinOverReasoning(t *testing.T) {
	s := openAIServer{lacksResponses: true}
	r := runnerFor(t, Endpoint{BaseURL: serve(t, s.serve) + "/v1", Model: "m"})
	wantWarnings(t, runRequest(t.Context(), r, withTools(ask("hi"))), "only without reasoning")
	wantWarnings(t, runRequest(t.Context(), r, withTools(ask("hi"))))
	if fmt.Sprint(s.routes) != "[completions responses completions completions completions]" {
		t.Errorf("asked %s", s.routes)
	}
}

func TestCheckAsksWithATool(t *testing.T) {
	s := newServer(t, wireChat, refuse(400, "This deployment cannot run that."))
	_, err := Check(t.Context(), s.Endpoint)
	_ = wantError(t, err, "cannot run that")
	holds(t, s.last(), `"tools"`)

	s.script(refuse(400, "m does not support tools"))
	if report, err := Check(t.Context(), s.Endpoint); err != nil || len(report.Warnings) != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}
