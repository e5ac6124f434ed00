//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func (s *scene) tryToFixTotal() {
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("Done."))
}

func TestADeclinedCallIsNoSuccess(t *testing.T) {
	s := newScene(t)
	s.tryToFixTotal()
	result := s.ask(4, "", "-p", "go")
	if result.Stdout != "Done.\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	s.has(result.Stderr, "copane: declined, as nobody could be asked: edit_file src/ledger.txt")

	s.tryToFixTotal()
	s.has(s.ask(4, "", "-p", "go", "--json").Stdout, `{"type":"done","status":"declined","text":"Done."`)

	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Fail(400, "no"))
	s.model.Reply(testkit.Fail(400, "no"))
	s.model.Reply(testkit.Fail(400, "no"))
	s.has(s.ask(1, "", "-p", "go", "--json").Stdout, `"status":"failed"`)
}

func TestARefusalByPlanModeOrARuleIsASuccess(t *testing.T) {
	s := newScene(t)
	s.tryToFixTotal()
	s.has(s.ask(0, "", "-p", "go", "--approve", "plan", "--json").Stdout, `"status":"done"`)
	s.user.WriteFile("~/.config/copane/config.yaml", "deny: [write src/**]\n")
	s.tryToFixTotal()
	s.has(s.ask(0, "", "-p", "go", "--json").Stdout, `"status":"done"`)
	s.fileIs(ledgerPath, ledger)
}

func TestADeclinedJobRunsAgain(t *testing.T) {
	s := newScene(t)
	for _, id := range []string{"by-rule", "by-flag"} {
		s.tryToFixTotal()
		s.ask(4, "", "-p", "go", "--job", id)
	}
	s.has(s.ask(2, "", "-p", "other", "--job", "by-flag", "--approve", "edits").Stderr, "a different request")
	s.tryToFixTotal()
	s.ask(0, "", "-p", "go", "--job", "by-flag", "--approve", "edits")
	s.fileIs(ledgerPath, mendedLedger)

	s.user.WriteFile(ledgerPath, ledger)
	s.user.WriteFile("~/.config/copane/config.yaml", "allow: [write src/**]\n")
	s.tryToFixTotal()
	s.ask(0, "", "-p", "go", "--job", "by-rule")
	s.fileIs(ledgerPath, mendedLedger)
	s.has(s.ask(0, "", "-p", "go", "--job", "by-rule", "--json").Stdout, `"recorded":true`)
}

func TestASubagentsDeclinedCallIsNoSuccess(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/agents/boss.yaml", "name: Boss\nsystemPrompt: Delegate.\nsubagents: [helper]\n")
	s.user.WriteFile("~/.config/copane/agents/helper.yaml", "name: Helper\nsystemPrompt: Help.\n")
	s.model.Reply(call("run_subagent", "agent", "helper", "task", "mend"))
	s.tryToFixTotal()
	s.model.Reply(testkit.Text("All done."))
	s.has(s.ask(4, "", "-p", "go", "--agent", "boss").Stderr, "asked: Helper edit_file src/ledger.txt")
}

func TestAnExternalAgentsDeclinedCallIsNoSuccess(t *testing.T) {
	s := newScene(t)
	s.has(s.run(4, "", "--acp", s.mending().Command, "-p", "mend", "--json").Stdout, `"status":"declined"`)
	s.fileIs(ledgerPath, ledger)
}
