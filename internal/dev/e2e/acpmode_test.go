//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
)

func (s *scene) withMenus() *acptest.Agent {
	listing := acptest.Update(`{"sessionUpdate":"available_commands_update","availableCommands":[` +
		`{"name":"audit","description":"Look for faults"},{"name":"help","description":"Its own help"},` +
		`{"name":"compact","description":"Its own summary"}]}`)
	return acptest.New(s.t, acptest.Script{
		Session: acptest.ClaudeSession, After: map[string][]acptest.Step{"session/new": {listing}},
		Turns: map[string][]acptest.Step{
			"/audit": {acptest.Say("Audited.")}, "/help": {acptest.Say("Helped.")},
			"/compact": {acptest.Say("Shortened.")},
		},
	})
}

func TestAnAgentsModesModelsAndCommandsAreInTheInterface(t *testing.T) {
	s := newScene(t)
	agent := s.withMenus()
	s.openAgent(agent.Command)
	s.WaitFor("ask (not set yet)")
	s.send("/acp")
	s.waitAll("For hard tasks", "Small")
	s.Type("small")
	s.WaitGone("For hard tasks")
	s.Press("enter")
	s.WaitFor("The agent now uses Small")
	s.has(agent.Last("session/set_config_option"), `"small"`)

	s.Press("ctrl+t", "ctrl+t")
	s.Type("/aud")
	s.WaitFor("ACP: Look for faults")
	s.Press("ctrl+c")
	answers := map[string]string{"/audit all": "Audited.", "/acp:help": "Helped.", "/compact": "Shortened."}
	for command, answer := range answers {
		s.send(command)
		s.waitAll(answer, " plan · fake Small", "ready")
	}
	s.has(agent.Last("session/set_mode"), `"plan"`)
	s.quit()
}

func TestTheStatusLineAdmitsThatAnAgentHasNoModes(t *testing.T) {
	s := newScene(t)
	agent := s.mending()
	s.openAgent(agent.Command)
	s.send("hello")
	s.waitAll("Heard.", "ask (not enforced)")
	s.Press("ctrl+t", "ctrl+t")
	s.WaitFor("has no plan mode")
	s.quit()

	result := s.user.Run("", "--acp", agent.Command, "--approve", "plan", "-p", "mend")
	s.has(result.Stderr, "has no plan mode")
	if result.Code != 1 || len(agent.Got("session/prompt")) != 1 {
		t.Errorf("%+v", result)
	}
	s.has(s.user.Run("", "--acp", agent.Command, "-p", "hello").Stderr, "no mode that is known to ask")
}

func TestAnAgentFollowsTheModeAndTakesACommandWithoutTheInterface(t *testing.T) {
	s := newScene(t)
	agent := s.withMenus()
	s.has(s.user.Run("", "--acp", agent.Command, "--approve", "plan", "-p", "/audit all").Stdout, "Audited.")
	s.has(agent.Last("session/set_mode"), `"plan"`)
}

func TestTheRuleThatIsAdvisedForAnAgentsRequestMatchesIt(t *testing.T) {
	s := newScene(t)
	agent := acptest.New(t, acptest.Script{Session: acptest.ClaudeSession, Turns: map[string][]acptest.Step{
		"go": {acptest.Ask(`{"toolCallId":"a","kind":"execute","title":"make"}`), acptest.Say("Done.")},
	}})
	s.has(s.user.Run("", "--acp", agent.Command, "-p", "go").Stderr, `the rule "action acp.execute"`)
	s.user.WriteFile("~/.config/copane/config.yaml", "allow: [action acp.execute]\n")
	if result := s.user.Run("", "--acp", agent.Command, "-p", "go"); result.Code != 0 {
		t.Errorf("%+v", result)
	}
}
