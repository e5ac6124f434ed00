//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestSearchOpensAnOldConversationAtTheHit(t *testing.T) {
	s := newScene(t).open()
	filler := strings.Repeat("filler\n\n", 40)
	s.answer("first talk", "The 账本 holds a quokka.")
	s.model.Reply(testkit.Text(filler + "Last words."))
	s.send("more")
	s.waitAll("Last words.", "ready")
	s.send("/new")
	s.WaitGone("Last words.")
	s.answer("second talk", "Fresh.")
	s.lacks(string(s.model.Request(3).Body), "first talk")

	s.send("/sessions 账本")
	s.WaitFor("quokka")
	s.Press("enter")
	s.WaitGone("Conversations ·")
	s.lacks(s.WaitFor("holds a quokka"), "Last words.", "Fresh.")

	s.Press("esc")
	s.send("/sessions")
	s.waitAll("second talk", "in use")
	s.Type("Fresh")
	s.WaitGone("in use")
	s.Press("ctrl+x")
	s.WaitFor("for good")
	s.Press("enter")
	s.WaitFor("Nothing that was said")
}

func TestASecondCopaneIsOfferedAFork(t *testing.T) {
	s := newScene(t).open()
	s.answer("shared start", "One.")
	s.send("/export talk.md") // which also saves
	s.WaitFor("Exported to talk.md")
	s.has(s.user.ReadFile("talk.md"), "shared start", "One.")
	s.has(s.ask(1, "", "-c", "-p", "x").Stderr, "--fork")

	first := s.Terminal
	s.open("-c").WaitFor("open in another copane")
	s.Press("enter")
	s.WaitFor("shared start")
	s.answer("left fork", "Two.")
	s.Terminal = first
	s.answer("right fork", "Three.")
	s.has(string(s.model.Request(2).Body), "shared start")
	s.lacks(string(s.model.Request(3).Body), "left fork")
	s.send("/sessions")
	s.WaitFor("shared start  fork")
}

func TestEditingAnEarlierMessageOffersToUndo(t *testing.T) {
	s := newScene(t).open("--approve", "edits")
	s.answer("hello", "Hi.")
	s.model.Reply(fixTotal())
	s.answer("mend it", "Mended.")
	s.send("/edit")
	s.WaitFor("Undo those changes")
	s.Press("enter")
	s.WaitFor("enter undo")
	s.Press("enter")
	s.WaitFor("› mend it")
	s.fileIs(ledgerPath, ledger)
	s.answer(" gently", "Gently.")
	request := s.model.Request(4)
	s.has(string(request.Body), "hello", "mend it gently")
	s.lacks(string(request.Body), "Mended.")
	s.send("/sessions Mended")
	s.WaitFor("Mended.")
}

func TestAnOverflowCompactsOnceAndTheHistoryStaysOnScreen(t *testing.T) {
	s := newScene(t).open()
	s.answer(strings.Repeat("long ", 40), "An early answer.")
	s.model.Reply(testkit.Fail(400, "This model's maximum context length is 8192 tokens."))
	s.model.Reply(testkit.Text("Terse notes."))
	s.answer("next", "A late answer.")
	s.waitAll("An early answer.", "Compacted", "/8.2k")
	s.quit()
	s.open("-c").answer("again", "Later still.")
	body := string(s.model.Request(5).Body)
	s.has(body, "Terse notes.", "A late answer.")
	s.lacks(body, "An early answer.")
}

func TestARetryCountsDownAndEscCancelsIt(t *testing.T) {
	s := newScene(t).open()
	s.model.Reply(testkit.Header("Retry-After", "25"), testkit.Fail(429, "slow down"))
	s.send("go")
	s.waitAll("retry ", "slow down")
	s.Press("esc")
	s.WaitFor("■ stopped")
}

func TestSwitchingTheModelKeepsTheConversationAndShowsTheCost(t *testing.T) {
	s := newScene(t)
	other := testkit.NewModel(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "profiles:\n  paid:\n    base_url: "+other.URL+
		"\n    model: dear\n    context_window: 100000\n    price: {input: 10, output: 100}\n")
	s.open().answer("one", "Free.")
	s.lacks(s.Screen(), "$")
	other.Reply(testkit.Text("probe"))
	s.send("/model paid")
	s.WaitFor("dear answers")
	s.send("/model")
	s.waitAll("in use", "Reasoning effort")
	s.send("effort")
	s.send("high")
	other.Reply(testkit.Text("Dear."), testkit.Usage(20_000, 1000))
	s.send("two")
	s.waitAll("Dear.", "21k/100k", "$0.30")
	s.has(string(other.Request(2).Body), "Free.", `"high"`)
}

func TestAResultThatTheServerRefusesStaysWithheldAfterARestart(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("bad.txt", "forbidden words\n")
	s.open().model.Reply(call("read_file", "path", "bad.txt"))
	s.model.Reply(testkit.Fail(400, "Content Exists Risk"))
	s.answer("read it", "Unreadable.")
	s.WaitFor("Risk")
	s.quit()
	s.open("-c").answer("again", "Still here.")
	s.has(string(s.model.Request(2).Body), "forbidden words")
	s.has(string(s.model.Request(4).Body), "withheld")
	s.lacks(string(s.model.Request(4).Body), "forbidden words")
}

func TestAnUnsavedConversationIsNotLeft(t *testing.T) {
	s := newScene(t).open()
	db := s.database()
	s.execute(db, `BEGIN IMMEDIATE`)
	s.answer("one", "Said while locked.")
	s.WaitFor("Not saved")
	s.send("/new")
	s.waitAll("cannot be left", "Said while locked.")
	s.execute(db, `ROLLBACK`)
}
