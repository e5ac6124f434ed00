//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	plan = `{"pin":true,"widget":{"name":"Checklist","props":{"items":["dig","plant"],"done":0}}}`
	tick = `{"id":"w1","deltas":[{"op":"set_prop","path":[],"prop":"items","value":["dig","water"]}]}`
)

func TestAFormComesBackAsAQueuedTurnAndIsRestored(t *testing.T) {
	s := newScene(t).open()
	hold := s.model.Hold()
	s.model.Reply(testkit.Call("show_widget", `{"widget":{"name":"Form","props":{"on_submit":{"id":"order","payload":"@README.md"}},
		"children":[{"name":"Input","props":{"name":"fruit","label":"Which fruit"}}]}}`))
	s.model.Reply(testkit.Text("Fill it in."), hold)
	s.model.Reply(testkit.Text("Ordered."))
	s.send("go")
	s.waitAll("Which fruit", "Fill it in.")
	s.Type("my draft")
	s.WaitFor("› my draft")
	s.Press("alt+w")
	s.Type("quince")
	s.Press("enter", "enter")
	s.waitAll("queued", "› my draft")
	hold.Release()
	s.WaitFor("Ordered.")
	sent := s.model.Request(3).LastUser()
	s.has(sent, "widget event", "order", "quince", "@README.md")
	s.lacks(sent, "# Sample", "my draft")
	s.quit()
	s.open("-c").waitAll("Which fruit", "quince", "Canvas 1")
}

func TestABadWidgetGetsEveryErrorAndAGoodOnePrintsWithoutAScreen(t *testing.T) {
	s := newScene(t)
	s.model.Reply(testkit.Call("show_widget", `{"widget":{"name":"Card","children":[{"name":"Foo"}]}}`))
	s.model.Reply(call("show_widget", "widget", `{"name":"Checklist","props":{"items":["dig","plant"]}}`), testkit.Call("update_widget", tick), call("ask_user", "question", "Shall I?"))
	s.model.Reply(testkit.Text("Finished."))
	s.has(s.ask(0, "", "-p", "go").Stdout, "plant", "water")
	s.has(s.model.Request(2).Result("show_widget"), "missing_prop", "unknown_widget", "$.children[0]")
	s.has(s.model.Request(3).Result("ask_user"), "nobody can answer")
}

func TestAnImportedConversationHasItsWidgets(t *testing.T) {
	s := newScene(t).open()
	s.model.Reply(testkit.Call("show_widget", plan), testkit.Call("update_widget", tick))
	s.answer("go", "Planned.")
	s.send("/export talk.json")
	s.WaitFor("Exported")
	s.quit()
	if err := os.RemoveAll(s.user.Path("~/.local/share/copane")); err != nil {
		t.Fatal(err)
	}
	s.run(0, "", "sessions", "import", "talk.json")
	s.open("-c").waitAll("water", "Canvas 1")
	s.model.Reply(testkit.Call("show_widget", plan))
	s.answer("another", "Again.")
	s.has(s.model.Request(4).Result("show_widget"), "w2")
}

func TestAQuestionIsAnsweredByChoiceOrByTyping(t *testing.T) {
	s := newScene(t).open()
	hold := s.model.Hold()
	s.model.Reply(hold, testkit.Call("ask_user", `{"question":"Which ones?","choices":["red","green","blue"],"multiple":true}`))
	s.model.Reply(call("ask_user", "question", "And the name?"))
	s.model.Reply(testkit.Text("Thanks."))
	s.model.Reply(testkit.Text("About that."))
	s.send("go")
	s.Type("begun earlier")
	s.WaitFor("› begun earlier")
	hold.Release()
	s.WaitFor("it is no answer")
	s.Press("enter", "enter")
	s.waitAll("queued", "Which ones?", "space to tick")
	s.Press("down", "space", "down", "down", "space", "enter")
	s.has(s.model.Request(2).Result("ask_user"), `["red","blue"]`)
	s.WaitFor("And the name?")
	s.send("Mabel")
	s.has(s.model.Request(3).Result("ask_user"), "Mabel")
	s.has(s.model.Request(4).LastUser(), "begun earlier")
}
