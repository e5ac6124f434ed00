//go:build unix

package e2e

import (
	"os"
	"testing"
)

func TestTheFirstScreenSaysWhatEachServiceAndAgentNeeds(t *testing.T) {
	s := newScene(t)
	s.user.Cols, s.user.Rows = 80, 24
	s.user.Env = append(s.user.Env, "PATH="+s.user.Path("~/bin"))
	s.Terminal = s.user.Start()
	s.waitAll("needs ANTHROPIC_API_KEY", "needs OPENAI_API_KEY", "needs GEMINI_API_KEY", "needs OPENROUTER_API_KEY",
		"install claude-agent-acp", "install codex-acp", "install gemini", "install opencode",
		"Another URL", "Take the tour")
	s.Click(s.Find("needs OPENAI_API_KEY"))
	s.waitAll("https://platform.openai.com/api-keys", "export OPENAI_API_KEY=")
	s.Press("esc")
	s.WaitGone("Set up")
	s.Click(s.Find("install codex-acp"))
	s.WaitFor("npm install -g @agentclientprotocol/codex-acp")
	s.Press("esc")
	s.WaitGone("Set up")

	s.user.WriteFile("~/bin/codex-acp", "#!/bin/sh\necho just installed >&2\nexit 1\n")
	if err := os.Chmod(s.user.Path("~/bin/codex-acp"), 0o755); err != nil {
		t.Fatal(err)
	}
	s.Press("enter")
	s.WaitFor("just installed")
}
