package workflow

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func stages(last string) string {
	return body(`a = ctx.stage("a", lambda: ctx.exec("a").output, result = {"type": "string"}, summary = lambda v: "got " + v)`,
		`ctx.stage("b", lambda: ctx.step("s", lambda: ctx.exec("b").code) or None)`,
		`return ctx.stage("c", lambda: [ctx.step("t", lambda: ctx.exec("c").output), `+last+`], result = {})`)
}

func TestContinueReusesStagesAndSteps(t *testing.T) {
	g := newRig(t)
	s := g.start(stages(`fail("oops")`)).Wait()
	same(t, s.ContinueCommand(), "copane workflow continue r")
	same(t, g.noted("exec"), "a,b,c")

	g.write("test", stages(`a, ctx.attempt`))
	s = g.again("").Wait()
	completes(t, s, `["c","a",2]`)
	same(t, g.noted("exec"), "")
	same(t, fmt.Sprint(s.Stages[0].Reused, s.Stages[0].Summary, s.Stages[2].Reused), "truegot afalse")

	completes(t, g.again("b").Wait(), `["c","a",3]`)
	same(t, g.noted("exec"), "b,c")
	ends(t, g.again("z").Wait(), Stopped, "never reached; the stages were: a, b, c")
}

func TestRedoingAStageRetiresTheLaterOnesAtOnce(t *testing.T) {
	g := newRig(t)
	g.start(stages(`1`)).Wait()
	g.write("test", body(`ctx.stage("a", lambda: fail("oops"))`))
	ends(t, g.again("a").Wait(), Failed, "oops")
	g.noted("exec")
	g.write("test", stages(`2`))
	ends(t, g.again("c").Wait(), Stopped, "stage a comes before c, and has no recorded result")
	completes(t, g.again("").Wait(), `["c",2]`)
	same(t, g.noted("exec"), "a,b,c")
}

func TestStaleResultStopsInsteadOfBeingRedone(t *testing.T) {
	versioned := func(version string) string {
		return strings.Replace(stages(`fail()`), `"name"`, `"version": "`+version+`", "name"`, 1)
	}
	for want, changed := range map[string]string{
		"no longer fits": strings.Replace(versioned("1.1"), `"string"`, `"array"`, 1),
		"by version 1.0": versioned("2.0"),
	} {
		g := newRig(t)
		g.start(versioned("1.0")).Wait()
		g.noted("exec")
		g.write("test", changed)
		s := g.again("").Wait()
		ends(t, s, Stopped, want)
		same(t, s.ContinueCommand(), "copane workflow continue r --from-stage a")
		same(t, g.noted("exec"), "")
	}
}

func TestSameStopTwiceHintsAtTheStage(t *testing.T) {
	g := newRig(t)
	g.reply = reviewers(`[]`, nil)
	s := g.start(review).Wait()
	ends(t, s, Stopped, "nothing to review")
	same(t, fmt.Sprint(s.Status.ExitCode(), s.Hint), "3")
	if s = g.again("").Wait(); !strings.Contains(s.Hint, "--from-stage plan") {
		t.Errorf("hint %q", s.Hint)
	}
	same(t, g.noted("turn"), "lead")
}

func TestRefusalsLeaveNothingBehind(t *testing.T) {
	g := newRig(t)
	source := body(`ctx.signal("go")`)
	resume := func(id, dir string) error {
		_, err := g.Continue(t.Context(), Resumption{ID: id, Dir: dir}, g.options())
		return err
	}
	run := g.start(source)
	refused(t, resume("R", g.dir), "already running")
	run.Cancel()
	same(t, run.Wait().Status.ExitCode(), 130)
	for id, want := range map[string]string{"R": "is taken", "../r": "must be", ".r": "must be"} {
		_, err := g.tryStart(id, source)
		refused(t, err, want)
	}
	refused(t, resume("other", g.dir), "no run")
	refused(t, resume("r", "/elsewhere"), "belongs to")
	g.write("test", strings.Replace(source, `"test"`, `"other"`, 1))
	refused(t, resume("r", g.dir), `is named "other"`)
	g.write("test", source)
	g.signal("go", "")
	same(t, g.again("").Wait().Attempt, 2)
	refused(t, resume("r", g.dir), "is completed")

	held, _ := g.DB.HoldRun("r")
	same(t, held.SaveAttempt(g.dir, 3, []byte(`{"format":2}`)), nil)
	held.Release()
	refused(t, resume("r", g.dir), "newer copane")
	all, _ := g.List("")
	same(t, len(all), 1)
}

func TestKilledRunIsInterruptedAndContinues(t *testing.T) {
	const variable = "WORKFLOW_TEST_DIR"
	source := strings.Replace(review, "    if not plan:", "    if ctx.signal('go') != 'yes':", 1)
	if dir := os.Getenv(variable); dir != "" {
		g := rigIn(t, dir)
		g.reply = reviewers(`["a"]`, func(ctx context.Context) (string, error) {
			fmt.Println("checking")
			return hang(ctx)
		})
		g.await(g.start(source), awaits("go"))
		fmt.Println("waiting")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	g := newRig(t)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+g.dir)
	_, _ = child.StdinPipe()
	pipe, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(pipe)
	expect := func(want string, status Status) {
		t.Helper()
		line, _ := lines.ReadString('\n')
		s, _ := g.Show("r")
		if line != want || s.Status != status {
			t.Fatalf("got %q and %s, want %q and %s", line, s.Status, want, status)
		}
	}
	expect("waiting\n", Running)
	_, err := g.Continue(t.Context(), Resumption{ID: "r", Dir: g.dir}, g.options())
	refused(t, err, "already running")
	g.signal("go", "yes")
	expect("checking\n", Running)
	_ = child.Process.Kill()
	_ = child.Wait()
	expect("", Interrupted)

	g.reply = reviewers(`[]`, nil)
	completes(t, g.again("").Wait(), `["a is fine"]`)
	same(t, g.noted("turn"), "r0")
}

func TestSignalsAreCheckedQueuedAndTakenInOrder(t *testing.T) {
	g := newRig(t)
	run := g.start(body(`n = ctx.signal("n", schema = {"type": "integer"})`, `return [n, ctx.signal("word"), ctx.signal("word"), ctx.signal("m", schema = {"type": "integer"})]`))
	g.await(run, awaits("n"))
	refused(t, g.Signal("r", "n", "many"), "does not fit")
	for _, pair := range [][2]string{{"word", "1"}, {"m", "bad"}, {"word", "two"}, {"m", "4"}, {"n", "3"}} {
		g.signal(pair[0], pair[1])
	}
	completes(t, run.Wait(), `[3,"1","two",4]`)
	refused(t, g.Signal("r", "n", "1"), "is completed")
}

func TestSignalThatLedToAStopIsAskedAgain(t *testing.T) {
	g := newRig(t)
	run := g.start(body(`if ctx.signal("ok") != "yes": ctx.stop("refused")`, `return 1`))
	g.signal("ok", "no")
	ends(t, run.Wait(), Stopped, "refused")
	g.signal("ok", "yes")
	completes(t, g.again("").Wait(), `1`)
}

func TestSleepKeepsItsStartAcrossAttempts(t *testing.T) {
	g := newRig(t)
	first := g.start(body(`ctx.sleep("s", 0.01)`, `ctx.stop("later")`))
	first.Wait()
	started := func() time.Time {
		results, err := g.results("r")
		if err != nil || results[`"s"`].Started.IsZero() {
			t.Fatalf("the results are %v (%v)", results, err)
		}
		return results[`"s"`].Started
	}
	before := started()
	ends(t, g.again("").Wait(), Stopped, "later")
	same(t, started().UnixNano(), before.UnixNano())
}
