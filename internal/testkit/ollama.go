package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

// The models of [Ollama]. Neither reasons or sees images.
const (
	OllamaPlain = "plain" // takes no tools
	OllamaTools = "tools"
)

const toolsTemplate = `{{ range .Tools }}{{ . }}{{ end }}{{ range .Messages }}{{ .Role }}: {{ .Content }}` +
	`{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}{{ end }}`

// Ollama starts a real Ollama with a window of this many tokens, for as long as
// the test lasts, and returns its base URL. It downloads nothing. It skips the test
// unless COPANE_TEST_OLLAMA names the program and COPANE_TEST_LLAMA_MODEL a GGUF file.
func Ollama(t testing.TB, window int) string {
	t.Helper()
	program, model := os.Getenv("COPANE_TEST_OLLAMA"), os.Getenv("COPANE_TEST_LLAMA_MODEL")
	if program == "" || model == "" {
		t.Skip("set COPANE_TEST_OLLAMA and COPANE_TEST_LLAMA_MODEL to run against Ollama")
	}
	home, host := t.TempDir(), "127.0.0.1:"+freePort(t)
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env = append(os.Environ(), "HOME="+home, "OLLAMA_MODELS="+filepath.Join(home, "models"), "OLLAMA_HOST="+host,
			"OLLAMA_CONTEXT_LENGTH="+strconv.Itoa(window), "OLLAMA_NO_CLOUD=1")
		return cmd
	}
	startServer(t, command("serve"), "http://"+host)

	for name, template := range map[string]string{OllamaPlain: "{{ .Prompt }}", OllamaTools: toolsTemplate} {
		recipe := filepath.Join(home, name)
		text := fmt.Sprintf("FROM \"%s\"\nPARAMETER num_predict 20\nPARAMETER num_thread 1\nTEMPLATE \"\"\"%s\"\"\"\n", model, template)
		if err := os.WriteFile(recipe, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if output, err := command("create", name, "--file", recipe).CombinedOutput(); err != nil {
			t.Fatalf("ollama create: %v\n%s", err, output)
		}
	}
	return "http://" + host + "/v1"
}
