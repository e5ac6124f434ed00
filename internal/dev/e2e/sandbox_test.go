//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const sandboxSettings = "~/.config/copane/config.yaml"

func newSandboxScene(t *testing.T) *scene {
	if output, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		t.Skipf("bwrap cannot make namespaces: %v %s", err, output)
	}
	s := newScene(t)
	s.user.WriteFile("~/notes.txt", "private words\n")
	return s
}

// resultOf has the model make one call without a screen, and returns what it is told.
func (s *scene) resultOf(step testkit.Step, flags ...string) string {
	s.t.Helper()
	s.model.Reply(step)
	s.model.Reply(testkit.Text("Finished."))
	s.user.Run("", s.model.Flags(append(flags, "-p", "go")...)...)
	requests := s.model.Requests()
	return strings.Join(requests[len(requests)-1].Texts("tool"), "\n")
}

func TestTheSandboxShowsAndConfinesTheAgentButNotTheUser(t *testing.T) {
	s := newSandboxScene(t).open("--sandbox")
	s.WaitFor("ask · sandbox · ")
	s.propose(call("run_command", "command", "echo made >made.txt; cat "+s.user.Path("~/notes.txt")))
	s.WaitFor("sandbox bubblewrap: writes the workspace")
	s.Press("ctrl+y")
	s.waitAll("Finished.", "ready")
	s.fileIs("made.txt", "made\n")
	s.has(s.model.Request(1).LastUser(), "confined by bubblewrap")
	s.has(s.model.Request(2).Result("run_command"), "No such file", "It ran in the sandbox")

	s.send("!cat ~/notes.txt")
	s.WaitFor("private words")
	s.quit()
	if left, err := os.ReadDir(s.user.Dir + "/../tmp"); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder holds %v (%v)", left, err)
	}
}

func TestSandboxedCommandsRunUnaskedOnlyWhenAllowedTo(t *testing.T) {
	s := newSandboxScene(t)
	s.user.WriteFile(".env", "WORD=hush\n")
	s.user.WriteFile("plans/next.txt", "hush\n")
	s.user.WriteFile(sandboxSettings, "sandbox: true\ndeny: [run rm *, read plans]\n")
	line := call("run_command", "command", `for n in 1 2; do echo "ran $n"; done; grep -rs hush --include='*.txt'; true`)
	s.has(s.resultOf(call("run_command", "command", "echo ran")), "approval")
	s.has(s.resultOf(call("run_command", "command", "rm README.md"), "--sandbox=auto"), "deny rule")
	s.has(s.resultOf(call("run_command", "command", "cat .env"), "--sandbox=auto"), "may hold secrets")
	s.has(s.resultOf(line, "--sandbox=auto", "--approve", "plan"), "plan mode")
	s.has(s.resultOf(fixTotal(), "--sandbox=auto"), "approval")

	s.user.WriteFile(sandboxSettings, "sandbox: {autoApprove: true}\ndeny: [read plans]\n")
	result := s.resultOf(call("run_command", "command", "echo ran; grep -rs hush --include='*.txt'; touch new"))
	s.has(result, "ran\n", "Read-only file system")
	s.lacks(result, "next.txt")
	s.user.WriteFile(sandboxSettings, "sandbox: {autoApprove: true}\n")
	s.has(s.resultOf(line), "ran 2")
	s.has(s.resultOf(line, "--sandbox=off"), "approval")
}

func TestFileToolsObeyTheSandboxInEveryMode(t *testing.T) {
	s := newSandboxScene(t)
	flags := []string{"--sandbox", "--approve", "all"}
	s.has(s.resultOf(call("read_file", "path", "~/notes.txt"), flags...), "outside the sandbox")
	s.has(s.resultOf(call("write_file", "path", "~/new.txt", "content", "x"), flags...), "outside the sandbox")
	s.has(s.resultOf(call("write_file", "path", ".git/hooks/pre-commit", "content", "x"), flags...), "read-only")
	s.resultOf(fixTotal(), flags...)
	s.has(s.user.ReadFile(ledgerPath), "total 7")

	s.user.WriteFile(sandboxSettings, "sandbox:\n  read: [~/notes.txt]\n")
	s.has(s.resultOf(call("read_file", "path", "~/notes.txt"), flags...), "private words")
	s.has(s.resultOf(call("write_file", "path", "new.txt", "content", "x"), flags...), "read-only")
}

func TestWebSearchDecidesWhetherPagesAreFetched(t *testing.T) {
	s := newSandboxScene(t)
	fetch := call("fetch_url", "url", s.model.URL+"/models")
	s.has(s.resultOf(fetch, "--sandbox", "--approve", "all"), "webSearch is off")
	s.lacks(strings.Join(s.model.Request(1).Tools, " "), "fetch_url")
	s.lacks(s.model.Request(1).Messages[0].Text, "fetch_url")
	s.user.WriteFile(sandboxSettings, "sandbox: {webSearch: true}\n")
	s.has(s.resultOf(fetch, "--approve", "all"), testkit.ModelName)
	s.has(strings.Join(s.model.Request(3).Tools, " "), "fetch_url")
}

func TestATimeOutEndsASandboxedCommandAndLeavesNothing(t *testing.T) {
	s := newSandboxScene(t)
	s.has(s.resultOf(testkit.Call("run_command", `{"command":"trap '' TERM; sleep 600","timeout_s":0.5}`), "--sandbox=auto"), "timed out")
	if left, err := os.ReadDir(s.user.Dir); err != nil || len(left) != 2 {
		t.Errorf("the workspace holds %v (%v)", left, err)
	}
}

func TestAnExternalAgentIsRefusedInASandbox(t *testing.T) {
	s := newSandboxScene(t)
	s.has(s.run(2, "", "--sandbox", "--acp", "touch started", "-p", "go").Stderr, "cannot confine", "--sandbox=off")
	if _, err := os.Stat(s.user.Path("started")); err == nil {
		t.Error("the agent was started")
	}
}

func TestASandboxThatCannotBeHeldStopsBeforeTheModelIsAsked(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "PATH="+s.user.Path("src"))
	s.has(s.ask(2, "", "--sandbox=bubblewrap", "-p", "go").Stderr, "bwrap is not on PATH", "install bubblewrap")
	s.has(s.ask(2, "", "--sandbox=dokcer", "-p", "go").Stderr, `"docker"`)
	s.has(s.shell(0, "doctor"), "--sandbox would be refused")
	s.has(s.shell(1, "doctor", "--sandbox"), "BROKEN   sandbox")
	s.user.WriteFile(sandboxSettings, "sandbox:\n  network:\n    - https://example.org\n")
	s.has(s.ask(2, "", "-p", "go").Stderr, "config.yaml:3", "leave out the scheme")
}
