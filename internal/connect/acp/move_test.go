//go:build unix

package acp

import (
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/safety/policy"
)

func TestTheProcessMovesToAnotherChatAndItsTerminalsStayBehind(t *testing.T) {
	t.Parallel()
	wait, output := acptest.Call("terminal/wait_for_exit", `{}`), acptest.Call("terminal/output", `{}`)
	first := newRig(t).with(acptest.Script{Turns: turns{
		"one": {acptest.Call("terminal/create", `{"command":"echo one"}`), wait, acptest.Say("First.")},
		"two": {output, acptest.Call("terminal/create", `{"command":"touch made; echo two"}`), wait, output, acptest.Say("Second.")},
	}})
	first.chat("one")

	second := newRig(t)
	second.policy.SetMode(policy.All) // in the first chat, touch would ask
	second.Session.SetRunner(first.agent)
	first.agent.MoveTo(second.parts("second"))
	second.chat("two")

	first.count("start", 1)
	first.count("session/new", 2)
	first.lacks(first.transcript(), "touch", "Second.")
	second.has(second.transcript(), "touch made", "Second.")
	for i, want := range []string{`"output":"one`, `"output":"two`} {
		first.has(first.fake.Got("terminal/output")[i], want)
	}
}
