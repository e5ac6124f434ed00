//go:build unix

package acp

import (
	"fmt"
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/session"
)

func TestTheChosenModelIsSetAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	for method, offered := range map[string]string{
		setOption: acptest.ClaudeSession, methodSetModel: acptest.GeminiSession,
	} {
		r := newRig(t).with(acptest.Script{Session: offered})
		models, err := r.agent.Models(t.Context())
		if err != nil || len(models) != 2 || !models[0].Current || models[1].Name != "Small" {
			t.Fatalf("models %+v, %v", models, err)
		}
		r.has(fmt.Sprint(r.agent.UseModel(t.Context(), "huge")), `no model "huge"`)
		if err := r.agent.UseModel(t.Context(), "small"); err != nil {
			t.Fatal(err)
		}
		r.chat("one")
		r.count("session/new", 1)
		r.restart(r.fake.Command)
		r.chat("two")
		r.count(method, 2)
		r.has(r.fake.Last(method), `"small"`)
		r.has(r.agent.State().Model, "Small")
	}
}

func TestACommandGoesAloneAndOnlyIfItWasTypedAsOne(t *testing.T) {
	t.Parallel()
	listing := acptest.Update(`{"sessionUpdate":"available_commands_update","availableCommands":[` +
		`{"name":"memory show","description":"Show \u001b[2Jit","input":{"hint":"<topic>"}}]}`)
	r := newRig(t).with(acptest.Script{After: turns{"session/new": {listing}}, Turns: turns{"/memory": {}}})
	if err := r.agent.Try(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.until("the commands", func() bool { return len(r.agent.Commands()) == 1 })
	command := r.agent.Commands()[0]
	r.has(command.Name+" "+command.Args, "memory:show [topic]")
	r.lacks(command.Summary, "\x1b")

	line, _ := command.Prompt("pears")
	if status := r.chat(line); status.Last != session.Done {
		t.Errorf("a command with no answer failed: %s", r.transcript())
	}
	r.has(r.fake.Last("session/prompt"), `"prompt":[{"text":"/memory show pears","type":"text"}]`)

	r.chat("/memory show apples")
	r.has(r.fake.Last("session/prompt"), "terminal with panes", "The user writes: /memory show apples")
}
