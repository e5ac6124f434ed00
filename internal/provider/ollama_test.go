package provider

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/testkit"
	"github.com/copane/copane/session"
)

func TestOllama(t *testing.T) {
	const window = 2048
	e := Endpoint{BaseURL: testkit.Ollama(t, window), Model: testkit.OllamaPlain}

	t.Run("lists its models, and names them for a wrong one", func(t *testing.T) {
		if names, err := Models(t.Context(), e); err != nil || len(names) != 2 {
			t.Errorf("got %q, %v", names, err)
		}
		_ = wantError(t, run(t, Endpoint{BaseURL: e.BaseURL, Model: "nope"}).err, "does not know the model", testkit.OllamaPlain)
	})
	t.Run("streams text and usage, and then knows its window", func(t *testing.T) {
		o := run(t, e)
		if wantWarnings(t, o); o.Usage.Input == 0 || o.Usage.Output < len(o.text) || o.Usage.Output == 0 || Window(t.Context(), e) != window {
			t.Errorf("got %+v, and a window of %d", o, Window(t.Context(), e))
		}
	})
	t.Run("accepts failed turns, calls and results", func(t *testing.T) {
		r := runnerFor(t, Endpoint{BaseURL: e.BaseURL, Model: testkit.OllamaTools})
		o := runRequest(t.Context(), r, session.Request{Instructions: "rules", Tools: readFileTool, Messages: awkwardHistory})
		if wantWarnings(t, o); o.Usage.Input < 300 {
			t.Errorf("got %+v", o.Usage)
		}
	})
	t.Run("chats without tools, reasoning or vision", func(t *testing.T) {
		keen := e
		keen.Effort = "high"
		r, request := runnerFor(t, keen), session.Request{Tools: readFileTool, Messages: append([]session.Message{carrying(picture, scan)}, awkwardHistory...)}
		wantWarnings(t, runRequest(t.Context(), r, request), "Tools are off", `effort "high"`, "cannot see images", "takes no PDFs")
		wantWarnings(t, runRequest(t.Context(), r, request))
	})
	t.Run("is caught cutting the prompt, and only then", func(t *testing.T) {
		r := runnerFor(t, e)
		for range 2 { // the second time from its cache
			wantWarnings(t, runOn(t, r, ask(strings.Repeat("word ", window/8))))
		}
		wantWarnings(t, runOn(t, r, ask(strings.Repeat("word ", 2*window))), "read 2048 of")
	})
}
