package workflow

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestOutcomesAreValues(t *testing.T) {
	g := newRig(t)
	g.reply = func(ctx context.Context, key string, _ Turn) (string, error) {
		switch key {
		case "slow":
			return hang(ctx)
		case "blocked":
			return "", &TurnError{Reason: "needs approval", Blocked: true}
		case "busy":
			return "", &TurnError{Reason: "overloaded", Retryable: true}
		}
		return " ", nil
	}
	completes(t, g.run(body(`keys = ["blocked", "busy", "silent", "busy"]`,
		`all = [ctx.agent("slow").run("x", timeout = 0.01)] + [ctx.agent(key).run("x") for key in keys]`,
		`return [o.status + "!" * int(o.retryable) for o in all if not o.ok and o.reason and o.value == None]`)),
		`["timed-out","blocked","failed!","unanswered","cancelled"]`)
	same(t, strings.TrimSuffix(g.noted("turn"), ",slow"), "blocked,busy,silent,silent")
}

func TestSilentAgentIsNudgedAndBadAnswerCorrected(t *testing.T) {
	g := newRig(t)
	g.reply = func(_ context.Context, _ string, turn Turn) (string, error) {
		if !strings.Contains(turn.Prompt, `{"maximum":5,"type":"integer"}`) {
			t.Errorf("no schema in %q", turn.Prompt)
		}
		if strings.HasPrefix(turn.Prompt, "count") {
			return "It is nine.", nil
		}
		for _, try := range [][2]string{{`{"answer":9}`, "maximum"}, {`3`, "must be"}, {`{"answer":"4"}`, "Accepted"}, {`{"answer":1}`, "already"}} {
			if got := use(turn, SubmitTool, try[0]); !strings.Contains(got, try[1]) {
				t.Errorf("%s: %s", try[0], got)
			}
		}
		return "", nil
	}
	completes(t, g.run(body(`s = {"type": "integer", "maximum": 5}`,
		`return [ctx.agent("a").run("count", schema = s).value, ctx.agent("b").run("count", schema = s, nudge = False).status]`)), `[4,"unanswered"]`)
}

func TestEndlessBadAnswersEndTheTurn(t *testing.T) {
	g := newRig(t)
	g.reply = func(ctx context.Context, _ string, turn Turn) (string, error) {
		for ctx.Err() == nil {
			use(turn, SubmitTool, `{"answer":1}`)
		}
		return "", ctx.Err()
	}
	s := g.run(review)
	ends(t, s, Failed, "the result of stage plan")
	if !strings.Contains(s.Hint, "lead gave no answer (unanswered): its answers did not fit the schema, 5 times") {
		t.Error(s.Hint)
	}
}

func send(turn Turn, to, text string, ask bool) string {
	code, _, _ := strings.Cut(use(turn, MessageTool, fmt.Sprintf(`{"to":%q,"text":%q,"ask":%t}`, to, text, ask)), ":")
	return strings.Fields(code)[0]
}

func TestQuestionWakesAnIdleAgentAndItsReplyReturns(t *testing.T) {
	g := newRig(t)
	g.reply = func(_ context.Context, key string, turn Turn) (string, error) {
		switch {
		case key == "b":
			same(t, turn.Prompt, "Question from a (advice):\n> why?\nReply with send_message.")
			same(t, send(turn, "a", "what?", true), "unsupported")
			same(t, send(turn, "a", "because", false), "Sent.")
			same(t, send(turn, "a", "also", false), "no-route")
		case turn.Prompt == "go":
			same(t, send(turn, "b", "why?", true), "Sent.")
			return "I asked.", nil
		}
		return turn.Prompt, nil
	}
	completes(t, g.run(body(`ctx.allow(ctx.agent("a"), ctx.agent("b"), "advice")`, `return ctx.agent("a").run("go").value`)), `"Reply from b (advice):\n\u003e because"`)
}

func TestDebtorIsRemindedOnceAndCannotSubmit(t *testing.T) {
	g := newRig(t)
	working, asked := make(chan struct{}), make(chan struct{})
	g.reply = func(_ context.Context, key string, turn Turn) (string, error) {
		switch {
		case turn.Prompt == "ask":
			<-working
			send(turn, "b", "why?", true)
			same(t, send(turn, "b", "and?", true), "awaiting")
			close(asked)
		case strings.HasPrefix(turn.Prompt, "work"):
			close(working)
			<-asked
			same(t, send(turn, "a", "you first", true), "cycle")
		case key == "b":
			g.note("submit " + use(turn, SubmitTool, `{"answer":1}`)[:8])
		}
		return turn.Prompt, nil
	}
	completes(t, g.run(body(`a, b = ctx.agent("a"), ctx.agent("b")`, `ctx.allow(a, b, "p", both = True); ctx.allow(b, a, "p", both = True)`,
		`return ctx.parallel([0, 1], lambda x: (b.run("work", schema = {}) if x else a.run("ask")).value)`)),
		`["No reply from b (p): it ended its turn without one. Go on without it.",1]`)
	same(t, g.noted("submit"), "Accepted,you owe ,you owe ")
}

func TestSendRefusals(t *testing.T) {
	g := newRig(t)
	reading, sent := make(chan struct{}), make(chan struct{})
	var old Turn
	g.reply = func(_ context.Context, key string, turn Turn) (string, error) {
		switch {
		case key == "slow" && strings.HasSuffix(turn.Prompt, "first"):
			close(reading)
			<-sent
		case key == "a":
			defer close(sent)
			old = turn
			same(t, send(turn, "nobody", "x", false), "no-route")
			same(t, send(turn, "gone", "x", false), "peer-stopped")
			same(t, send(turn, "past", "x", false), "closed")
			same(t, send(turn, "user", strings.Repeat("x", maxMessageBytes+1), false), "too-large")
			same(t, send(turn, "user", "x", true), "limit")
			same(t, send(turn, "user", "x", false), "Sent.")
			same(t, send(turn, "user", "x", false), "limit")
			send(turn, "slow", "first", false)
			<-reading
			for range maxUnread {
				same(t, send(turn, "slow", "x", false), "Sent.")
			}
			same(t, send(turn, "slow", "x", false), "inbox-full")
		}
		return "done", nil
	}
	completes(t, g.run(body(`a = ctx.agent("a")`, `ctx.stage("s", lambda: ctx.allow(a, ctx.agent("past"), "p"))`,
		`ctx.allow(a, ctx.agent("gone"), "p"); ctx.agent("gone").stop()`,
		`ctx.allow(a, ctx.agent("slow"), "p"); ctx.allow(a, ctx.participant(), "p", max_messages = 1)`, `a.run("go")`)), `null`)
	same(t, send(old, "slow", "x", false), "no-operation")
	same(t, g.noted("turn"), "a,slow,slow") // the run waited for its mail to be read
}

func TestUserRepliesAndWritesThroughSignals(t *testing.T) {
	g := newRig(t)
	g.reply = func(_ context.Context, _ string, turn Turn) (string, error) {
		if turn.Prompt == "go" {
			send(turn, "me", "which?", true)
		} else if strings.HasSuffix(turn.Prompt, "hello") {
			send(turn, "me", "hi", false)
		}
		return strings.ReplaceAll(turn.Prompt, "\n>", ""), nil
	}
	run := g.start(body(`ctx.allow(ctx.agent("a"), ctx.participant("me"), "p", both = True)`, `ctx.signal("go")`, `return ctx.agent("a").run("go").value`))
	g.await(run, awaits("tell.a"))
	refused(t, g.Signal("r", "reply.1.1", "early"), "does not take")
	g.signal("tell.a", "hello")
	g.await(run, func(s Snapshot) bool { return len(s.Messages) == 1 })
	g.signal("go", "")
	same(t, g.await(run, awaits("reply.1.1")).Messages[1], Message{"a", "me", "p", "which?", "reply.1.1"})
	g.signal("reply.1.1", "that")
	completes(t, run.Wait(), `"Reply from me (p): that"`)

	completes(t, g.run(body(`ctx.allow(ctx.agent("a"), ctx.participant("me"), "p", timeout = 0.01)`, `return ctx.agent("a").run("go").value`)),
		`"No reply from me (p): none came within 10ms. Go on without it."`)
}

func TestCallCanMessageAGuest(t *testing.T) {
	g := newRig(t)
	g.reply = func(_ context.Context, _ string, turn Turn) (string, error) {
		return send(turn, "lead", "news", false), nil
	}
	completes(t, g.run(body(`def child(ctx, args):`, `    ctx.allow(ctx.agent("a"), ctx.participant("boss"), "p")`, `    return ctx.agent("a").run("go").value`,
		`return ctx.call("c", child, participants = {"boss": ctx.agent("lead")})`)), `"Sent."`)
	same(t, g.noted("turn"), "c/a,lead")
}
