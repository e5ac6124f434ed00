package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// A realAgent is an agent from npm, and the calls with which its model does each thing.
type realAgent struct {
	*scene
	program string
	replies *agentModel

	edit   func(path, old, replacement string) []move
	create func(path, line string) move
	shell  func(line string) move
	ours   func(tool, args string) move
}

// newRealAgent returns nil where the test has been run in another process.
func newRealAgent(t *testing.T, program string) *realAgent {
	folder := os.Getenv("COPANE_TEST_ACP_AGENTS")
	if folder == "" {
		t.Skip("COPANE_TEST_ACP_AGENTS does not name the folder of the agents' programs")
	}
	if !isolated(t) {
		return nil
	}
	a := &realAgent{scene: newScene(t), program: program, replies: newAgentModel(t)}
	a.user.Env = append(a.user.Env, "PATH="+folder+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return a
}

// print runs copane -p on the model's moves, which end with the text "Finished.".
func (a *realAgent) print(want int, moves []move, flags ...string) testkit.Result {
	a.t.Helper()
	a.replies.script(append(moves, move{text: "Finished."})...)
	result := a.user.Run("", append([]string{"--acp", a.program}, flags...)...)
	if result.Code != want {
		a.t.Fatalf("want exit code %d: %+v", want, result)
	}
	return result
}

// start sends a message, whose turn waits at a card that shows the texts.
func (a *realAgent) start(text string, moves []move, shows ...string) {
	a.t.Helper()
	a.replies.script(append(moves, move{text: "Finished " + text + "."})...)
	a.send(text)
	a.waitAll(append(shows, armed)...)
}

func (a *realAgent) approve(text string) {
	a.t.Helper()
	a.Press("ctrl+y")
	a.waitAll("Finished "+text+".", "ready")
}

// changesNothingUnasked leaves a session in plan mode, which knows the word "quince".
func (a *realAgent) changesNothingUnasked() {
	mend := a.edit(a.user.Path(ledgerPath), "total 8", "total 7")
	a.print(4, mend, "-p", "remember the word quince")
	a.print(0, mend, "-c", "--approve", "plan", "-p", "plan an edit")
	a.print(0, []move{a.shell("touch made.txt")}, "-c", "--approve", "plan", "-p", "plan a command")
	a.fileIs(ledgerPath, ledger)
	a.absent("made.txt")
}

func (a *realAgent) resumesAndAsks() {
	a.openAgent(a.program, "-c")
	a.WaitFor("ask (not set yet)")
	a.start("mend", a.edit(a.user.Path(ledgerPath), "total 8", "total 7"), "total 7", "+1 −1", " ask · ")
	a.lacks(a.Screen(), "handed", "MODE_UPDATE")
	a.has(a.replies.last(), "quince")
	a.fileIs(ledgerPath, ledger)
	a.approve("mend")
	a.fileIs(ledgerPath, mendedLedger)

	a.start("create", []move{a.create(a.user.Path("notes/new.txt"), "fresh")}, "notes/new.txt", "fresh")
	a.approve("create")
	a.fileIs("notes/new.txt", "fresh\n")
	a.WaitFor("Changes 2")

	touch := []move{a.shell("touch made.txt")}
	a.start("refuse", touch, "touch made.txt")
	a.Press("ctrl+n")
	a.WaitFor("ready")
	a.absent("made.txt")
	a.start("run", touch, "touch made.txt")
	a.approve("run")
	a.fileIs("made.txt", "")

	a.start("share", []move{a.ours("run_command", `{"command":"touch shared.txt"}`)}, "touch shared.txt")
	a.approve("share")
	a.fileIs("shared.txt", "")
	_, rows, _ := strings.Cut(a.Screen(), "Finished run.")
	if !strings.Contains(rows, ": run_command") || strings.Count(rows, "✓ ") != 1 {
		a.t.Errorf("want one row in:\n%s", rows)
	}
}

// switchesModelAndMode chooses one of the agent's models, whose requests have the id in them.
func (a *realAgent) switchesModelAndMode(model, id string) {
	a.send("/model " + model)
	a.WaitFor("The agent now uses")
	a.Press("ctrl+t", "ctrl+t")
	a.WaitFor(" plan · ")
	a.replies.script(append(a.edit(a.user.Path(ledgerPath), "total 7", "total 9"), move{text: "Planned."})...)
	a.send("spoil")
	a.WaitUntil(func(screen string) bool {
		return strings.Contains(a.replies.last(), "spoil") && strings.Contains(screen, "ready")
	})
	a.fileIs(ledgerPath, mendedLedger)
	a.has(a.replies.last(), id)
}

const proposedPlan = "First sum, then write."

// showsItsPlan has the agent ask to carry a plan out, which only the user's change of mode can allow.
func (a *realAgent) showsItsPlan(moves ...move) {
	a.replies.script(moves...)
	a.send("propose")
	screen := a.waitAll(proposedPlan, "Plan mode stays on", "ready", " plan · ")
	if strings.Count(screen, proposedPlan) != 1 {
		a.t.Errorf("want the plan once in:\n%s", screen)
	}
}

func (a *realAgent) runsItsCommand(command, answer string) {
	a.send(command)
	a.waitAll(answer, "ready")
}

func (a *realAgent) followsARule() {
	touch := []move{a.shell("touch allowed.txt")}
	a.lacks(a.print(4, touch, "-p", "run it").Stderr, "No rule")
	a.user.WriteFile("~/.config/copane/config.yaml", "allow: [\"run touch *\"]\n")
	a.print(0, touch, "-p", "run it")
	a.fileIs("allowed.txt", "")
}

func TestTheRealAgentClaudeCode(t *testing.T) {
	a := newRealAgent(t, "claude-agent-acp")
	if a == nil {
		return
	}
	a.user.Env = append(a.user.Env, "ANTHROPIC_BASE_URL="+a.replies.url, "ANTHROPIC_API_KEY=made-up-key",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	// Neither this mode nor these rules may keep it from asking.
	a.user.WriteFile("~/.claude/settings.json",
		`{"permissions":{"defaultMode":"acceptEdits","allow":["Edit","Write","Bash"]}}`)
	a.edit = func(path, old, replacement string) []move {
		const args = `{"file_path":%q,"old_string":%q,"new_string":%q,"replace_all":true}`
		return []move{using("Read", `{"file_path":%q}`, path), using("Edit", args, path, old, replacement)}
	}
	a.create = func(path, line string) move { return using("Write", `{"file_path":%q,"content":%q}`, path, line+"\n") }
	a.shell = func(line string) move { return using("Bash", `{"command":%q,"description":"Do it"}`, line) }
	a.ours = func(tool, args string) move { return move{tool: "mcp__copane__" + tool, args: args} }

	a.changesNothingUnasked()
	a.resumesAndAsks()

	a.user.WriteFile("three.txt", "old\nold\nold\n")
	a.start("replace", a.edit(a.user.Path("three.txt"), "old", "new"), "three.txt +3 −3")
	a.approve("replace")
	a.WaitFor("Changes 3")

	wait := "until [ -e go.txt ]; do sleep 0.1; done"
	a.start("wait", []move{using("Bash", `{"command":%q,"run_in_background":true}`, wait)}, "go.txt")
	a.approve("wait")
	a.replies.script(move{text: "The task has ended."})
	a.user.WriteFile("go.txt", "")
	a.waitAll("between turns", "The task has ended.")

	a.switchesModelAndMode("sonnet", `"model":"claude-sonnet`)
	a.showsItsPlan(using("ExitPlanMode", `{"plan":%q}`, proposedPlan))
	a.replies.script(move{text: "Initialised."})
	a.runsItsCommand("/acp:init", "Initialised.")
	a.has(a.replies.last(), "<command-name>/init")
	a.quit()
	a.followsARule()
}

func TestTheRealAgentCodex(t *testing.T) {
	a := newRealAgent(t, "codex-acp")
	if a == nil {
		return
	}
	a.user.Env = append(a.user.Env, "OPENAI_API_KEY=made-up-key")
	a.user.WriteFile("~/.codex/config.toml",
		fmt.Sprintf("model = \"gpt-5.5\"\nopenai_base_url = %q\n", a.replies.url+"/v1"))
	patch := func(body string) move { return using("apply_patch", "*** Begin Patch\n%s\n*** End Patch\n", body) }
	a.edit = func(path, old, replacement string) []move {
		return []move{patch("*** Update File: " + path + "\n@@\n-" + old + "\n+" + replacement)}
	}
	a.create = func(path, line string) move { return patch("*** Add File: " + path + "\n+" + line) }
	a.shell = func(line string) move {
		const args = `{"cmd":%q,"sandbox_permissions":"require_escalated","justification":"To write"}`
		return using("exec_command", args, line)
	}
	a.ours = func(tool, args string) move { return move{namespace: "mcp__copane", tool: tool, args: args} }

	a.changesNothingUnasked()
	a.resumesAndAsks()
	a.switchesModelAndMode("gpt-5.5", `"model":"gpt-5.5"`)
	a.showsItsPlan(move{text: "<proposed_plan>\n" + proposedPlan + "\n</proposed_plan>"})
	a.runsItsCommand("/acp:status", "read-only")

	// It does not ask about a command in its own sandbox, which is read-only.
	a.replies.script(using("exec_command", `{"cmd":"touch unasked.txt; true"}`), move{text: "Tried."})
	a.send("try")
	a.waitAll("Tried.", "plan (not every command)")
	a.absent("unasked.txt")
	a.quit()
	a.followsARule()
}

func TestTheRealAgentGeminiCLI(t *testing.T) {
	a := newRealAgent(t, "gemini --acp")
	if a == nil {
		return
	}
	a.user.Env = append(a.user.Env, "GOOGLE_GEMINI_BASE_URL="+a.replies.url, "GEMINI_API_KEY=made-up-key",
		"GEMINI_MODEL=gemini-2.5-flash")
	a.user.WriteFile("~/.gemini/settings.json",
		`{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`)
	a.user.WriteFile("~/.gemini/trustedFolders.json", fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, a.user.Dir))
	a.edit = func(path, old, replacement string) []move {
		const args = `{"file_path":%q,"old_string":%q,"new_string":%q,"instruction":"Mend"}`
		return []move{using("replace", args, path, old, replacement)}
	}
	a.create = func(path, line string) move {
		return using("write_file", `{"file_path":%q,"content":%q}`, path, line+"\n")
	}
	a.shell = func(line string) move { return using("run_shell_command", `{"command":%q}`, line) }
	a.ours = func(tool, args string) move { return move{tool: "mcp_copane_" + tool, args: args} }

	a.changesNothingUnasked()
	a.resumesAndAsks()
	a.switchesModelAndMode("gemini-2.5-pro", "/gemini-2.5-pro:")
	a.showsItsPlan(a.create("plan.md", proposedPlan), using("exit_plan_mode", `{"plan_filename":"plan.md"}`))
	a.runsItsCommand("/acp:about", "0.72.0")
	a.quit()
	a.followsARule()
}
