//go:build unix

package app

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/policy"
)

// launch starts a workflow whose run function has these lines.
func (r *rig) launch(c *Chat, lines ...string) {
	r.t.Helper()
	r.file(".copane/workflows/flow.star", `meta = {"name": "flow", "description": "A sample"}
def run(ctx, args):
    `+strings.Join(lines, "\n    ")+"\n")
	plan, err := c.Project.Workflows.Prepare("flow")
	r.check(err)
	_, err = c.Project.Workflows.Launch(plan)
	r.check(err)
}

// outcome waits for the workflow's end, and returns its value or its failure.
func (r *rig) outcome(c *Chat) string {
	r.t.Helper()
	r.await(c, "the workflow's end", func() bool { return c.Project.Workflows.Live() == 0 })
	runs, _ := c.Project.Workflows.Runs()
	return workflows.Text(runs[0].Value) + runs[0].Reason
}

// ask is a script's expression for an agent's reply.
func ask(message string) string { return fmt.Sprintf(`ctx.agent("a").run(%q).value`, message) }

func TestAWorkflowsCardAndQuestionComeAgainInTheNextChat(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	r.launch(c, `ctx.exec("touch ran")`, ask(write("a.txt")),
		"return "+ask(call("ask_user", params{"question": "Which?"})))
	for _, want := range []string{"flow run_command", "flow/a write_file"} {
		r.card(c)
		c = r.opened(c.New())
		card := r.card(c)
		equal(t, "the card", card.Caller+" "+card.Action, want)
		r.approve(c)
	}
	r.await(c, "a question", func() bool { _, waits := c.Session.Question(); return waits })
	equal(t, "the changes", changed(c), "a.txt")
	c = r.opened(c.New())
	r.answer(c, "pears")
	contains(t, r.outcome(c), "pears")
	equal(t, "the files", filesIn(r.dir), "a.txt, ran")
}

func TestAWorkflowsLaterCallsAreThoseOfTheNextChat(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	r.launch(c, fmt.Sprintf(`first = ctx.exec(%q).output`, untilFile("go")), ask(write("a.txt")),
		`ctx.exec("true")`, ask("hold"), "return first + "+ask(write("refused.txt")))
	r.awaitJobs(c, "j1 running")
	next := r.opened(c.New())
	r.file("go", "")
	r.awaitJobs(next, "j1 exit 0, j2 exit 0")
	next.SetMode(policy.Plan)
	close(r.model.release)
	contains(t, r.outcome(next), "freed", "Not allowed")
	equal(t, "the changes", changed(c)+" | "+changed(next), " | a.txt")
}

func TestABusyWorkflowLosesNoCallToNew(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	r.launch(c, `def work(n):`,
		`    writer = ctx.agent("w" + str(n))`,
		`    for i in range(15):`,
		`        ctx.exec("echo >> ran")`,
		`        said = writer.run('write_file {"path": "f%d-%d", "content": "x"}' % (n, i)).value`,
		`        if "Created" not in said: fail(said)`,
		`ctx.parallel(range(4), work)`,
		`return "all done"`)
	visited := []*Chat{c}
	for c.Project.Workflows.Live() > 0 {
		r.say(c, "hello")
		c = r.opened(c.New())
		visited = append(visited, c)
	}
	equal(t, "the outcome", r.outcome(c), "all done")
	equal(t, "the commands that ran", len(must(os.ReadFile(filepath.Join(r.dir, "ran")))), 60)
	r.say(c, background("sleep 600"))
	contains(t, jobs(c), "j61 running")

	r = r.restart()
	undoable := 0
	for _, left := range visited {
		resumed := r.open(ChatOptions{Resume: left.ID()})
		undoable += strings.Count(changed(resumed), "f")
		r.check(resumed.Close())
	}
	equal(t, "the files with an undo record", undoable, 60)
}

func TestAWorkflowStaysInTheSandboxOfTheDefinitionThatItBeganUnder(t *testing.T) {
	probe := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
	if err := probe.Run(); err != nil {
		t.Skipf("bwrap cannot make namespaces: %v", err)
	}
	r := newRig(t)
	c := r.openIn(policy.All)
	r.file("out/.keep", "")
	r.define(c, "sandbox: {provider: bubblewrap, write: [out]}\n")
	c = r.opened(c.NewWith("scout"))
	r.launch(c, ask("hold"), `ctx.exec("touch out/inside by-command")`, "return "+ask(write("by-tool")))
	next := r.opened(c.NewWith(""))
	r.say(next, call("run_command", params{"command": "touch by-chat"}))
	close(r.model.release)
	contains(t, r.outcome(next), "sandbox")
	equal(t, "the files", filesIn(r.dir)+" | "+filesIn(filepath.Join(r.dir, "out")), "by-chat, out | inside")
}

func TestAMaskThatAWorkflowReadBeforeNewNeverReachesTheDisk(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.All)
	r.file(".env", "DB_PASSWORD=hunter2hunter2\n")
	r.launch(c, ask(call("run_command", params{"command": "cat .env"})), `ctx.exec("true")`, ask("hold"),
		"return "+ask(call("write_file", params{"path": "copy.txt", "content": "DB_PASSWORD=[masked]\n"})))
	r.awaitJobs(c, "j1 exit 0, j2 exit 0")
	next := r.opened(c.New())
	close(r.model.release)
	contains(t, r.outcome(next), "a mask is never written")
	equal(t, "the files", filesIn(r.dir), "")
}
