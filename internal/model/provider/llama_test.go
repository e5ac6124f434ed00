package provider

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

var readFileTool = []surfaces.Tool{{Name: "read_file", Description: "Read a file", Parameters: json.RawMessage(
	`{"type":"object","properties":{"path":{"type":"string","enum":["README.md"]}},"required":["path"],"additionalProperties":false}`)}}

// forcedCall adds to a request what makes a model of random weights call a
// tool: a grammar, and a push towards the tokens that open a call and end the reply.
type forcedCall struct{ http.RoundTripper }

func (f forcedCall) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodPost {
		return f.RoundTripper.RoundTrip(r)
	}
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	data = append([]byte(`{"tool_choice":"required","parallel_tool_calls":false,"seed":1,"logit_bias":{"262":60,"260":30},`), data[1:]...)
	r = r.Clone(r.Context())
	r.Body, r.ContentLength, r.GetBody = io.NopCloser(bytes.NewReader(data)), int64(len(data)), nil
	return f.RoundTripper.RoundTrip(r)
}

func TestLlamaCpp(t *testing.T) {
	const window = 2048
	address := testkit.Llama(t, window)
	for _, provider := range []string{wireChat, wireResponses, wireAnthropic} {
		t.Run(provider, func(t *testing.T) {
			tryLlama(t, Endpoint{Provider: provider, BaseURL: address, Model: "tiny", Effort: "low", MaxOutput: 200}, window)
		})
	}
}

func tryLlama(t *testing.T, e Endpoint, window int) {
	t.Run("knows its window", func(t *testing.T) {
		if got := Window(t.Context(), e); got != window {
			t.Errorf("got %d", got)
		}
	})
	t.Run("chats without vision", func(t *testing.T) {
		wantWarnings(t, run(t, e, carrying(paper, picture)), "cannot see images")
	})
	t.Run("lists its model and answers a probe", func(t *testing.T) {
		if names, err := Models(t.Context(), e); err != nil || len(names) != 1 {
			t.Errorf("got %q, %v", names, err)
		}
		if err := Probe(t.Context(), e); err != nil {
			t.Error(err)
		}
	})
	t.Run("streams text and usage", func(t *testing.T) {
		if o := run(t, e); o.err != nil || o.text == "" || o.Usage == nil || o.Usage.Input == 0 || o.Usage.Output < len(o.text) {
			t.Errorf("got %+v", o)
		}
	})
	t.Run("accepts failed turns, calls and results", func(t *testing.T) {
		o := runRequest(t.Context(), runnerFor(t, e), session.Request{Instructions: "rules", Tools: readFileTool, Messages: awkwardHistory})
		if o.err != nil || o.Usage.Input < 500 {
			t.Errorf("got %+v, %+v", o, o.Usage)
		}
	})
	t.Run("reports an overflow", func(t *testing.T) {
		if failure := wantError(t, run(t, e, ask(strings.Repeat("word ", window))).err); !failure.Overflow || failure.Window != window {
			t.Errorf("got %+v", *failure)
		}
	})
}

func TestLlamaCppMakesACallAndTakesItBack(t *testing.T) {
	address := testkit.Llama(t, 2048)
	for _, provider := range []string{wireChat, wireResponses} { // its Messages endpoint passes on no logit_bias
		t.Run(provider, func(t *testing.T) {
			e := Endpoint{Provider: provider, BaseURL: address, Model: "tiny"}
			r := runnerFor(t, e)
			r.http.Transport = forcedCall{r.http.Transport}
			o := runRequest(t.Context(), r, session.Request{Tools: readFileTool, Messages: []session.Message{ask("read it")}})
			if o.Stop != session.StopToolUse || len(o.ToolCalls) != 1 || o.ToolCalls[0].Name != "read_file" || string(o.ToolCalls[0].Args) != `{"path":"README.md"}` {
				t.Fatalf("got %+v", o)
			}
			if next := runRequest(t.Context(), runnerFor(t, e), session.Request{Tools: readFileTool, Messages: answered(t, o)}); next.err != nil {
				t.Error(next.err)
			}
		})
	}
}
