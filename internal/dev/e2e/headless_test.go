//go:build unix

package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func (s *scene) run(want int, stdin string, args ...string) testkit.Result {
	s.t.Helper()
	result := s.user.Run(stdin, args...)
	if result.Code != want {
		s.t.Errorf("%q: exit code %d, want %d\n%s", args, result.Code, want, result.Stderr)
	}
	return result
}

func (s *scene) ask(want int, stdin string, args ...string) testkit.Result {
	s.t.Helper()
	return s.run(want, stdin, s.model.Flags(args...)...)
}

func TestTheAnswerGoesToStdoutAndPipedInputIsOnlyData(t *testing.T) {
	s := newScene(t)
	s.model.Reply(call("read_file", "path", "README.md"))
	s.model.Reply(testkit.Text("Seven\r"), testkit.Text("\nin all.\x1b[2J"))
	result := s.ask(0, "piped @README.md\r\n", "-p", "sum @src/ledger.txt:1-2.")
	if result.Stdout != "Seven\nin all.␛[2J\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	s.has(result.Stderr, "✓ read_file README.md")
	sent := s.model.Request(1).LastUser()
	s.has(sent, "piped @README.md\n", "pears 4")
	s.lacks(sent, "total 8", "# Sample")

	s.model.Reply(testkit.Text("Again."))
	s.ask(0, "", "-c", "-p", "more")
	s.has(s.model.Request(3).Texts("assistant")[1], "Seven")
}

func TestWhateverWouldAskIsDeclinedWithoutAScreen(t *testing.T) {
	s := newScene(t)
	for _, mode := range []string{"ask", "edits"} {
		s.fileIs(ledgerPath, ledger)
		s.model.Reply(fixTotal(), call("run_command", "command", "true"))
		s.model.Reply(testkit.Text("Finished."))
		s.has(s.ask(4, "", "-p", "go", "--approve", mode).Stderr, "✗ run_command", "--approve")
	}
	s.has(s.model.Request(2).Result("edit_file"), "APPROVAL_REQUIRED")
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")
}

func TestJSONEvents(t *testing.T) {
	s := newScene(t)
	s.model.Reply(testkit.Reasoning("hm"), call("list_files"), testkit.Usage(10, 1))
	s.model.Reply(testkit.Text("a\x1b\u009b"), testkit.Usage(20, 2))
	result := s.ask(0, "", "-p", "go", "--json")
	s.lacks(result.Stdout, "\x1b", "\u009b")
	var types []string
	var last struct {
		Type, Status, Text string
		Usage              struct{ Input, Output int }
	}
	for line := range strings.Lines(result.Stdout) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			t.Fatal(err)
		}
		types = append(types, last.Type)
	}
	if strings.Join(types, " ") != "start reasoning toolCall toolResult text done" || last.Status != "done" || last.Text != "a\x1b\u009b" || last.Usage.Input != 30 {
		t.Errorf("got\n%s", result.Stdout)
	}
}

func TestExitCodes(t *testing.T) {
	s := newScene(t)
	s.has(s.run(2, "", "-p", "it's me").Stderr, `copane --base-url http://localhost:11434/v1 --model NAME -p 'it'\''s me'`)
	s.has(s.ask(2, "").Stderr, "needs a terminal")
	s.has(s.run(2, "", "--modle", "x").Stderr, "did you mean --model?")
	s.has(s.ask(2, "", "-p", "x", "--approve", "edit").Stderr, `--approve: "edit"`, `"edits"`)
	s.has(s.ask(2, "", "-p", "x", "nowhere").Stderr, "nowhere")
	s.has(s.ask(2, "", "-p", "x", "--resume", "abc").Stderr, "no such conversation")
	s.has(s.ask(2, "", "-p", " ").Stderr, "nothing to send")

	s.model.Reply(testkit.Text("Half"), testkit.Cut())
	s.ask(1, "", "-p", "x")

	hold := s.model.Hold()
	s.model.Reply(hold)
	job := s.user.Spawn("", s.model.Flags("-p", "x")...)
	hold.WaitReached()
	job.Signal(syscall.SIGINT)
	if code := job.Wait().Code; code != 130 {
		t.Errorf("exit code %d after SIGINT", code)
	}

	s.user.WriteFile("~/.config/copane/config.yaml", "max_steps: 1\n")
	s.model.Reply(call("list_files"))
	s.has(s.ask(3, "", "-p", "x").Stderr, "max_steps")

	s.user.WriteFile("~/.config/copane/config.yaml", "\xef\xbb\xbf\r\nmodle: x\r\n")
	s.has(s.ask(2, "", "-p", "x").Stderr, `config.yaml:2: unknown key "modle"; did you mean "model"?`)
}

func TestFlagsOutrankTheEnvironmentWhichOutranksTheFile(t *testing.T) {
	s := newScene(t)
	other := testkit.NewModel(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "profile: p\nprofiles:\n  p:\n    base_url: "+s.model.URL+"\n    model: file\n    api_key_command: echo sk-$((6*7))\n")
	for i, want := range []string{"file", "variable", "flag"} {
		args := []string{"-p", "x"}
		switch want {
		case "variable":
			s.user.Env = append(s.user.Env, "COPANE_MODEL=variable")
		case "flag":
			args = append(args, "--model", "flag")
		}
		s.model.Reply(testkit.Text("ok"))
		s.run(0, "", args...)
		if request := s.model.Request(i + 1); request.Model != want || request.Header.Get("Authorization") != "Bearer sk-42" {
			t.Errorf("model %q, want %q; headers %v", request.Model, want, request.Header)
		}
	}
	other.Reply(testkit.Text("ok"))
	s.run(0, "", other.Flags("-p", "x")...)
	if key := other.Request(1).Header.Get("Authorization"); key != "" {
		t.Errorf("another server was given the key: %q", key)
	}
	s.lacks(s.user.ReadFile("~/.local/share/copane/copane.db"), "sk-42")
}
