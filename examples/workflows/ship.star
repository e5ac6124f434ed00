# copane workflow run examples/workflows/ship.star --arg task="add a --quiet flag" --arg test="go test ./..." --approve all
meta = {
    "name": "ship",
    "description": "Plan a task, implement it, and mend it until its tests pass",
    "version": "1",
}

STEPS = {"type": "array", "minItems": 1, "items": {"type": "string"}}
MENDS = 3

def answer(outcome):
    if not outcome.ok:
        fail("no answer (%s): %s" % (outcome.status, outcome.reason))
    return outcome.value

def plan(ctx, task):
    planner = ctx.agent("planner", instructions = "You plan. Read what you need, and change nothing.")
    return answer(planner.run("List the steps of this task, each small enough to check:\n" + task, schema = STEPS))

def implement(ctx, task, steps):
    listed = "\n".join(["%d. %s" % (i + 1, step) for i, step in enumerate(steps)])
    return answer(ctx.agent("builder").run("Do this task, then say what you changed. Some steps may be done already.\n%s\n\n%s" % (task, listed)))

def test(ctx, task, command):
    for mends in range(MENDS + 1):
        tests = ctx.exec(command)
        if tests.ok:
            return mends
        if tests.denied:
            ctx.stop("the tests were not run: " + tests.denied)
        if mends < MENDS:
            answer(ctx.agent("mender").run("The task was: %s\n`%s` fails. Mend the cause, not the tests.\n\n%s" % (task, command, tests.output[-8000:])))
    ctx.stop("the tests still fail after %d mends" % MENDS)

def run(ctx, args):
    if "task" not in args or "test" not in args:
        fail('start a new run with task="what to do" and test="the command that checks it"')
    task = args["task"]
    steps = ctx.stage("plan", lambda: plan(ctx, task), result = STEPS, summary = lambda steps: "%d steps" % len(steps))
    report = ctx.stage("implement", lambda: implement(ctx, task, steps), result = {"type": "string"})
    mends = ctx.stage("test", lambda: test(ctx, task, args["test"]), result = {"type": "integer"}, summary = lambda n: "passed; mends: %d" % n)
    return {"plan": steps, "report": report, "mends": mends}
