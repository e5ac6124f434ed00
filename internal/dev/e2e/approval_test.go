//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestNothingTypedOrPastedDecides(t *testing.T) {
	s := newScene(t).open()
	s.propose(fixTotal())
	s.send("yes and 1 more")
	s.Paste("y\ry\x19")
	s.Press("y", "a", "n", "space", "tab")
	s.waitAll("queued", "yan", armed)
	s.Press("shift+tab", "alt+3", "y", "enter", "a", "esc")
	s.waitAll("yan", armed)
	s.fileIs(ledgerPath, ledger)
	s.model.Reply(testkit.Text("Next."))
	s.Press("ctrl+n")
	s.has(s.model.Request(2).Result("edit_file"), "declined")
	s.WaitFor("Next.")
	s.fileIs(ledgerPath, ledger)
}

func TestADoublePressApprovesOneCard(t *testing.T) {
	s := newScene(t).open()
	s.model.Reply(fixTotal(), call("write_file", "path", "second.txt", "content", "x\n"))
	s.send("go")
	s.WaitFor(armed)
	s.Write("\x19\x19\x19")
	s.waitAll("✓ edit_file", "? write_file", armed)
	if _, err := os.Stat(s.user.Path("second.txt")); err == nil {
		t.Error("the second card was approved too")
	}
}

func TestAChordDecidesNothingWhileTheCardIsOffScreen(t *testing.T) {
	s := newScene(t)
	s.user.Cols, s.user.Rows = 80, 24
	s.open().propose(fixTotal())
	s.waitAll("total 8", "total 7") // one pane at a time, so the diff is in the card
	s.Press("alt+1")
	s.WaitGone(armed)
	s.Press("ctrl+y")
	s.WaitFor(armed)
	s.fileIs(ledgerPath, ledger)
	s.Press("ctrl+y")
	s.WaitFor("Finished.")
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")
}

func TestTakingPartOfAnEditAndUndoingIt(t *testing.T) {
	s := newScene(t)
	gap := strings.Repeat("same\n", 8)
	s.user.WriteFile("f.txt", "one\n"+gap+"two\n"+gap+"three\n")
	s.model.Reply(call("read_file", "path", "f.txt"))
	s.open().propose(call("write_file", "path", "f.txt", "content", "ONE\n"+gap+"TWO\n"+gap+"THREE\n"))
	s.Press("ctrl+o")
	s.WaitFor("hunk 1/3")
	s.Press("y", "w")
	s.send("keep it lower")
	s.Press("enter")
	s.WaitFor("Finished.")
	s.fileIs("f.txt", "ONE\n"+gap+"two\n"+gap+"THREE\n")
	result := s.model.Request(3).Result("write_file")
	s.has(result, "keep it lower", "+ONE", "+THREE")

	s.Press("alt+3", "u")
	s.WaitFor("enter undo")
	s.Press("enter")
	s.WaitUntil(func(string) bool { return strings.HasPrefix(s.user.ReadFile("f.txt"), "one\n") })
	s.Press("esc")
	s.answer("and now?", "Noted.")
	s.has(s.model.Request(4).LastUser(), "undid")
	s.fileIs("f.txt", "one\n"+gap+"two\n"+gap+"THREE\n")
}

func TestACommandTooLongToSeeIsNotApprovedUnseen(t *testing.T) {
	s := newScene(t).open()
	s.propose(call("run_command", "command", "touch ran"+strings.Repeat("\n", 60)+"echo hid\u200bden"))
	s.Press("ctrl+y")
	s.WaitFor("Not approved yet")
	if _, err := os.Stat(s.user.Path("ran")); err == nil {
		t.Error("it ran")
	}
	s.Press("ctrl+y")
	s.WaitFor("hid<U+200B>den")
	s.Press("enter")
	s.WaitFor("Finished.")
	s.fileIs("ran", "")
}

func TestARuleIsShownSavedOutsideTheProjectAndRevoked(t *testing.T) {
	s := newScene(t).open()
	s.propose(call("run_command", "command", "ls src"))
	s.Press("ctrl+o", "P")
	s.WaitFor("run ls")
	s.Press("enter")
	s.waitAll("Finished.", "ready")
	s.has(s.user.ReadFile("~/.local/share/copane/permissions.json"), "run ls")
	s.quit()

	s.open()
	s.model.Reply(call("run_command", "command", "ls src"), call("run_command", "command", "ls src && rm README.md"))
	s.send("again")
	s.waitAll("✓ run_command", "rm README.md", armed)
	s.Press("esc")
	s.WaitFor("■ stopped")
	s.send("/permissions")
	s.WaitFor("allow run ls")
	s.Press("enter")
	s.WaitFor("No rules")
	s.lacks(s.user.ReadFile("~/.local/share/copane/permissions.json"), "run ls")
}

func TestOneKeySwitchesTheMode(t *testing.T) {
	s := newScene(t).open()
	s.Press("ctrl+t", "ctrl+t")
	s.WaitFor("plan · ")
	s.model.Reply(fixTotal())
	s.answer("try", "Refused.")
	s.fileIs(ledgerPath, ledger)
	s.Press("ctrl+t", "ctrl+t")
	s.WaitFor("edits · ")
	s.model.Reply(fixTotal(), call("write_file", "path", ".git/config", "content", "x"))
	s.send("again")
	s.waitAll("✓ edit_file", "? write_file", armed)
}

func TestAWaitingCardRingsOnlyWhenTheWindowIsAway(t *testing.T) {
	const ring = "\x1b]9;copane: An approval is waiting"
	s := newScene(t).open()
	s.propose(fixTotal())
	s.lacks(s.Raw(), ring)
	s.Press("ctrl+n")
	s.waitAll("Finished.", "ready")
	s.Write("\x1b[O")
	s.propose(fixTotal())
	s.has(s.Raw(), ring)
}
