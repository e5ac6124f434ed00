//go:build unix

package e2e

import (
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestListingWorkflowsRunsNoneOfTheirCode(t *testing.T) {
	s := newScene(t)
	s.script("huge", "\n    return len(X)\nX = [0] * 100000000")
	s.script("fails", "\n    pass\nfail('the top level ran')")
	listed := s.flow(0, "list").Stdout
	s.has(listed, "huge      A sample", "fails     A sample")
	s.has(s.flow(2, "validate").Stderr, "huge.star: the script uses over 512 MB", "the top level ran")

	s.open().send("/workflow fails")
	s.lacks(s.WaitFor("fail('the top level ran')"), "fail: the top")
}

func TestAScriptThatRunsOutOfMemoryLeavesTheChatAlive(t *testing.T) {
	s := newScene(t)
	s.script("huge", `
    ctx.stage("grow", lambda: len([0] * 1000000000), result = {})`)
	s.open().startFlow("huge --id h")
	s.WaitFor("failed · h")
	s.has(s.flow(0, "show", "h").Stdout, "grow", "uses over 512 MB")
	s.answer("hello", "Still here.")
}

func TestTheLabelsOfStepsAndSleepsShowInThePane(t *testing.T) {
	s := newScene(t)
	s.script("naps", `
    ctx.step("a", lambda: ctx.signal("go"), label = "asking")
    ctx.stage("rest", lambda: ctx.sleep("b", "1h", label = "cooling"))`)
	s.open().startFlow("naps --id n")
	s.WaitFor("running · asking")
	s.flow(0, "signal", "n", "go", "yes")
	s.WaitFor("cooling")
	s.WaitGone("running · asking")
}

func TestAWorkflowsSandboxHasItsOwnWorkingFolder(t *testing.T) {
	s := newSandboxScene(t)
	s.user.WriteFile("sub/keep", "")
	s.script("boxes", `
    box = ctx.sandbox("b", cwd = "sub", write = ["."])
    ctx.agent("maker", sandbox = box).run("Make")
    ctx.agent("reader", sandbox = {"provider": "bubblewrap", "webSearch": True}).run("Read")
    return ctx.exec("basename $PWD; ls", sandbox = box).output.split()`)
	s.model.Reply(call("run_command", "command", "touch by-command"),
		call("write_file", "path", s.user.Path("sub/by-tool"), "content", "x"))
	s.model.Reply(testkit.Text("Made."))
	s.model.Reply(testkit.Text("Read."))
	s.has(s.flow(0, "run", "boxes", "--approve", "all").Stdout, `["sub","by-command","by-tool","keep"]`)
	s.has(s.model.Request(1).System(), "Your working folder is ")
	s.lacks(string(s.model.Request(1).Body), `"name":"fetch_url"`)
	s.has(string(s.model.Request(3).Body), `"name":"fetch_url"`)
}
