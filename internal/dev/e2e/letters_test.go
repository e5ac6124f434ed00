//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestCtrlYAfterACutPutsTheTextBackAndDecidesNothing(t *testing.T) {
	for keys, want := range map[string]string{
		"ctrl+w":                  "pears plums",
		"ctrl+w ctrl+w":           "pears plums",
		"ctrl+u ctrl+u":           "pears plums",
		"alt+backspace ctrl+a":    "plumspears",
		"home alt+d end left":     "plumpearss",
		"alt+b ctrl+k home right": "pplumsears",
	} {
		for place, enter := range map[string]string{"draft": "alt+0", "filter": "alt+o"} {
			t.Run(place+" "+keys, func(t *testing.T) {
				s := newScene(t).open()
				s.propose(call("run_command", "command", "touch ran"))
				s.Press(enter)
				s.Type("pears plums")
				s.Press(strings.Fields(keys)...)
				s.WaitFor("puts back what you cut")
				s.Press("ctrl+y")
				s.waitAll(want, "Nothing was decided", armed)
				s.absent("ran")
				s.Press("ctrl+y")
				s.WaitFor("Finished.")
				s.fileIs("ran", "")
			})
		}
	}
}

func TestCtrlYPutsACutBackInASearchOfHistory(t *testing.T) {
	s := newScene(t).open()
	s.propose(call("run_command", "command", "touch ran"))
	s.Press("ctrl+r")
	s.Type("pears plums")
	s.Press("ctrl+w", "ctrl+u", "ctrl+y")
	s.waitAll("pears plums", "Nothing was decided", "No earlier message matches")
	s.absent("ran")
}

func TestCtrlYApprovesOnceSomethingIsTypedAfterTheCut(t *testing.T) {
	s := newScene(t).open()
	s.propose(call("run_command", "command", "touch ran"))
	s.Type("pears plums")
	s.Press("ctrl+w", "x", "ctrl+y")
	s.waitAll("Finished.", "pears x")
	s.fileIs("ran", "")
}

const strayEnter = "that enter did nothing"

func TestWordsTypedInTheTranscriptForkAndSendNothing(t *testing.T) {
	for _, words := range []string{"/byte for", "fix it", "edit that", "of"} {
		t.Run(words, func(t *testing.T) {
			s := newScene(t).open()
			s.answer("hello", "Hi there.")
			s.Press("ctrl+l", "up")
			s.send(words)
			s.WaitFor(strayEnter)
			s.Press("esc")
			s.Press("alt+0")
			s.answer("second", "Still here.")
			s.has(s.Screen(), "Hi there.")
			s.quit()
			if list := s.user.Run("", "sessions", "list").Stdout; strings.Count(list, "hello") != 1 {
				t.Errorf("the conversations are:\n%s", list)
			}
		})
	}
}

func TestALetterAsksBeforeItForks(t *testing.T) {
	for letter, question := range map[string]string{"f": "Fork after this message?", "e": "Edit this message in a fork?"} {
		t.Run(letter, func(t *testing.T) {
			s := newScene(t).open()
			s.answer("hello", "Hi there.")
			s.Press("ctrl+l", "up", letter)
			s.WaitFor(question)
			s.Press("enter")
			s.WaitFor("This is a fork")
		})
	}
}

func TestWordsTypedInAPaneDeleteUndoAndApproveNothing(t *testing.T) {
	for name, c := range map[string]struct{ pane, words string }{
		"delete": {"alt+1", "do it"}, "delete last": {"alt+1", "and"}, "rename": {"alt+1", "try"},
		"undo": {"alt+3", "undo it"}, "approve": {"ctrl+o", "no thanks"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).open("--approve", "edits")
			s.model.Reply(fixTotal())
			s.propose(call("run_command", "command", "touch ran"))
			s.Press(c.pane)
			s.send(c.words)
			s.WaitFor(strayEnter)
			s.fileIs(ledgerPath, strings.Replace(ledger, "8", "7", 1))
			s.fileIs("README.md", "# Sample\n")
			s.absent("ran")
		})
	}
}

func TestALetterAsksBeforeItRunsADeletionAgain(t *testing.T) {
	s := newScene(t).open()
	s.send("!rm README.md; echo gone$?")
	s.WaitFor("gone0")
	s.user.WriteFile("README.md", "new")
	s.Press("alt+4", "r")
	s.WaitFor("Run this command again?")
	s.fileIs("README.md", "new")
}
