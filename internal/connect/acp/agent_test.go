//go:build unix

package acp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/session"
)

func TestTextThoughtsAndRowsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Turns: turns{"go": {
		acptest.Print("a banner that is no message"),
		acptest.Update(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm. "}}`), acptest.Say("Look"), acptest.Say("ing."),
		acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":"a","title":"bash","kind":"execute","status":"pending","rawInput":{}}`),
		acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"a","status":"in_progress","rawInput":{"command":"make"}}`),
		acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"a","status":"failed"}`),
		acptest.Update(`{"sessionUpdate":"from_the_future"}`), acptest.Say("\n"),
		acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":"b","title":"ponder","status":"in_progress"}`),
		acptest.Update(`{"sessionUpdate":"usage_update","used":900,"size":1000,"cost":{"amount":0.5,"currency":"USD"}}`), acptest.Say("Done."),
	}}})
	status := r.chat("go")
	if got, want := r.transcript(), "go\nHm. Looking.\nfake: execute make ACTION_EXECUTION_ERROR\nfake: ponder  copane:stopped\nDone."; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if status.Last != session.Done || status.Window != 1000 || status.Usage.Input != 900 || deref(status.Total.Cost) != 0.5 {
		t.Errorf("status %+v", status)
	}
	r.chat("more") // a nearly full window is the agent's own business
	r.count("session/prompt", 2)
	if err := r.Session.Compact(""); err == nil || !strings.Contains(err.Error(), "keeps its own history") {
		t.Errorf("compacting gave %v", err)
	}
}

func TestAFloodOfUpdatesArrivesWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Turns: turns{"go": slices.Repeat([]acptest.Step{acptest.Say("x")}, 5000)}})
	if r.chat("go"); r.Session.At(1).Text != strings.Repeat("x", 5000) {
		t.Errorf("got %d characters: %s", len(r.Session.At(1).Text), r.Session.At(1).Error)
	}
}

func TestOnlyWhatIsNewIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{})
	r.count("start", 0)
	if err := r.agent.Try(t.Context()); err != nil {
		t.Fatal(err)
	}
	r.chat("alpha")
	r.Session.Notice("The user undid a change.")
	r.chat("beta")
	r.has(r.fake.Last("session/prompt"), "beta", "undid a change", `surface=\"agent\"`)
	r.lacks(r.fake.Last("session/prompt"), "alpha", "Heard", "terminal with panes")
	r.count("session/new", 1)
	r.has(r.fake.Last("session/new"), r.Workspace.Dir, `"args":["mcp"]`)
}

func TestResuming(t *testing.T) {
	t.Parallel()
	const loads = `{"loadSession":true}`
	for name, c := range map[string]struct {
		script     acptest.Script
		fork       bool
		handedOver bool
	}{
		"loads its session":   {script: acptest.Script{Capabilities: loads}},
		"resumes its session": {script: acptest.Script{Capabilities: `{"sessionCapabilities":{"resume":{}}}`}},
		"cannot load":         {handedOver: true},
		"has lost it":         {script: acptest.Script{Capabilities: loads, Refuse: map[string]string{"session/load": `{"code":-32002,"message":"gone"}`}}, handedOver: true},
		"a fork":              {script: acptest.Script{Capabilities: loads}, fork: true, handedOver: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).with(c.script)
			r.chat("alpha")
			if r.restart(r.fake.Command); c.fork {
				r.agent.MoveTo(r.parts("copy"))
			}
			r.chat("beta")
			prompt := r.fake.Last("session/prompt")
			if strings.Contains(prompt, "| alpha") != c.handedOver || strings.Contains(r.transcript(), "handed the 2 earlier messages") != c.handedOver {
				t.Errorf("prompt %s\ntranscript %s", prompt, r.transcript())
			}
			if r.lacks(r.transcript(), "Replayed"); c.fork {
				r.count("session/load", 0)
			}
		})
	}
}

type otherModel struct{}

func (otherModel) Run(_ context.Context, _ session.Request, emit func(session.Delta)) (session.Reply, error) {
	emit(session.Delta{Text: "From elsewhere."})
	return session.Reply{}, nil
}

func TestWhatAnotherModelSaidMeanwhileIsHandedOver(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{})
	r.chat("alpha")
	r.Session.SetRunner(otherModel{})
	r.chat("beta")
	r.Session.SetRunner(r.agent)
	r.chat("gamma")
	r.has(r.fake.Last("session/prompt"), "| beta", "| From elsewhere.", "gamma")
	r.lacks(r.fake.Last("session/prompt"), "alpha")
	r.count("session/new", 1)
}

func TestARetryGetsASessionThatHasNotSeenTheDroppedReply(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Turns: turns{"beta": {acptest.Say("Dropped.")}}})
	r.chat("alpha")
	r.chat("beta")
	if err := r.Session.Retry(); err != nil {
		t.Fatal(err)
	}
	r.finish()
	r.count("session/new", 2)
	r.has(r.fake.Last("session/prompt"), "| alpha", `"beta`)
	r.lacks(r.fake.Last("session/prompt"), "Dropped")
}

func TestALongHistoryKeepsItsNewestMessages(t *testing.T) {
	t.Parallel()
	messages := slices.Repeat([]session.Message{{Role: session.User, Text: strings.Repeat("old ", 9000)}}, 50)
	text, count := history(append(messages, session.Message{Role: session.Assistant, Text: "newest"}))
	if len(text) > historyBytes+1000 || count >= 50 || !strings.Contains(text, "| newest") {
		t.Errorf("%d bytes of %d messages", len(text), count)
	}
}

func TestImagesGoOnlyToAnAgentThatTakesThem(t *testing.T) {
	t.Parallel()
	for capabilities, takes := range map[string]bool{`{"promptCapabilities":{"image":true}}`: true, `{}`: false} {
		r := newRig(t).with(acptest.Script{Capabilities: capabilities})
		if err := r.Session.Send(session.Message{Text: "see", Attachments: []session.Attachment{
			{Name: "a.png", MediaType: "image/png", Data: []byte("pixels")}, {Name: "b.txt", MediaType: "text/plain", Text: "words"},
			{Name: "scan.pdf", MediaType: "application/pdf", Data: []byte("pages")},
		}}); err != nil {
			t.Fatal(err)
		}
		r.finish()
		prompt := r.fake.Last("session/prompt")
		if r.has(prompt, "words", "a.png", "scan.pdf"); strings.Contains(prompt, "PDF follows") || strings.Contains(prompt, "cGl4ZWxz") != takes || strings.Contains(r.transcript(), "takes no images") == takes {
			t.Errorf("%s: %s\n%s", capabilities, prompt, r.transcript())
		}
	}
}

func TestStopCancelsAndNothingLateRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.with(acptest.Script{Turns: turns{"go": {
		acptest.Ask(`{"toolCallId":"a","kind":"execute","rawInput":{"command":"make"}}`), acptest.AwaitCancel(),
		acptest.Say("Late."), acptest.Call("terminal/create", `{"command":"echo late"}`),
	}}})
	r.send("go")
	r.card()
	r.Session.Stop()
	if status := r.Session.Wait(); status.Last != session.Stopped {
		t.Errorf("status %+v", status)
	}
	r.until("the card to go", func() bool { return len(r.Session.Cards()) == 0 })
	r.chat("next")
	r.has(r.fake.Last("session/request_permission"), "cancelled")
	r.has(r.fake.Last("terminal/create"), "the turn is over")
	r.lacks(r.transcript(), "Late.", "handed")
	r.count("session/new", 1)
}

func TestAnAgentThatIgnoresAStopIsEnded(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Turns: turns{"go": {acptest.Say("Stuck"), acptest.Hang()}}})
	r.send("go")
	r.until("text", func() bool { return r.Session.At(1).Text != "" })
	pid := r.fake.Pid()
	r.Session.Stop()
	r.Session.Wait()
	if status := r.chat("next"); status.Last != session.Done || syscall.Kill(pid, 0) == nil {
		t.Errorf("status %+v, and the old process may live", status)
	}
	r.has(r.transcript(), "did not heed the stop")
	r.has(r.fake.Last("session/prompt"), "| Stuck")
}

func TestACrashIsReportedWithStderrButNoKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "made-up-vendor")
	t.Setenv("COPANE_API_KEY", "made-up-own")
	t.Setenv("COPANE_TOKEN", "made-up-token")
	r := newRig(t).with(acptest.Script{Turns: turns{"go": {acptest.Say("Half"), acptest.Crash("panic: made-up-vendor is wrong")}}})
	r.has(r.chat("go").Error, "fake quit (exit status 3)", "panic: [key] is wrong")
	r.has(r.fake.Last("start"), "OPENAI_API_KEY=made-up-vendor")
	r.lacks(r.fake.Last("start"), "made-up-own", "made-up-token")
	r.chat("next")
	r.has(r.fake.Last("session/prompt"), "| go", "| Half")
	r.lacks(r.transcript(), "Since its last turn")
}

func TestADeathBetweenTurnsIsToldAtTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{})
	r.chat("alpha")
	if err := syscall.Kill(r.fake.Pid(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	<-r.agent.currentLink().gone
	if status := r.chat("beta"); status.Last != session.Done {
		t.Errorf("status %+v", status)
	}
	r.has(r.transcript(), "Since its last turn, fake quit")
}

func TestFailuresNameTheNextStepAndGiveTheMessageBack(t *testing.T) {
	t.Parallel()
	refusing := func(method, refusal string) string {
		return acptest.New(t, acptest.Script{Refuse: map[string]string{method: refusal}}).Command
	}
	for command, want := range map[string]string{
		"no-such-agent-here":        "was not found. Install it",
		"echo usage: tool; exit 64": "before it spoke ACP. Try its command in a shell; it may need a flag such as --acp. It last wrote:\nusage: tool",
		`read x; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":7}}'; read x`:          "speaks version 7",
		refusing("session/new", `{"code":-32000,"message":"No key"}`):                             "Log in: Run fake login",
		refusing("session/prompt", `{"code":-32000,"message":"Authentication required"}`):         "needs you to sign in",
		refusing("session/prompt", `{"code":-32603,"message":"Oops","data":{"details":"quota"}}`): "reported an error: Oops: quota",
	} {
		r := newRig(t)
		r.restart(command)
		if status := r.chat("go"); status.Unsent == nil || !strings.Contains(status.Error, want) {
			t.Errorf("%s: %+v, want %q", command, status, want)
		}
	}
}

func TestAnEndThatIsNoAnswerFailsTheTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t).with(acptest.Script{Turns: turns{"long": {acptest.Say("A"), acptest.End("max_tokens")}, "bad": {acptest.Say("B"), acptest.End("refusal")}}})
	r.has(r.chat("long").Error, "output limit")
	r.has(r.chat("bad").Error, "refused")
}

func TestAPlanIsOnePinnedChecklist(t *testing.T) {
	t.Parallel()
	plan := func(first, second string) acptest.Step {
		return acptest.Update(`{"sessionUpdate":"plan","entries":[{"content":"Read","priority":"high","status":%q},{"content":"Mend","priority":"low","status":%q}]}`, first, second)
	}
	r := newRig(t).with(acptest.Script{Turns: turns{
		"go": {plan("in_progress", "pending"), plan("completed", "in_progress")}, "drop": {acptest.Update(`{"sessionUpdate":"plan","entries":[]}`), acptest.Say("Gone.")},
	}})
	r.chat("go")
	widgets, _ := r.Canvas.Widgets()
	if len(widgets) != 1 || !widgets[0].Pinned {
		t.Fatalf("widgets %+v\n%s", widgets, r.transcript())
	}
	source, _ := widgets[0].Tree.Source.Compact()
	r.has(string(source), `{"status":"done","text":"Read"},{"status":"active","text":"Mend"}`)
	if r.chat("drop"); r.Canvas.Widget(widgets[0].ID).Pinned {
		t.Error("an empty plan stays pinned")
	}
}

func FuzzReport(f *testing.F) {
	f.Add(`{"command":["sh","-c","ls"],"path":"a"}`)
	f.Add(`{"command":7}`)
	f.Fuzz(func(t *testing.T, input string) {
		r := report{input: json.RawMessage(input), output: json.RawMessage(input)}
		if r.command(); fullText(r) == "" || slices.Contains(r.paths(), "") {
			t.Error("a card or a path is empty")
		}
	})
}
