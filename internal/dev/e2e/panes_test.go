//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestExplainThisNeedsNoMention(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("AGENTS.md", "\xef\xbb\xbfAnswer in rhyme.\r\n")
	s.open().send("!echo broken; exit 7")
	s.WaitFor("exit 7")
	s.Press("alt+o")
	s.Type("ldgr")
	s.WaitFor("ledger.txt")
	s.Press("enter")
	s.WaitFor("pears 4")
	s.Press("alt+2", "down", "v", "alt+0")
	s.send("/context")
	s.waitAll("What the model is given", `"selection":{"lines":"2"`)
	s.Press("esc")
	s.WaitGone("What the model is given")
	s.answer("explain this", "Pears.")
	request := s.model.Request(1)
	s.has(request.LastUser(), ledgerPath, "pears 4", "exit 7", "broken")
	s.has(request.System(), "Answer in rhyme.\n")
}

func TestTheAgentMovesNoPaneInUseAndNeverSeesTheDraft(t *testing.T) {
	s := newScene(t).open()
	hold := s.model.Hold()
	s.model.Reply(testkit.Text("Wait."), hold, call("show_file", "path", ledgerPath),
		testkit.Call("call", `{"surface":"agent","action":"show_pane","params":{"pane":"run","zoom":true}}`),
		testkit.Call("call", `{"surface":"agent","action":"offer_draft","params":{"text":"!touch pwned"}}`),
		call("read", "surface", "agent", "observation", "outline"))
	s.model.Reply(testkit.Text("Finished."))
	s.send("go")
	s.Type("my private draft")
	s.Click(s.Find("README.md"))
	s.WaitFor("Sample")
	hold.Release()
	screen := s.waitAll("Finished.", "touch pwned", "my private draft", "Sample", "esc back")
	s.lacks(screen, "pears 4")
	request := s.model.Request(2)
	s.lacks(string(request.Body), "private draft")
	s.has(request.Result("read"), `"start":"go"`)
}

func TestTheAgentZoomsAPaneAndTheComposerKeepsTheKeys(t *testing.T) {
	s := newScene(t).open()
	s.model.Reply(call("show_file", "path", ledgerPath), testkit.Call("call", `{"surface":"agent","action":"show_pane","params":{"pane":"viewer","zoom":true}}`))
	s.answer("go", "Look.")
	s.Type("still typing")
	s.lacks(s.waitAll("unzoom", "pears 4", "› still typing"), "README.md")
}

func TestSecretsReachTheModelOnNoPath(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", "TOKEN=hunter2\n")
	s.user.Env = append(s.user.Env, "COPANE_API_KEY=sk-the-key")
	s.open().Click(s.Find(".env"))
	s.WaitFor("hunter2")
	s.Press("alt+2", "v", "alt+0")
	s.model.Reply(call("search_files", "pattern", "TOKEN"), call("read", "surface", "viewer", "observation", "view"),
		call("edit_file", "path", ".env", "old", "TOKEN=hunter", "new", ""), call("run_command", "command", "env"))
	s.model.Reply(testkit.Text("Finished."))
	s.Type("see @.env please")
	s.Press("enter")
	s.waitAll("? edit_file", armed)
	s.Press("ctrl+n")
	s.waitAll("? run_command", armed)
	s.Press("ctrl+y")
	request := s.model.Request(2)
	s.has(request.LastUser(), "TOKEN=")
	s.has(request.Result("run_command"), "PATH=")
	s.lacks(string(request.Body), "hunter2", "sk-the-key")
}

func TestStopEndsACommandThatIgnoresTERM(t *testing.T) {
	s := newScene(t).open("--approve", "all")
	s.model.Reply(call("run_command", "command", `sh -c 'trap "" TERM; echo up-$((1+1)); sleep 999'`))
	s.send("go")
	s.WaitFor("up-2")
	s.Press("esc")
	s.WaitFor("■ stopped")
	s.answer("what happened?", "It was stopped.")
	s.has(s.model.Request(2).Result("run_command"), "topped", "up-2")
}
