//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const acceptKeys = "ctrl+y accept"

// startFlow types /workflow, and accepts the script.
func (s *scene) startFlow(line string) {
	s.t.Helper()
	s.send("/workflow " + line)
	s.WaitFor(acceptKeys)
	s.Press("ctrl+y")
}

func TestAWorkflowRunsBesideTheChat(t *testing.T) {
	s := newScene(t)
	s.script("two", twoStages)
	hold := s.model.Hold()
	s.model.Reply(testkit.Text("a plan of pears"))
	s.model.Reply(testkit.Text("So far so good."), hold, fixTotal())
	s.lacks(s.open().Screen(), "Workflows")
	s.startFlow(`two topic="the ledger" --id one`)
	s.waitAll("Workflows 1", "✓ plan", "● maker", "tok")
	s.has(s.model.Request(1).LastUser(), "Plan the ledger")

	hold.WaitReached() // or the chat could take the maker's reply
	s.answer("how is it going", "Slowly.")
	s.has(s.model.Request(3).LastUser(), "plan: succeeded", "build: running")
	s.Press("alt+7", "end", "enter")
	s.waitAll("‹ two", "So far so good.")
	s.Press("esc")
	s.WaitFor("✓ plan")

	s.model.Reply(testkit.Text("built"))
	hold.Release()
	s.waitAll("two/maker edit_file", "waits for approval", armed)
	s.Press("ctrl+y")
	s.WaitFor("completed · one")
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")

	s.Press("home", "down", "@")
	s.WaitFor("@two:plan")
	s.answer("explain", "Explained.")
	s.has(s.model.Request(5).LastUser(), "a plan of pears")
	s.Press("alt+7", "down", "enter")
	s.waitAll("‹ two", "Plan the ledger")
}

func TestThePaneTakesSignalsStopsAndContinues(t *testing.T) {
	s := newScene(t)
	s.script("waits", `
    ctx.stage("plan", lambda: ctx.agent("lead").run("Plan").value, result = {})
    return "got %d" % ctx.signal("count", schema = {"type": "integer"}, prompt = "How many?")`)
	s.model.Reply(testkit.Text("a plan"))
	s.open().startFlow("waits --id w")
	s.waitAll("Workflows 1 ?", "How many?")
	s.Press("alt+7", "x")
	s.WaitFor("Stop waits?")
	s.Press("enter")
	s.WaitFor("cancelled · w")
	s.Press("c")
	s.waitAll("reused", "How many?")

	s.Press("ctrl+c", "ctrl+c")
	s.WaitFor("Quit while a workflow runs?")
	s.Press("enter")
	s.exits(0)
	s.has(s.Raw(), "copane workflow continue w")

	s.open().send("/workflow ")
	s.WaitFor("Earlier runs")
	s.Press("down", "enter")
	s.WaitFor("cancelled · w")
	s.Press("c")
	s.WaitFor("How many?")
	s.Press("enter")
	s.send("many")
	s.WaitFor("Not sent")
	s.Press("ctrl+u")
	s.send("12")
	s.WaitFor("got 12")
}

func TestAnAgentsQuestionIsAnsweredInThePane(t *testing.T) {
	s := newScene(t)
	s.script("talks", `
    lead = ctx.agent("lead")
    ctx.allow(lead, ctx.participant(), "scope")
    return lead.run("Ask me").value`)
	s.model.Reply(testkit.Call("send_message", `{"to":"user","text":"Which fruit?","ask":true}`))
	s.model.Reply(testkit.Text("Waiting."))
	s.model.Reply(testkit.Text("Quinces it is."))
	s.open().startFlow("talks")
	s.waitAll("Workflows 1 ?", "Which fruit?")
	s.Press("alt+7", "enter")
	s.send("quinces")
	s.has(s.model.Request(3).LastUser(), "quinces")
	s.WaitFor("Quinces it is.")
}

func TestOnlyTheContentThatWasAcceptedRuns(t *testing.T) {
	s := newScene(t)
	s.script("outer", "\n    return ctx.call('c', 'inner') + ctx.call('d', args.get('next', 'inner'))")
	s.script("inner", "\n    return 'first words'")
	s.script("unnamed", "\n    return 'never shown'")
	s.open().send("/workflow outer")
	s.waitAll("inner.star", "first words", acceptKeys)
	s.Press("enter", "y")
	s.lacks(s.WaitFor(acceptKeys), "completed")
	s.Press("ctrl+y")
	s.WaitFor("completed")

	s.send("/workflow outer next=unnamed")
	s.lacks(s.WaitFor("not accepted"), "never shown")
	s.script("inner", "\n    return 'other words'")
	s.send("/workflow outer")
	s.waitAll("other words", acceptKeys)
}

func TestAnAgentReadsRunsButCannotStartOrSignalOne(t *testing.T) {
	s := newScene(t)
	s.script("waits", "\n    ctx.stage('plan', lambda: 'pears first', result = {})\n    ctx.signal('go')")
	s.open("--approve", "all").startFlow("waits")
	s.WaitFor("Workflows 1 ?")
	s.model.Reply(call("read", "surface", "workflows", "observation", "results"), call("call", "surface", "workflows", "action", "signal"))
	s.answer("look", "Looked.")
	s.has(s.model.Request(2).Result("read"), "pears first")
	s.lacks(s.model.Request(1).System(), "- signal", "- start")
	s.WaitFor("Workflows 1 ?")
}
