package provider

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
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
		r := runnerFor(t, Endpoint{BaseURL: e.BaseURL, Model: testkit.OllamaTools, Window: window})
		o := runRequest(t.Context(), r, session.Request{Instructions: "rules", Tools: readFileTool, Messages: awkwardHistory})
		if wantWarnings(t, o, "only 2048 tokens"); o.Usage.Input < 300 {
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
	long := ask(strings.Repeat("word ", 2*window))
	t.Run("refuses a prompt that is too long", func(t *testing.T) {
		failure := wantError(t, run(t, e, long).err, "context_window")
		if !failure.Overflow || failure.Window != window {
			t.Errorf("got %+v", *failure)
		}
	})
	t.Run("is caught cutting it on chat completions, and only then", func(t *testing.T) {
		r := runnerFor(t, e)
		r.learned.flags |= viaChat
		for range 2 { // the second time from its cache
			wantWarnings(t, runOn(t, r, ask(strings.Repeat("word ", window/8))))
		}
		o := runOn(t, r, long)
		if wantWarnings(t, o, "read 2048 of"); !o.PromptCut || o.Window != window {
			t.Errorf("got %+v", o)
		}
	})
}

func TestOllamaAtItsDefaultWindowReadsALongerPrompt(t *testing.T) {
	e := Endpoint{BaseURL: testkit.Ollama(t, 0), Model: testkit.OllamaPlain}
	r := runnerFor(t, e)
	o := runOn(t, r, ask(strings.Repeat("word ", 900))) // a token for each byte
	if wantWarnings(t, o); o.Usage.Input <= ollamaDefault || r.loadedWindow(t.Context()) != ollamaFirst {
		t.Errorf("it read %d tokens, in a window of %d", o.Usage.Input, r.loadedWindow(t.Context()))
	}
}
