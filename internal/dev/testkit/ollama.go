package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// The models of [Ollama]. None reasons or sees images.
const (
	OllamaPlain = "plain" // takes no tools
	OllamaTools = "tools"
	OllamaSmol  = "smol" // of [OllamaWithWeights]
)

const toolsTemplate = `{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}` +
	`{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}{{ end }}`

// smolTemplate gives SmolLM2 its tools in the form that its publisher shows.
const smolTemplate = `<|im_start|>system
{{ .System }}{{ if .Tools }}

You have access to the following tools:
<tools>[{{ range $i, $tool := .Tools }}{{ if $i }}, {{ end }}{{ $tool }}{{ end }}]</tools>

To call one, answer in this format:
<tool_call>[{"name": "func_name", "arguments": {"argument": "value"}}]</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range .ToolCalls }}` +
	`{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ else if ne .Role "system" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
`

// Ollama starts a real Ollama with a window of this many tokens, or its default for 0, for as long as
// the test lasts, and returns its base URL. It downloads nothing. It skips the test
// unless COPANE_TEST_OLLAMA names the program and COPANE_TEST_LLAMA_MODEL a GGUF file.
func Ollama(t testing.TB, window int) string {
	t.Helper()
	model := os.Getenv("COPANE_TEST_LLAMA_MODEL")
	if model == "" {
		t.Skip("set COPANE_TEST_OLLAMA and COPANE_TEST_LLAMA_MODEL to run against Ollama")
	}
	o := startOllama(t, window)
	o.create(OllamaPlain, model, "{{ .Prompt }}", "num_predict 20")
	o.create(OllamaTools, model, toolsTemplate, "num_predict 20")
	return "http://" + o.host + "/v1"
}

// OllamaWithWeights is [Ollama] with its default window and the model [OllamaSmol]. It skips the test unless
// COPANE_TEST_SMOLLM names a folder with the files of a SmolLM2 Instruct model.
func OllamaWithWeights(t testing.TB) string {
	t.Helper()
	weights := os.Getenv("COPANE_TEST_SMOLLM")
	if weights == "" {
		t.Skip("set COPANE_TEST_OLLAMA and COPANE_TEST_SMOLLM to run a model with real weights")
	}
	o := startOllama(t, 0)
	o.create(OllamaSmol, weights, smolTemplate, "num_predict 100", "temperature 0")
	return "http://" + o.host + "/v1"
}

type ollama struct {
	t                   testing.TB
	program, home, host string
	window              int
}

func startOllama(t testing.TB, window int) *ollama {
	t.Helper()
	program := os.Getenv("COPANE_TEST_OLLAMA")
	if program == "" {
		t.Skip("set COPANE_TEST_OLLAMA to run against Ollama")
	}
	o := &ollama{t, program, t.TempDir(), "127.0.0.1:" + freePort(t), window}
	startServer(t, o.command("serve"), "http://"+o.host)
	return o
}

func (o *ollama) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(o.t.Context(), o.program, args...)
	cmd.Env = []string{"HOME=" + o.home, "PATH=" + os.Getenv("PATH"), "OLLAMA_HOST=" + o.host, "OLLAMA_NO_CLOUD=1"}
	if o.window > 0 {
		cmd.Env = append(cmd.Env, "OLLAMA_CONTEXT_LENGTH="+strconv.Itoa(o.window))
	}
	return cmd
}

// create imports a model. It gets one thread, as several wait for each other on a busy machine.
func (o *ollama) create(name, weights, template string, parameters ...string) {
	o.t.Helper()
	text := fmt.Sprintf("FROM \"%s\"\nTEMPLATE \"\"\"%s\"\"\"\nPARAMETER num_thread 1\n", weights, template)
	for _, parameter := range parameters {
		text += "PARAMETER " + parameter + "\n"
	}
	recipe := filepath.Join(o.home, name)
	if err := os.WriteFile(recipe, []byte(text), 0o600); err != nil {
		o.t.Fatal(err)
	}
	if output, err := o.command("create", name, "--file", recipe).CombinedOutput(); err != nil {
		o.t.Fatalf("ollama create: %v\n%s", err, output)
	}
}
