//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/dev/testkit"
)

func TestAgent(t *testing.T) { acptest.Serve(t) }

const mendedLedger = "apples 3\npears 4\ntotal 7\n"

func (s *scene) openAgent(command string, flags ...string) {
	s.t.Helper()
	s.Terminal = s.user.Start(append([]string{"--acp", command}, flags...)...)
	s.WaitFor("ready")
}

// mending is an agent that edits the ledger through copane when told "mend".
func (s *scene) mending() *acptest.Agent {
	path := s.user.Path(ledgerPath)
	return acptest.New(s.t, acptest.Script{Capabilities: `{"loadSession":true}`, Turns: map[string][]acptest.Step{
		"mend": {
			acptest.Say("Looking."),
			acptest.Update(`{"sessionUpdate":"plan","entries":[{"content":"Correct the sum","priority":"high","status":"in_progress"}]}`),
			acptest.Tool("show_file", `{"path":"README.md"}`),
			acptest.Ask(`{"toolCallId":"e","kind":"edit","content":[{"type":"diff","path":%q,"oldText":%q,"newText":%q}]}`, path, ledger, mendedLedger),
			acptest.Call("fs/write_text_file", `{"path":%q,"content":%q}`, path, mendedLedger),
			acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"e","status":"completed"}`),
			acptest.Say("Mended."),
		},
		"wait":  {acptest.Say("Waiting."), acptest.AwaitCancel()},
		"hang":  {acptest.Say("Stuck."), acptest.Hang()},
		"crash": {acptest.Crash("out of \x1b[2Jcheese")},
	}})
}

func TestAChatWithAnExternalAgent(t *testing.T) {
	s := newScene(t)
	agent := s.mending()
	s.openAgent(agent.Command)
	if len(agent.Got("start")) > 0 {
		t.Error("the agent was started before any message")
	}
	s.send("mend @README.md please")
	s.waitAll(armed, "Looking.", "fake: show_file README.md", "total 7")
	s.send("and then this")
	s.WaitFor("queued")
	s.Press("ctrl+y")
	s.waitAll("Mended.", "Heard.", "ready", "fake: write_file", "Correct the sum")
	s.fileIs(ledgerPath, mendedLedger)
	s.has(agent.Got("session/prompt")[0], "# Sample")
	s.has(agent.Last("session/prompt"), "and then this", `surface=\"changes\"`)

	s.send("/compact")
	s.WaitFor("keeps its own history")
	s.Press("ctrl+c")
	s.send("wait")
	s.WaitFor("Waiting.")
	s.Press("esc")
	s.WaitFor("■ stopped")
	s.send("crash")
	s.waitAll("exit status 3", "cheese")
	s.lacks(s.Raw(), "\x1b[2Jcheese")
	s.quit()

	s.openAgent(agent.Command, "-c")
	s.Press("ctrl+c")
	s.send("again")
	s.WaitUntil(func(screen string) bool {
		return strings.Contains(screen[max(strings.Index(screen, "again"), 0):], "Heard.") && len(agent.Got("session/load")) > 0
	})
	s.lacks(agent.Last("session/prompt"), "Mended.")
	s.lacks(s.Screen(), "Replayed.")
	s.quit()
}

func TestAnExternalAgentWithoutTheInterface(t *testing.T) {
	s := newScene(t)
	agent := s.mending()
	result := s.user.Run("", "--acp", agent.Command, "-p", "mend")
	s.has(result.Stderr, "✗ edit src/ledger.txt: declined")
	s.fileIs(ledgerPath, ledger)

	result = s.user.Run("piped words", "--acp", agent.Command, "-c", "--approve", "edits", "-p", "mend")
	if result.Code != 0 || !strings.HasSuffix(result.Stdout, "\n\nMended.\n") || strings.Contains(result.Stderr, "show_widget") {
		t.Errorf("%+v", result)
	}
	s.fileIs(ledgerPath, mendedLedger)
	s.has(agent.Last("session/prompt"), "piped words")
	s.has(agent.Last("session/load"), "--socket")
	s.has(s.user.Run("", "--acp", agent.Command, "--json", "-p", "mend").Stdout, `"type":"toolCall"`, `"text":"Mended."`)
	s.has(s.user.Run("", "doctor", "--acp", agent.Command).Stdout, "fake starts and speaks ACP")

	if result = s.user.Run("", "--acp", agent.Command, "-p", "crash"); result.Code != 1 {
		t.Errorf("%+v", result)
	}
	if result = s.user.Run("", s.model.Flags("--acp", agent.Command, "-p", "hi")...); result.Code != 2 {
		t.Errorf("%+v", result)
	}
}

func TestAnAgentOnPathIsOfferedAndSaved(t *testing.T) {
	s := newScene(t)
	agent := s.mending()
	s.user.WriteFile("~/bin/codex-acp", "#!/bin/sh\nexec env "+agent.Command+"\n")
	if err := os.Chmod(s.user.Path("~/bin/codex-acp"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.user.Env = append(s.user.Env, "PATH="+s.user.Path("~/bin")+":/usr/bin:/bin")
	s.Terminal = s.user.Start()
	x, y := s.Find("agent: codex-acp")
	if len(agent.Got("start")) > 0 {
		t.Error("the agent was started before it was picked")
	}
	s.Click(x, y)
	s.WaitFor("Codex answers")
	s.send("hello")
	s.WaitFor("Heard.")
	s.quit()
	s.has(s.user.ReadFile("~/.config/copane/config.yaml"), "profile: Codex", "acp: codex-acp")
	if starts := agent.Got("start"); len(starts) != 1 || !strings.Contains(starts[0], fmt.Sprintf(`"folder":%q`, s.user.Home)) {
		t.Errorf("it should start once, and away from the project: %q", starts)
	}

	s.has(s.user.Run("", "-p", "hello").Stdout, "Heard.")
	s.model.Reply(testkit.Text("From the server."))
	s.has(s.user.Run("", s.model.Flags("-p", "hello")...).Stdout, "From the server.")
}

func TestAHungAgentEndsWithCopane(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScene(t)
			// The agent and a child of its own hold this pipe, so it closes once both are gone.
			fifo := s.user.Path("~/alive")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			s.openAgent("exec 3>'" + fifo + "'; sleep 999 >/dev/null 2>&1 & " + s.mending().Command)
			s.send("hang")
			alive, err := os.Open(fifo)
			if err != nil {
				t.Fatal(err)
			}
			defer alive.Close()
			s.WaitFor("Stuck.")
			s.Signal(signal)
			_ = alive.SetDeadline(time.Now().Add(30 * time.Second)) // not every system has deadlines for these
			if _, err := io.ReadAll(alive); err != nil {
				t.Errorf("the agent lives on: %v", err)
			}
		})
	}
}

func TestTheExampleAgentOfTheTypeScriptSDK(t *testing.T) {
	s := newScene(t)
	s.openAgent("node '" + peerFile(t, "@agentclientprotocol/sdk/dist/examples/agent.js") + "'")
	s.send("hello")
	s.waitAll(armed, "I'll help you", "agent.js: read /project/README.md", "new-host", "is outside")
	s.Press("ctrl+y")
	s.waitAll("Perfect!", "ready")
	s.send("once more")
	s.WaitFor(armed)
	s.Press("ctrl+n")
	s.waitAll("I understand you prefer", "ready")
	s.quit()
}

func TestOpencodeAsTheAgent(t *testing.T) {
	program := os.Getenv("COPANE_TEST_OPENCODE")
	if program == "" {
		t.Skip("COPANE_TEST_OPENCODE does not name the opencode program")
	}
	s := newScene(t)
	for _, off := range []string{"AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE"} {
		s.user.Env = append(s.user.Env, "OPENCODE_DISABLE_"+off+"=1")
	}
	s.user.Env = append(s.user.Env, "OPENCODE_PURE=1", "npm_config_offline=true")
	s.user.WriteFile("~/.config/opencode/opencode.json", fmt.Sprintf(`{
		"autoupdate": false, "share": "disabled", "model": "mock/%[2]s", "enabled_providers": ["mock"],
		"agent": {"title": {"disable": true}}, "permission": {"*": "ask"},
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %[1]q, "apiKey": "made-up"},
			"models": {%[2]q: {"limit": {"context": 200000, "output": 20000}}}}}}`, s.model.URL, testkit.ModelName))
	s.user.WriteFile("~/.config/copane/config.yaml", fmt.Sprintf("acp: %q\n", "'"+program+"' acp"))

	// Its first start is slow, so that is left to a run with no screen to wait on.
	s.model.Reply(testkit.Reasoning("Hm."), testkit.Text("Hello from opencode."))
	if result := s.user.Run("", "-p", "remember the word quince"); result.Stdout != "Hello from opencode.\n" {
		t.Fatalf("%+v", result)
	}

	s.model.Reply(call("copane_show_file", "path", "README.md"))
	s.model.Reply(call("read", "filePath", s.user.Path(ledgerPath)))
	s.model.Reply(call("edit", "filePath", s.user.Path(ledgerPath), "oldString", "total 8", "newString", "total 7"))
	s.model.Reply(call("bash", "command", "echo ripe", "description", "Say it"))
	s.model.Reply(testkit.Text("All done."))
	s.Terminal = s.user.Start("-c")
	s.WaitFor("Hello from opencode.")
	s.send("mend the ledger")
	s.WaitFor("opencode: show_file README.md")
	s.waitAll(armed, "opencode edit", "total 7")
	s.Press("ctrl+y")
	s.waitAll(armed, "opencode execute", "echo ripe")
	s.Press("ctrl+y")
	s.lacks(s.waitAll("All done.", "ready"), "handed", "✗", "cannot be undone")
	s.fileIs(ledgerPath, mendedLedger)
	last := s.model.Request(6)
	s.has(last.Result("bash"), "ripe")
	s.has(last.Texts("user")[0], "quince")
	s.lacks(last.LastUser(), "quince")

	hold := s.model.Hold()
	s.model.Reply(testkit.Text("Half"), hold)
	s.send("go on")
	hold.WaitReached()
	s.Press("esc")
	hold.WaitAbandoned()
	s.quit()
}

func TestACommandThatAnExternalAgentRanUnaskedDoesNotCountAsDeclined(t *testing.T) {
	s := newScene(t)
	agent := acptest.New(t, acptest.Script{
		Session: `"modes":{"currentModeId":"default","availableModes":[{"id":"default","name":"Default"}]}`,
		Turns: map[string][]acptest.Step{"go": {
			acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":"a","title":"make","kind":"execute",` +
				`"status":"completed","rawInput":{"command":"make"}}`),
			acptest.Say("Made."),
		}},
	})
	result := s.user.Run("", "--acp", agent.Command, "-p", "go")
	if s.has(result.Stderr, `ran "make" without asking`); result.Code != 0 {
		t.Errorf("%+v", result)
	}
}
