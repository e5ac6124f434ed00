//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	deskPath    = ".copane/agents/desk.yaml"
	refundsPath = ".copane/skills/refunds/SKILL.md"
	frontDesk   = `name: Front desk
mode: voice
systemPrompt: You help callers.
voice:
  voice: nova
  firstMessage: Hello there. How can I help?
  procedures:
    - key: refund
      source: {skillId: refunds}
      activationDescription: The caller wants money back.
      toolAliases: [find_order]
      subprocedures: [verify]
    - {key: verify, name: Verify, instructions: Ask for the postcode.}
  tools:
    - alias: find_order
      function: order-lookup
      inputMappings: [{argument: number, parameter: order_id}]
      outputMappings: [{field: st, result: status}]
`
	orderLookup = `description: Finds an order.
command: [sh, -c, 'cat >"$HOME/asked"; echo "{\"st\":\"shipped\"}"']
inputSchema: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
outputSchema: {type: object, properties: {st: {type: string}}}
`
)

func newFrontDesk(t *testing.T, settings string) *scene {
	s := newScene(t)
	s.user.WriteFile(deskPath, frontDesk)
	s.user.WriteFile(refundsPath, "---\ndescription: Refunds\n---\nRefund within 30 days.\n")
	s.user.WriteFile(".copane/functions/order-lookup.yaml", orderLookup)
	s.user.WriteFile(settingsPath, "grants: {me: [order-lookup@"+s.user.Dir+"]}\n"+settings)
	s.has(s.shell(1, "agents", "validate"), "desk.yaml:9", "agents refresh")
	s.has(s.shell(0, "agents", "refresh", "desk"), "refund")
	s.has(s.shell(0, "agents", "apply", "--yes", "desk"), "captured from the skill refunds", "find_order is the function order-lookup; parameter order_id as number")
	return s
}

func TestAVoiceAgentGreetsSpeaksEveryReplyAndLoadsItsProcedure(t *testing.T) {
	s := newFrontDesk(t, "voice:\n  "+scribe)
	s.user.WriteFile(refundsPath, "---\ndescription: Refunds\n---\nNever refund.\n")
	s.open("--agent", "desk").WaitFor("Hello there.")
	s.waitSpoken("Hello there.", "How can I help?")
	s.model.Reply(call("load_procedure", "key", "refund"))
	s.model.Reply(testkit.Call("find_order", `{"number":7,"order_id":"unchecked"}`))
	s.model.Reply(testkit.Call("find_order", `{"number":7}`))
	s.answer("my money", "It has shipped.")
	s.waitSpoken("Hello there.", "How can I help?", "It has shipped.")
	requests := s.model.Requests()
	s.has(requests[0].System(), "refund: The caller wants money back.", "Hello there.")
	s.lacks(string(requests[0].Body), "30 days", "postcode", "order_id", "call_function")
	s.has(requests[1].Result("load_procedure"), "Refund within 30 days.", "find_order", "verify")
	s.has(requests[2].Last().Text, "there is no argument")
	s.has(requests[3].Last().Text, `"status":"shipped"`)
	s.fileIs("~/asked", "{\"order_id\":7}\n")
	s.quit()

	s.open("-c").answer("thanks", "Goodbye.")
	s.waitSpoken("Hello there.", "How can I help?", "It has shipped.", "Goodbye.")
}

func TestAVoiceThatTheEngineLacksGivesWayToTheUsualOne(t *testing.T) {
	s := newFrontDesk(t, `voice: {speak: {command: [sh, -c, '[ "$0" != nova ] && cat >>spoken', "{voice}"]}}`)
	s.open("--agent", "desk").WaitFor("did not take the voice nova")
	s.waitSpoken("Hello there.", "How can I help?")
}

func TestAnAliasDoesNotEscapeARuleOnItsFunction(t *testing.T) {
	s := newFrontDesk(t, "deny: [action functions.call_function_order_lookup]\n")
	s.model.Reply(testkit.Call("find_order", `{"number":7}`))
	s.model.Reply(testkit.Text("No."))
	s.user.Run("", s.model.Flags("--agent", "desk", "--as", "me", "-p", "go")...)
	s.has(s.model.Requests()[1].Result("find_order"), "deny rule")
}

func TestOnlyARefreshCopiesASkillAndThatNeedsAcceptingAgain(t *testing.T) {
	s := newFrontDesk(t, "")
	s.user.WriteFile(refundsPath, "---\ndescription: Refunds\n---\nNever refund.\n")
	s.has(s.shell(0, "agents", "list"), "desk  accepted")
	s.shell(0, "agents", "refresh", "desk")
	s.has(s.shell(0, "agents", "plan", "desk"), "changed", "+      instructions: Never refund.")

	s.user.WriteFile(".copane/functions/order-lookup.yaml", strings.ReplaceAll(orderLookup, "order_id", "id"))
	s.has(s.shell(1, "agents", "validate"), `"order_id" is not a top-level property`)
}

func TestApplyRefusesAChangeOfMode(t *testing.T) {
	for name, path := range map[string]string{"project": deskPath, "own": "~/.config/copane/agents/desk.yaml"} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile(path, "name: Desk\nsystemPrompt: Help.\n")
			s.shell(0, "agents", "apply", "--yes", "desk")
			s.user.WriteFile(path, "name: Desk\nsystemPrompt: Help.\nmode: voice\n")
			s.has(s.shell(1, "agents", "apply", "--yes", "desk"), "desk.yaml:3", "a mode cannot change")
		})
	}
}
