# copane workflow run examples/workflows/review.star --arg base=main --approve all
meta = {
    "name": "review",
    "description": "Review a change through three lenses, then verify each finding",
    "version": "1",
}

LENSES = {
    "correctness": "wrong results, missed cases and races",
    "security": "untrusted input, secrets and permissions",
    "tests": "behaviour that no test would catch breaking",
}

FINDINGS = {
    "type": "array",
    "maxItems": 10,
    "items": {
        "type": "object",
        "required": ["file", "claim"],
        "properties": {"file": {"type": "string"}, "line": {"type": "integer"}, "claim": {"type": "string"}},
    },
}

VERDICT = {
    "type": "object",
    "required": ["real", "evidence"],
    "properties": {"real": {"type": "boolean"}, "evidence": {"type": "string"}},
}

def ask(ctx, key, prompt, schema):
    outcome = ctx.agent(key, instructions = "You review. Read what you need, and change nothing.").run(prompt, schema = schema)
    if not outcome.ok:
        fail("%s gave no answer (%s): %s" % (key, outcome.status, outcome.reason))
    return outcome.value

def read_change(ctx, base):
    if base.startswith("-"):
        ctx.stop("base must be a commit, such as main")
    diff = ctx.exec("git diff --no-ext-diff --no-textconv '%s' --" % base.replace("'", "'\\''"))
    if not diff.ok:
        ctx.stop("git diff did not work: " + (diff.denied or diff.output))
    if diff.cut:
        ctx.stop("the change from %s is too large to review whole" % base)
    if not diff.output.strip():
        ctx.stop("nothing differs from " + base)
    return diff.output

def find(ctx, diff):
    def look(lens, _):
        found = ask(ctx, lens, "Review this change for %s only. List real defects, or none.\n\n%s" % (LENSES[lens], diff), FINDINGS)
        return [dict(finding, lens = lens) for finding in found]

    return [finding for found in ctx.parallel(list(LENSES), look, label = "lenses") for finding in found]

def verify(ctx, findings):
    def check(finding, i):
        verdict = ask(ctx, "verifier-%d" % (i + 1), "Try to disprove this finding by reading the code:\n" + json.encode(finding), VERDICT)
        return dict(finding, **verdict)

    return [finding for finding in ctx.parallel(findings, check, concurrency = 5, label = "verify") if finding["real"]]

def run(ctx, args):
    diff = ctx.stage("change", lambda: read_change(ctx, args.get("base", "HEAD")), result = {"type": "string"})
    findings = ctx.stage("find", lambda: find(ctx, diff), result = {"type": "array"}, summary = lambda all: "%d found" % len(all))
    return ctx.stage("verify", lambda: verify(ctx, findings), result = {"type": "array"}, summary = lambda real: "%d confirmed" % len(real))
