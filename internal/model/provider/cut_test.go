package provider

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func words(tokens int) string { return strings.Repeat("the dog ", tokens/2) }

func TestCutPromptIsNoticed(t *testing.T) {
	const ollama = `data: {"system_fingerprint":"fp_ollama","choices":[]}` + "\n\n"
	for name, c := range map[string]struct {
		prompt, opening string
		read, window    int
		warnings        []string
	}{
		"cut to the window":       {words(8000), "", 2048, 2048, []string{"OLLAMA_CONTEXT_LENGTH"}},
		"cut by a quarter":        {words(11300), "", 8192, 8192, []string{"it read 8192 of about 11300 tokens"}},
		"one token kept back":     {words(11300), "", 8191, 8192, []string{"it read 8191"}},
		"older messages left out": {words(8000), ollama, 40, 0, []string{"it read 40 of about 8000 tokens"}},
		"read whole":              {words(8000), ollama, 7000, 0, nil},
		"round by chance":         {words(8000), "", 8192, 0, nil},
		"counted another way":     {words(11300), "", 8200, 0, nil},
		"mostly indentation":      {strings.Repeat("x"+strings.Repeat(" ", 31), 1000), ollama, 2048, 0, nil},
	} {
		t.Run(name, func(t *testing.T) {
			model := testkit.NewModel(t)
			r := runnerFor(t, endpointOf(model))
			for _, want := range [][]string{c.warnings, nil} {
				model.Reply(testkit.Raw(c.opening), testkit.Text("ok"), testkit.Usage(c.read, 1))
				o := runOn(t, r, ask(c.prompt))
				if wantWarnings(t, o, want...); o.Window != c.window || o.PromptCut != (c.window > 0) {
					t.Errorf("got a window of %d, cut: %v", o.Window, o.PromptCut)
				}
			}
		})
	}
}

func TestMadeUpCountsSetNoReplyAside(t *testing.T) {
	for name, c := range map[string]struct {
		counts [2]int // for prompts of 2,300 and 11,300 tokens
		cut    bool
	}{
		"always 2,048":   {[2]int{2048, 2048}, false},
		"always 8,192":   {[2]int{8192, 8192}, false},
		"rounded down":   {[2]int{2048, 8192}, false},
		"true, then cut": {[2]int{2500, 8192}, true},
	} {
		t.Run(name, func(t *testing.T) {
			model := testkit.NewModel(t)
			request := session.Request{Instructions: words(2200)}
			for i, tokens := range []int{100, 9000} {
				model.Reply(testkit.Text("ok"), testkit.Usage(c.counts[i], 1))
				request.Messages = append(request.Messages, ask(words(tokens)))
				o := runRequest(t.Context(), runnerFor(t, endpointOf(model)), request) // a new runner, as after -c
				if want := c.cut && i == 1; o.err != nil || o.PromptCut != want {
					t.Fatalf("reply %d: cut is %v, and the error %v", i, o.PromptCut, o.err)
				}
				reply := session.Message{Role: session.Assistant, Text: o.text, Extra: o.Extra}
				request.Messages = append(request.Messages, reply)
			}
		})
	}
}

func TestNoDecisionRestsOnACutPrompt(t *testing.T) {
	model := testkit.NewModel(t)
	model.Reply(testkit.Text("A"), testkit.Usage(8192, 1))
	request := session.Request{Messages: []session.Message{ask(words(11300))}}
	_, err := RunWithLogprobs(t.Context(), endpointOf(model), request)
	_ = wantError(t, err, "at most 8192 tokens")
}
