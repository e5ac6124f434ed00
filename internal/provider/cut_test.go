package provider

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/testkit"
)

func TestCutPromptIsNoticed(t *testing.T) {
	const ollama = `data: {"system_fingerprint":"fp_ollama","choices":[]}` + "\n\n"
	words := func(tokens int) string { return strings.Repeat("the dog ", tokens/2) }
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
