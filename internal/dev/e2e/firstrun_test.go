//go:build unix

package e2e

import (
	"os"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestFirstRunOffersTestsAndSavesAModel(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "GEMINI_API_KEY=unused")
	s.model.Serve("alpha", "beta")
	s.Terminal = s.user.Start()
	s.waitAll("▸ Gemini", "Ollama", "llama.cpp", "LM Studio", "Take the tour", "README.md")
	s.send("my first question")
	s.WaitFor("enter pick")
	s.send("another")
	s.WaitFor("The server's URL")
	s.send(s.model.URL)
	s.waitAll("alpha", "beta")
	s.model.Reply(testkit.Text("hi"))
	s.Press("down", "enter")
	s.waitAll("is saved", "beta", "› my first question")
	s.model.Reply(testkit.Text("Welcome."))
	s.Press("enter")
	s.WaitFor("Welcome.")
	s.quit()

	s.model.Reply(testkit.Text("Remembered."))
	s.has(s.run(0, "", "-p", "x").Stdout, "Remembered.")
	if request := s.model.Request(3); request.Model != "beta" || request.Header.Get("Authorization") != "" {
		t.Errorf("model %q, headers %v", request.Model, request.Header)
	}
}

func TestTheTourFromTheFirstScreen(t *testing.T) {
	s := newScene(t)
	scratch := t.TempDir()
	s.user.Env = append(s.user.Env, "TMPDIR="+scratch)
	s.Terminal = s.user.Start()
	s.Click(s.Find("Take the tour"))
	s.waitAll("scripted replies", "1/5")
	s.Type("look at @ldgr")
	s.WaitFor(ledgerPath)
	s.Press("enter", "enter")
	s.waitAll("scripted replies", "2/5", "Wednesday")
	s.send("fix the totals")
	s.waitAll("scripted replies", "3/5", armed)
	s.Press("ctrl+o", "y", "n", "enter")
	s.waitAll("scripted replies", "4/5", armed)
	s.Press("ctrl+y")
	s.waitAll("scripted replies", "5/5", "355", "309", "Rye loaf", "ready")
	s.Press("alt+w", "space", "tab", "enter")
	s.waitAll("scripted replies", "Done.", "whole loop")
	s.send("/quit")
	s.lacks(s.WaitFor("Choose a model"), "scripted")
	s.quit()
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the tour left %v", left)
	}
}

func TestAKeyThatTypesCannotBeBoundToAnApproval(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "keys:\n  approval.approve: y\n  pallete: f2\n")
	s.Terminal = s.user.Start()
	s.exits(2)
	s.has(s.Raw(), `config.yaml:2: "y" comes up in typing`, `config.yaml:3: there is no command "pallete"; did you mean "palette"?`)
}
