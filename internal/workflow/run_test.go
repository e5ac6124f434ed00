package workflow

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/session"
)

const review = `meta = {"name": "review", "description": "Review a change"}

def run(ctx, args):
    plan = ctx.stage("plan", lambda: ctx.agent("lead").run("List the risks", schema = RISKS).value, result = RISKS)
    if not plan:
        ctx.stop("nothing to review")
    return ctx.stage("check", lambda: ctx.parallel(plan, lambda risk, i: ctx.agent("r%d" % i).run(risk).value, concurrency = 3), result = {"type": "array"})

RISKS = {"type": "array", "items": {"type": "string"}}
`

// reviewers has the lead list risks, and leaves the others to check.
func reviewers(risks string, check func(context.Context) (string, error)) func(context.Context, string, Turn) (string, error) {
	return func(ctx context.Context, key string, turn Turn) (string, error) {
		switch {
		case key == "lead":
			return use(turn, SubmitTool, `{"answer":`+risks+`}`), nil
		case check != nil:
			return check(ctx)
		}
		return turn.Prompt + " is fine", nil
	}
}

func TestReviewRunsAndIsRecorded(t *testing.T) {
	g := newRig(t)
	g.reply = reviewers(`["a","b"]`, nil)
	live := g.start(review).Wait()
	same(t, g.noted("close"), "lead,r0,r1")
	shown, err := g.Show("r")
	same(t, err, nil)
	for _, s := range []Snapshot{live, shown} {
		completes(t, s, `["a is fine","b is fine"]`)
		same(t, string(s.Stages[0].Value), `["a","b"]`)
		same(t, s.Stages[1].Usage, session.Usage{Input: 20, Output: 2})
		same(t, s.Usage.Input, 30)
		same(t, s.Agents[0].Conversation, "c-lead")
		same(t, s.ContinueCommand(), "")
	}
	here, _ := g.List(g.dir)
	elsewhere, _ := g.List("/elsewhere")
	same(t, fmt.Sprint(len(here), here[0].Status, len(elsewhere)), "1completed0")
}

func TestContextValues(t *testing.T) {
	g := newRig(t)
	s := g.start(body(`ctx.log("hi", {"a": 1}, b = "x")`, `print("there")`, `return [ctx.run_id, ctx.attempt, ctx.cwd, ctx.deadline, args]`)).Wait()
	completes(t, s, fmt.Sprintf(`["r",1,%s,%d,{"n":2}]`, quote(g.dir), s.Deadline.UnixMilli()))
	same(t, strings.Join(s.Log, "|"), "hi a=1 b=x|there")
}

func TestMisuseFailsTheAttemptAtItsLine(t *testing.T) {
	g := newRig(t)
	for line, want := range map[string]string{
		`ctx.stage("Plan", lambda: None)`:                              "lower-case",
		`[ctx.stage("a", lambda: None) for i in range(2)]`:             "already entered",
		`ctx.stage("a", lambda: ctx.stage("b", lambda: None))`:         "still open",
		`ctx.parallel([1], lambda x, i: ctx.stage("b", lambda: None))`: "inside ctx.parallel",
		`ctx.call("c", lambda c, a: c.stage("b", lambda: None))`:       "inside ctx.call",
		`ctx.stage("a", lambda: 1)`:                                    "no schema",
		`ctx.stage("a", lambda: 1, result = {"type": "array"})`:        `want "array"`,
		`ctx.stage("a", lambda: 1, result = {"type": "list"})`:         "not a JSON type",
		`ctx.stage("a", lambda: ctx.log, result = {})`:                 "cannot encode",
		`ctx.parallel([1], str, concurrency = 0)`:                      "1 or more",
		`ctx.parallel(range(1 << 40), str)`:                            "over 100000 items",
		`ctx.parallel([1], lambda x: run(ctx, args))`:                  "nested over 8",
		`run(ctx, args)`: "endless recursion",
		`ctx.agent("a", model = "x"); ctx.agent("a", model = "y")`:                 "other settings",
		`ctx.agent("a", model = "absent")`:                                         "no such model",
		`ctx.agent("a").run(None)`:                                                 "prompt is empty",
		`ctx.agent("a").run("x", timeout = "soon")`:                                "want seconds",
		`ctx.sleep("s", 0); ctx.sleep("s", 1)`:                                     "already used",
		`ctx.step("s", lambda: 1); ctx.step("s", lambda: 2)`:                       "already used",
		`ctx.step("s", lambda: run(ctx, args))`:                                    "wait for itself",
		`ctx.call("c", "../test")`:                                                 "not a path",
		`ctx.call("c", "absent")`:                                                  "no absent.star",
		`a = ctx.agent("a"); ctx.call("c", lambda c, _: a.run("x"))`:               "only get messages",
		`ctx.sandbox("s"); ctx.exec("x", sandbox = {"key": "s"})`:                  "the very value",
		`ctx.agent("a", sandbox = json.decode(json.encode(ctx.sandbox("s"))))`:     "the very value",
		`ctx.sandbox("s"); ctx.sandbox("s", write = ["."])`:                        "other settings",
		`ctx.sandbox("s", wirte = ["."])`:                                          "unknown field",
		`ctx.sandbox("s", provider = "absent")`:                                    "no such provider",
		`ctx.sandbox("s", network = ["https://example.org"])`:                      "not a domain",
		`ctx.decide("d", "m", "", {})`:                                             "at least one question",
		`ctx.decide("d", "m", "", {"q": {"type": "yes-no"}})`:                      "needs instructions",
		`ctx.decide("d", "m", "", {"q": {"type": "yes-no", "instructions": "?"}})`: "decision-failed",
		`ctx.allow(ctx.agent("a"), "b", "p")`:                                      "each end",
		`ctx.allow(ctx.agent("a"), ctx.agent("a"), "p")`:                           "two different ends",
		`ctx.allow(ctx.participant("a"), ctx.participant("b"), "p")`:               "one must be an agent",
		`ctx.allow(ctx.agent("a"), ctx.agent("b"), "p\nq")`:                        "one line",
		`ctx.allow(ctx.agent("a"), ctx.agent("b"), "p", max_messages = 41)`:        "from 1 to 40",
		`[ctx.allow(ctx.agent("a"), ctx.agent("b"), p) for p in ["p", "q"]]`:       "different route",
	} {
		s := g.run(body(line))
		ends(t, s, Failed, want)
		ends(t, s, Failed, "test.star:3:")
	}
}

func TestBacktraceReachesAcrossParallel(t *testing.T) {
	s := newRig(t).run(body(`ctx.stage("s", lambda: ctx.parallel([0], divide))`) + "def divide(x, i):\n    return 1 // x\n")
	ends(t, s, Failed, "test.star:5:14: floored division by zero")
	if !strings.Contains(s.Backtrace, "test.star:3:14: in run") || !strings.HasSuffix(s.Backtrace, "in divide") {
		t.Error(s.Backtrace)
	}
	same(t, s.Stage, "s")
	same(t, s.Stages[0].Status, Failed)
	same(t, s.Status.ExitCode(), 1)
}

func TestEndlessWorkMeetsTheDeadline(t *testing.T) {
	g := newRig(t)
	g.reply = func(ctx context.Context, _ string, _ Turn) (string, error) { return hang(ctx) }
	const spin = "def spin(*a):\n    while True: pass\n"
	g.timeout = 30 * time.Millisecond
	for _, line := range []string{
		`spin()`, `max(range(1 << 60))`, `list(range(1 << 60))`, `["x" * 100 for i in range(1 << 60)]`, `ctx.parallel([1, 2], spin)`,
		`ctx.agent("a").run("x")`, `ctx.sleep("s", "1h")`, `ctx.signal("s", timeout = "1h")`,
	} {
		ends(t, g.run(body(line)+spin), TimedOut, "deadline-exceeded")
	}
	g.timeout = time.Hour
	for _, line := range []string{
		`ctx.stage("s", spin, timeout = 0.01)`, `ctx.call("c", spin, deadline = 0)`,
		`ctx.parallel([0, 1], lambda x: spin() if x else ctx.parallel([1], lambda y: ctx.sleep("s", "1h"), timeout = 0.02))`,
		`ctx.parallel([0, 1], lambda x: spin() if x else ctx.parallel([1], spin, timeout = 0.02))`,
	} {
		ends(t, g.run(body(line)+spin), TimedOut, "deadline-exceeded")
	}
}

func TestDeadlinesOnlyShorten(t *testing.T) {
	completes(t, newRig(t).run(body(`d = ctx.deadline`,
		`inner = lambda c, a: ctx.parallel([0], lambda x: d - ctx.deadline, deadline = d + 5)[0]`,
		`return [ctx.call("a", inner), ctx.call("b", inner, deadline = d - 7), d - ctx.deadline]`)), `[0,7,0]`)
}

func TestParallelIsOrderedAndBounded(t *testing.T) {
	g := newRig(t)
	var now, over atomic.Int32
	var three sync.WaitGroup
	three.Add(3)
	g.reply = func(_ context.Context, _ string, turn Turn) (string, error) {
		if now.Add(1) > 3 {
			over.Add(1)
		}
		defer now.Add(-1)
		if turn.Prompt < "3" {
			three.Done()
			three.Wait()
		}
		return turn.Prompt, nil
	}
	completes(t, g.run(body(`return ctx.parallel([], str) + ctx.parallel(range(7), lambda x, i: int(ctx.agent("a%d" % i).run(str(x)).value), concurrency = 3)`)), `[0,1,2,3,4,5,6]`)
	same(t, over.Load(), 0)
}

func TestFailingBranchCancelsItsSiblings(t *testing.T) {
	g := newRig(t)
	g.reply = func(ctx context.Context, _ string, _ Turn) (string, error) { return hang(ctx) }
	run := g.start(body(`ctx.parallel(range(4), lambda x: ctx.agent("a%d" % x).run("x") if x else fail(ctx.signal("why")), concurrency = 3, label = "fan")`))
	s := g.await(run, func(s Snapshot) bool { return len(s.Agents) == 2 })
	same(t, s.Progress[0], Progress{"fan", 0, 4})
	g.signal("why", "boom")
	ends(t, run.Wait(), Failed, "boom")
	same(t, g.noted("close"), "a1,a2")
}

func TestBranchesShareValuesWithoutRacing(t *testing.T) {
	completes(t, newRig(t).run(body(`seen, total = [], {"n": 0}`,
		`def work(x, i):`,
		`    for j in range(10):`,
		`        ctx.agent("a%d" % (i % 10)).run("x")`,
		`        seen.append(j)`,
		`        total["n"] = int(str(total["n"])) + 1`,
		`ctx.parallel(range(50), work)`,
		`return [len(seen), total["n"], len(ctx.usage())]`)), `[500,500,500]`)
}

func TestCallHasItsOwnKeysAndRunsOnce(t *testing.T) {
	g := newRig(t)
	g.write("child", body(`ctx.agent("a").run(args["say"])`, `return [u["key"] for u in ctx.usage()]`))
	completes(t, g.run(body(`ctx.agent("a").run("x")`,
		`return ctx.parallel([1, 2], lambda x: ctx.call("c", "child", {"say": "hi"})) + [[u["input"] for u in ctx.usage()]]`)), `[["c/a"],["c/a"],[10,10]]`)
	same(t, g.noted("turn"), "a,c/a")
}

func TestSandboxesAndCommands(t *testing.T) {
	g := newRig(t)
	completes(t, g.run(body(`box = ctx.sandbox("box", network = ["*.Example.org"])`,
		`ctx.agent("a", sandbox = box); ctx.agent("b", sandbox = ctx.sandbox("box", network = ["*.example.org"])); ctx.agent("c", sandbox = {}); ctx.agent("d")`,
		`ran = [ctx.exec(line, sandbox = box) for line in ["hi", "false", "denied"]]`,
		`return [box.provider] + [[r.ok, r.code, r.output or r.denied] for r in ran]`)), `["fake",[true,0,"hi"],[false,1,""],[false,-1,"the user said no"]]`)
	same(t, strings.Join(g.notes[len(g.notes)-3:], ","), "close d,shut box,shut ")
	same(t, g.noted("sandbox"), ":,box:*.example.org")
	same(t, g.noted("confined"), "a:box,b:box,c:")
	for _, domain := range []string{"", "*.com", "a.org:80", "1.2.3.4", "a.0x1f", "-a.org", "a..org", "*.*.org", strings.Repeat("a", 64) + ".org"} {
		if config.CheckDomain(domain) == nil {
			t.Errorf("%q passed", domain)
		}
	}
}

func TestDecisionHasProbabilitiesOnlyIfGiven(t *testing.T) {
	g := newRig(t)
	source := body(`d = ctx.decide("d", "m", {"a": 1}, {"c": {"type": "choice", "instructions": "?", "options": {"z": None, "a": "A"}},`,
		`"s": {"type": "score", "instructions": "?", "levels": ["low", "high"]}, "y": {"type": "yes-no", "instructions": "?"}})`,
		`return [d["c"].choice, d["c"].probabilities, d["s"].level, d["s"].expected, d["y"].yes, d["y"].probability]`)
	g.verdict = Verdict{Answers: []Answer{{Option: "a"}, {Option: "low"}, {Option: "no"}}, Usage: session.Usage{Input: 7}}
	s := g.run(source)
	completes(t, s, `["a",null,0,null,false,null]`)
	same(t, s.Usage.Input, 7)
	same(t, g.noted("decide"), `{"a":1}`)
	g.verdict.Answers = []Answer{{"a", []float64{.5, .5}}, {"high", []float64{.25, .75}}, {"yes", []float64{.6, .3}}}
	completes(t, g.run(source), `["z",{"a":0.5,"z":0.5},1,0.75,true,0.6]`)
}
