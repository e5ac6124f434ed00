package workflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestWhatWouldExhaustTheProgramEndsOnlyTheAttempt(t *testing.T) {
	g := newRig(t)
	for source, want := range map[string]string{
		body("x = ['a' * 1000]", "for i in range(60): x = [x, {'a': x}]", "return x"): "over 4 MB",
		body("return ['a' * 1000000] * 100000"):                                       "over 4 MB",
		body("x = []", "for i in range(2000): x = [x]", "return x"):                   "nested over 1000",
		body("x = []", "x.append(x)", "return x"):                                     "holds itself",
		body("for i in range(2000): ctx.participant('p%d' % i)"):                      "1000 agents and participants",
		body("return ctx.stage('a', lambda: 1, result = {'$ref': '#'})"):              "reference cycle",
	} {
		ends(t, g.run(source), Failed, want)
	}
}

func FuzzWhatASchemaReadsFitsIt(f *testing.F) {
	f.Add(`{"type":"integer"}`, "12")
	f.Add(`{"items":{"$ref":"#"},"anyOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"type":"array"}}}`, "[[]]")
	f.Fuzz(func(t *testing.T, source, text string) {
		s, err := parseSchema([]byte(source))
		if err != nil {
			return
		}
		if value, err := s.read(text); err == nil && (!json.Valid(value) || s.check(value) != nil) {
			t.Errorf("%q was read as %s", text, value)
		}
	})
}

func TestNestedParallelsShareABoundOnBranches(t *testing.T) {
	completes(t, newRig(t).run(body(
		"live = [0, 0]",
		"def leaf(_):",
		"    live[0] += 1",
		"    live[1] = max(live)",
		"    ctx.sleep('all', 0.3)",
		"    live[0] -= 1",
		"    return 1",
		"rows = ctx.parallel(range(64), lambda _: len(ctx.parallel(range(256), leaf)))",
		"return [live[1] <= 4096 + 64, set(rows)]",
	)), "[true,[256]]")
}

func TestACommandsOwnSandboxIsClosedWithIt(t *testing.T) {
	g := newRig(t)
	completes(t, g.run(body("for line in ['a', 'b']: ctx.exec(line, sandbox = {})")), "null")
	same(t, strings.Join(g.notes, ","), "sandbox :,exec a,shut ,sandbox :,exec b,shut ")
}

func TestOnlyTheFirstFaultsOfAScriptAreReported(t *testing.T) {
	for _, name := range []string{"x", "ctx.x"} {
		var lines []string
		for i := range 100 {
			lines = append(lines, fmt.Sprint(name, i))
		}
		_, err := compile("f.star", body(lines...))
		same(t, strings.Count(fmt.Sprint(err), "f.star:"), maxFaults)
	}
}

func TestAScriptThatTakesTooMuchMemoryFailsAndCanBeContinued(t *testing.T) {
	for line, want := range map[string]string{
		"x = [0] * 1000000000":                             "uses over 512 MB",
		"x = ('a' * 100000).replace('a', 'b' * 100000)":    "uses over 512 MB",
		"x = ('a' * 1000000).join(['b'] * 5000)":           "uses over 512 MB",
		"x = json.decode('[' * 20000000)":                  "nested too deep",
		"x = ['a' * 100000000 for _ in range(100)]":        "test.star:8:",
		"ctx.agent('b', instructions = 'a' * (129 << 20))": "over 128 MB are passed",
	} {
		g := newRig(t)
		source := func(line string) string {
			return body(`ctx.stage("first", lambda: ctx.exec("once").code, result = {})`,
				`ctx.agent("a", sandbox = {})`, `ctx.stage("second", lambda: work(ctx))`, "\ndef work(ctx):\n    "+line)
		}
		s := g.start(source(line)).Wait()
		ends(t, s, Failed, want)
		same(t, s.Stage+" "+g.noted("close")+" "+g.noted("exec"), "second a once")
		same(t, g.notes[len(g.notes)-1], "shut ")
		recorded, err := g.Show("r")
		same(t, err, nil)
		same(t, recorded.Reason, s.Reason)

		g.write("test", source("pass"))
		completes(t, g.again("").Wait(), "null")
		same(t, g.noted("exec"), "")
	}
}

func TestLoadingRunsNoCodeAndCheckingIsBounded(t *testing.T) {
	g := newRig(t)
	for top, want := range map[string]string{"X = [0] * 100000000": "uses over 512 MB", "fail('ran')": "ran"} {
		script, err := Load(g.write("test", body("pass")+top))
		if err != nil || script.Meta.Description != "A test" {
			t.Fatalf("%s: %+v, %v", top, script, err)
		}
		_, err = script.Check(t.Context())
		refused(t, err, want)
		_, err = g.tryStart("r", script.Source)
		refused(t, err, want)
	}
}

func TestMetaIsReadWhereItIsWrittenOutAndComputedOtherwise(t *testing.T) {
	g := newRig(t)
	for top, want := range map[string]Meta{
		`meta = dict(name = "n", description = "a b")`:                  {Name: "n", Description: "a b"},
		"A = 'a'\nmeta = {'name': 'n', 'description': (A + ' ' + 'b')}": {Name: "n", Description: "a b"},
		`meta = {"name": "N".lower(), "description": "a %s" % "b"}`:     {Name: "test"},
	} {
		script, err := Load(g.write("test", top+"\ndef run(ctx, args): pass"))
		if err != nil {
			t.Fatal(err)
		}
		same(t, script.Meta, want)
		meta, err := script.Check(t.Context())
		same(t, err, nil)
		same(t, meta, Meta{Name: "n", Description: "a b"})
	}
}

func TestAChainTooLongToCompileIsRefused(t *testing.T) {
	for _, link := range []string{"+1", ".b", "()"} {
		_, err := compile("f.star", body("return args"+strings.Repeat(link, 2*maxSyntaxDepth)))
		refused(t, err, "f.star: an expression has over")
	}
	_, err := compile("f.star", body(slices.Repeat([]string{"x = 1 + 1"}, 2*maxSyntaxDepth)...))
	same(t, err, nil)
}
