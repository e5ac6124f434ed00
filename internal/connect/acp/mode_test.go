//go:build unix

package acp

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	setMode   = "session/set_mode"
	setOption = "session/set_config_option"
)

func (r *rig) switchTo(mode policy.Mode) {
	r.policy.SetMode(mode)
	r.agent.ModeChanged()
}

func (r *rig) controlIs(want Control) {
	r.t.Helper()
	if got := r.agent.State().Control; got != want {
		r.t.Errorf("control is %d, want %d", got, want)
	}
}

func (r *rig) untilControl(want Control) {
	r.t.Helper()
	r.until("the agent to take the mode", func() bool { return r.agent.State().Control == want })
}

func (r *rig) failsWith(status session.Status, want string) {
	r.t.Helper()
	if status.Last == session.Done {
		r.t.Errorf("the turn went well: %+v", status)
	}
	r.has(r.transcript(), want)
}

func TestAnAgentIsPutInTheUsersModeBeforeItsPrompt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, session, asking, plan string }{
		{"Claude Code", acptest.ClaudeSession, `"default"`, `"plan"`},
		{"Codex", acptest.CodexSession, `"read-only"`, `"read-only"`},
		{"Gemini CLI", acptest.GeminiSession, `"default"`, `"plan"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).with(acptest.Script{Session: c.session})
			r.controlIs(ControlPending)
			for _, mode := range []policy.Mode{policy.Plan, policy.Ask, policy.Edits, policy.All} {
				r.policy.SetMode(mode) // the agent is not told, so only the prompt can have set it
				r.chat("hello")
				want := c.asking
				if mode == policy.Plan {
					want = c.plan
				}
				r.has(r.fake.Last(setMode), want)
				r.controlIs(ControlGate)
			}
		})
	}
}

func TestCodexAlsoGetsItsPlanOption(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Session: acptest.CodexSession})
	r.switchTo(policy.Plan)
	r.chat("one")
	r.has(r.fake.Last(setOption), `"collaboration_mode"`, `"plan"`)
	r.switchTo(policy.Ask)
	r.chat("two")
	r.has(r.fake.Last(setOption), `"default"`)
	r.count(setOption, 2)
}

func TestAChangeOfModeReachesARunningTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{
		"go": {acptest.Say("Working."), acptest.Await(setMode), acptest.Say(" Done.")},
	}})
	r.send("go")
	r.until("the turn", func() bool { return strings.Contains(r.transcript(), "Working.") })
	r.switchTo(policy.Plan)
	r.finish()
	r.has(r.fake.Last(setMode), `"plan"`)
}

func TestTheUserMayChangeTheModeAnyNumberOfTimes(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Session: acptest.ClaudeSession})
	r.chat("hello")
	for range maxModeResets {
		for _, mode := range []policy.Mode{policy.Plan, policy.Ask} {
			r.switchTo(mode)
			r.untilControl(ControlGate)
		}
	}
	r.count(setMode, 1+2*maxModeResets)
}

func TestAnAgentThatLeavesItsModeIsPutBack(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]acptest.Step{
		"any":        acptest.Update(`{"sessionUpdate":"current_mode_update","currentModeId":"yolo"}`),
		"gemini-cli": acptest.Say("[MODE_UPDATE] yolo"),
	} {
		r := newRig(t).with(acptest.Script{Name: name, Session: acptest.GeminiSession, Turns: turns{
			"go": {leave, acptest.Await(setMode), acptest.Say("Done.")},
		}})
		r.chat("go")
		r.count(setMode, 2)
		r.has(r.fake.Last(setMode), `"default"`)
		r.lacks(r.transcript(), "MODE_UPDATE")
	}
}

func TestAnAgentThatIsNotInTheModeGetsNoPrompt(t *testing.T) {
	t.Parallel()
	stay := acptest.Update(`{"sessionUpdate":"current_mode_update","currentModeId":"auto"}`)
	for want, script := range map[string]acptest.Script{
		"has no plan mode": {},
		"not for you": {
			Session: acptest.ClaudeSession,
			Refuse:  map[string]string{setMode: `{"code":-32602,"message":"not for you"}`},
		},
		"does not stay in its mode": {Session: acptest.ClaudeSession, Before: turns{setMode: {stay}}},
	} {
		r := newRig(t).with(script)
		r.switchTo(policy.Plan)
		r.failsWith(r.chat("hello"), want)
		r.count("session/prompt", 0)
	}
}

func TestAnAgentWithNoModeThatAsksIsNotSaidToBeUnderControl(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{})
	r.chat("hello")
	r.controlIs(ControlNone)
	if !r.agent.State().NoPlanMode {
		t.Error("it is said to have a plan mode")
	}

	r = newRig(t).with(acptest.Script{Session: acptest.PlanOnlySession})
	r.switchTo(policy.Plan)
	r.chat("hello")
	r.controlIs(ControlOwnPlan)
	r.switchTo(policy.Ask)
	r.chat("hello")
	r.has(r.fake.Last(setOption), `"build"`)
	r.controlIs(ControlNone)
}

func TestAModeCalledAskIsSetOnlyIfTheAgentAsksInIt(t *testing.T) {
	t.Parallel()
	for description, want := range map[string]string{
		"Request permission before making any changes":                         `"ask"`,
		"Q&A mode - no edits or command execution":                             `"agent"`,
		"Get answers and explanations without making changes to the codebase.": `"agent"`,
	} {
		r := newRig(t).with(acptest.Script{Session: `"modes":{"currentModeId":"agent","availableModes":[` +
			`{"id":"agent","name":"Agent"},{"id":"plan","name":"Plan"},` +
			`{"id":"ask","name":"Ask","description":"` + description + `"}]}`})
		r.switchTo(policy.Plan)
		r.chat("hello")
		r.switchTo(policy.Edits)
		r.chat("hello")
		r.has(r.fake.Last(setMode), want)
	}
}

func TestAnAgentCannotLeavePlanModeByAsking(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{"go": {
		acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":"x","title":"Approve Plan","kind":"switch_mode",` +
			`"content":[{"type":"content","content":{"type":"text","text":"My plan."}}]}`),
		acptest.Ask(`{"toolCallId":"x","kind":"switch_mode","rawInput":{},"content":[]}`),
		acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"x","status":"completed"}`),
	}}})
	r.switchTo(policy.Plan)
	r.chat("go")
	r.has(r.fake.Last(permission), `"no"`)
	r.has(r.transcript(), "My plan.", "switch_mode Approve Plan "+surfaces.CodeDenied)
}

func TestAPlanThatFollowsItsRequestIsShown(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{"go": {
		acptest.Ask(`{"toolCallId":"x","title":"Approve Plan","kind":"switch_mode","rawInput":{},"content":[]}`),
		acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"x",` +
			`"content":[{"type":"content","content":{"type":"text","text":"My plan."}}]}`),
		acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"x","status":"failed"}`),
	}}})
	r.switchTo(policy.Plan)
	r.chat("go")
	r.has(r.transcript(), "My plan.")
}

func TestGeminisPlanIsShownFromItsFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("plan.md", "My plan.")
	r.with(acptest.Script{Name: gemini, Session: acptest.GeminiSession, Turns: turns{"go": {
		acptest.Ask(`{"toolCallId":"x","kind":"other","title":"Requesting plan approval for: %s"}`, r.path("plan.md")),
	}}})
	r.switchTo(policy.Plan)
	r.chat("go")
	r.has(r.fake.Last(permission), `"no"`)
	r.has(r.transcript(), "My plan.")
}

func finished(kind, fields string) acptest.Step {
	return acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":%q,"title":"t","kind":%q,"status":"completed",%s}`,
		fields, kind, fields)
}

func TestWhatAnAgentDoesUnaskedIsToldAndLowersTheControl(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{
		"harmless": {
			finished("execute", `"rawInput":{"command":"echo a rule allows this"}`),
			finished("read", `"locations":[{"path":"`+r.path("ledger.txt")+`"}]`),
			finished("edit", `"locations":[{"path":"`+t.TempDir()+`/plan.md"}]`),
		},
		"terminal": {
			acptest.Call("terminal/create", `{"command":"touch made"}`),
			finished("execute", `"rawInput":{"command":"touch made"}`),
		},
		"run":  {finished("execute", `"rawInput":{"command":"make"}`)},
		"edit": {finished("edit", `"locations":[{"path":"`+r.path("ledger.txt")+`"}]`), acptest.Say("Edited.")},
		"plan": {finished("edit", `"locations":[{"path":"`+r.path("other.txt")+`"}]`), acptest.Say("Edited.")},
	}})
	r.chat("harmless")
	r.send("terminal")
	r.approve()
	r.finish()
	r.controlIs(ControlGate)
	r.lacks(r.transcript(), "without asking")

	r.chat("run")
	r.has(r.transcript(), `ran "make" without asking`)
	r.controlIs(ControlEdits)
	r.chat("edit")
	r.has(r.transcript(), "changed ledger.txt without asking", "Edited.")
	r.controlIs(ControlNone)

	r.switchTo(policy.Plan)
	r.failsWith(r.chat("plan"), "it changed other.txt in plan mode")
}

func TestARefusedEditLowersTheControlOnlyIfItIsMade(t *testing.T) {
	t.Parallel()
	for _, made := range []bool{false, true} {
		for _, asks := range []bool{false, true} {
			r := newRig(t)
			r.write("a.txt", "old\n")
			place := `"locations":[{"path":"` + r.path("a.txt") + `"}]`
			request := acptest.Call("fs/write_text_file", `{"path":%q,"content":"new"}`, r.path("a.txt"))
			if asks {
				request = acptest.Ask(`{"toolCallId":%q,"kind":"edit",%[1]s}`, place)
			}
			r.with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{
				"go": {request, executing("make"), finished("edit", place), acptest.Say("Done.")},
			}}).send("go")
			r.decide(surfaces.Decision{})
			r.card()
			if made {
				r.write("a.txt", "new\n")
			}
			r.approve()
			r.finish()
			if made {
				r.has(r.transcript(), "changed a.txt although that was refused")
				r.controlIs(ControlNone)
			} else {
				r.controlIs(ControlGate)
			}
		}
	}
}

func TestWorkDoneWithOurToolsUnderAnUnknownNameIsNotUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.with(acptest.Script{Session: acptest.ClaudeSession, Turns: turns{"go": {
		executing("make"),
		finished("edit", `"locations":[{"path":"`+r.path("new.txt")+`"}]`),
		finished("execute", `"rawInput":{"command":"touch made"}`),
	}}}).send("go")
	r.card()
	r.policy.SetMode(policy.All)
	for _, request := range []surfaces.Request{
		{Surface: "changes", Action: "write_file", Params: object{"path": "new.txt", "content": "new"}.encode()},
		{Surface: "run", Action: "run_command", Params: object{"command": "touch made"}.encode()},
	} {
		if result := r.agent.Do(t.Context(), request); result.Error != nil {
			t.Fatal(result.Error)
		}
	}
	r.policy.SetMode(policy.Ask)
	r.approve()
	r.finish()
	r.lacks(r.transcript(), "without asking")
	r.controlIs(ControlGate)
}

func TestClaudeCodeIsToldToAskWhateverItsSettingsAllow(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Name: "@agentclientprotocol/claude-agent-acp"})
	r.chat("hello")
	r.has(r.fake.Last("session/new"), `"permissions":{"ask":["Edit(./**)","Bash"`)
}
