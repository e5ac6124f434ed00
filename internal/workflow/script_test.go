package workflow

import (
	"strings"
	"testing"
)

func TestFaultyScriptIsRefusedWithItsLine(t *testing.T) {
	const run = "\ndef run(ctx, args): pass"
	g := newRig(t)
	for source, want := range map[string]string{
		body("return (1"):                                   "test.star:4:1: got outdent",
		body("return open('x')"):                            "test.star:3:12: undefined: open",
		body("return lambda: ctx.agnet('x')"):               "test.star:3:24: ctx has no .agnet",
		header + "load('other.star', 'x')":                  "test.star:2:6: a workflow cannot load",
		header:                                              "def run(ctx, args)",
		header + "def run(ctx): pass":                       "test.star:2:5: a workflow needs",
		header + "x = 1 // 0" + run:                         "test.star:2:7: floored division by zero",
		header + "while True: pass" + run:                   "the top level does too much",
		"":                                                  "test.star:1:1: there is no meta",
		"\nmeta = {'name': 'a'}" + run:                      "test.star:2:1: meta has no description",
		"meta = {'name': 'a', 'titel': 'b'}" + run:          `unknown field "titel"`,
		"meta = {'name': 1}" + run:                          `"name" cannot be of type number`,
		"meta = {'name': '../a', 'description': 'b'}" + run: "must be 1 to 128",
	} {
		script, err := Load(g.write("test", source))
		if err == nil {
			_, err = script.Check(t.Context())
		}
		refused(t, err, want)
	}
}

func TestScriptWithBOMAndCRLFRunsTheSame(t *testing.T) {
	completes(t, newRig(t).run("\ufeff"+strings.ReplaceAll(body("return '''a", "b'''"), "\n", "\r\n")), `"a\n    b"`)
}

func TestFindTakesANameOrAPath(t *testing.T) {
	g := newRig(t)
	path := g.write("my flow", body("pass"))
	for _, name := range []string{"my flow", path, ".copane/workflows/my flow.star"} {
		if script, err := Find(g.dir, name); err != nil || script.Path != path {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, err := Find(g.dir, "absent")
	refused(t, err, "one of my flow")
}

func TestVersionsOfOneSeriesAreCompatible(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"1.0", "1.9.2"}: true, {"v1", "1.2"}: true, {"1.0", "2.0"}: false, {"0.1.0", "0.1.5"}: true, {"0.1", "0.2"}: false, {"", "3"}: true,
	} {
		same(t, compatible(pair[0], pair[1]), want)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(body("return [ctx.cwd for x in args if x]"))
	f.Add(header + "def run(*a, **b):\n  while a: a.x[1:] += 1")
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := compile("f.star", source); err != nil && !strings.Contains(err.Error(), "f.star:") {
			t.Errorf("no position in %q", err)
		}
	})
}
