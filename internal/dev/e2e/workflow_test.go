//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const twoStages = `
    first = ctx.stage("plan", lambda: ctx.agent("lead").run("Plan " + args.get("topic", "it")).value, result = {"type": "string"})
    return ctx.stage("build", lambda: [first, ctx.agent("maker").run("Build").value], result = {"type": "array"})`

// script saves a workflow of the project, given the body of its function.
func (s *scene) script(name, body string) {
	s.user.WriteFile(".copane/workflows/"+name+".star", `meta = {"name": "`+name+`", "description": "A sample"}`+"\ndef run(ctx, args):"+body+"\n")
}

// flow runs "copane workflow" and checks its exit code. An attempt gets the model's flags.
func (s *scene) flow(code int, args ...string) testkit.Result {
	s.t.Helper()
	if args[0] == "run" || args[0] == "continue" {
		args = append(args, s.model.Flags()...)
	}
	result := s.user.Run("", append([]string{"workflow"}, args...)...)
	if result.Code != code {
		s.t.Fatalf("%v: exit code %d, want %d\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

func (s *scene) submit(answer string) {
	s.model.Reply(testkit.Call("submit_answer", `{"answer":`+answer+`}`))
	s.model.Reply(testkit.Text("Submitted."))
}

func TestAWorkflowPrintsItsResultAndIsNotWhatContinues(t *testing.T) {
	s := newScene(t)
	s.script("two", twoStages)
	s.model.Reply(testkit.Text("My own answer."))
	s.user.Run("", s.model.Flags("-p", "my own question")...)
	s.model.Reply(testkit.Text("a plan"))
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("built"))
	result := s.flow(0, "run", "two", "--id", "one", "--arg", "topic=a=b @README.md", "--approve", "edits")
	if result.Stdout != `["a plan","built"]`+"\n" {
		t.Errorf("stdout is %q", result.Stdout)
	}
	s.has(result.Stderr, "stage plan", "agent maker")
	s.has(s.model.Request(2).LastUser(), "Plan a=b @README.md")
	s.lacks(s.model.Request(2).LastUser(), "# Sample")
	s.lacks(strings.Join(s.model.Request(2).Tools, " "), "show_widget", "ask_user")
	s.has(s.flow(0, "list").Stdout, "one", "completed", "A sample")
	s.has(s.flow(0, "show", "one").Stdout, "plan", "succeeded", "maker", "built")
	s.has(s.user.Run("", "sessions").Stdout, "two/lead", "two/maker")

	s.model.Reply(testkit.Text("Again."))
	s.user.Run("", s.model.Flags("-c", "-p", "more")...)
	s.has(string(s.model.Request(5).Body), "my own question")
	s.open("-c").WaitFor("My own answer.")
}

func TestAKilledWorkflowContinuesWithoutItsFinishedStages(t *testing.T) {
	s := newScene(t)
	s.script("two", twoStages)
	hold := s.model.Hold()
	s.model.Reply(testkit.Text("a plan"))
	s.model.Reply(testkit.Text("half"), hold)
	job := s.user.Spawn("", append([]string{"workflow", "run", "two", "--id", "k"}, s.model.Flags()...)...)
	hold.WaitReached()
	s.has(s.flow(2, "continue", "k").Stderr, "already running")
	job.Signal(syscall.SIGKILL)
	job.Wait()
	s.has(s.flow(0, "show", "k").Stdout, "interrupted", "copane workflow continue k")

	s.model.Reply(testkit.Text("built"))
	s.has(s.flow(0, "continue", "k").Stdout, `["a plan","built"]`)
	if n := len(s.model.Requests()); n != 3 {
		t.Errorf("the model got %d requests, want 3", n)
	}
	s.has(s.flow(2, "continue", "k").Stderr, "--from-stage")
	s.model.Reply(testkit.Text("rebuilt"))
	s.has(s.flow(0, "continue", "k", "--from-stage", "build").Stdout, `["a plan","rebuilt"]`)
}

func TestEveryUnfinishedEndingPrintsItsContinue(t *testing.T) {
	s := newScene(t)
	again := " --base-url " + s.model.URL + " --model " + testkit.ModelName
	s.script("stops", "\n    ctx.stop('not today')")
	s.has(s.flow(3, "run", "stops", "--id", "s").Stderr, "not today", "copane workflow continue s"+again)
	s.script("fails", "\n    return [][1]")
	s.has(s.flow(1, "run", "fails", "--id", "f").Stderr, "fails.star:3", "copane workflow continue f")
	s.script("spins", "\n    while True:\n        pass")
	s.has(s.flow(1, "run", "spins", "--id", "t", "--timeout", "200ms").Stderr, "deadline-exceeded", "copane workflow continue t --timeout 200ms")

	s.script("two", twoStages)
	hold := s.model.Hold()
	s.model.Reply(hold)
	job := s.user.Spawn("", append([]string{"workflow", "run", "two", "--id", "c"}, s.model.Flags()...)...)
	hold.WaitReached()
	job.Signal(syscall.SIGTERM)
	result := job.Wait()
	if s.has(result.Stderr, "cancelled", "copane workflow continue c"); result.Code != 143 || result.Stdout != "" {
		t.Errorf("exit code %d, stdout %q", result.Code, result.Stdout)
	}
}

func TestARefusedWorkflowLeavesNoRun(t *testing.T) {
	s := newScene(t)
	s.script("two", twoStages)
	s.script("broken", "\n    return nope")
	s.has(s.flow(2, "run", "three").Stderr, "two")
	s.has(s.flow(2, "run", "two", "--arg", "topic").Stderr, "KEY=VALUE")
	s.has(s.flow(2, "run", "two", "--timeout", "soon").Stderr, "45m")
	s.has(s.flow(2, "run", "two", "--as", "nobody").Stderr, "nobody")
	s.has(s.flow(2, "validate").Stderr, "broken.star:3")
	s.has(s.flow(0, "validate", "two").Stdout, "A sample")
	s.has(s.flow(2, "continue", "none").Stderr, "none")
	s.has(s.flow(2, "signal", "none", "go").Stderr, "none")
	s.has(s.flow(0, "list", "--json").Stdout, "[]")
}

func TestWithoutAScreenWhatAWorkflowWouldAskIsDeclined(t *testing.T) {
	s := newScene(t)
	s.script("asks", `
    ran = ctx.exec("echo made >made.txt; echo out; exit 4")
    return [ran.code, ran.output, bool(ran.denied), ctx.agent("lead").run("Mend").value]`)
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("refused"))
	result := s.flow(0, "run", "asks")
	s.has(result.Stdout, `[-1,"",true,"refused"]`)
	s.has(result.Stderr, "asks run_command", "asks/lead edit_file", "declined")
	s.fileIs(ledgerPath, ledger)
	if _, err := os.Stat(s.user.Path("made.txt")); err == nil {
		t.Error("the command ran")
	}
	s.model.Reply(testkit.Text("fine"))
	s.has(s.flow(0, "run", "asks", "--approve", "all").Stdout, `[4,"out",false,"fine"]`)
}

func TestAnEmptyReplyIsSilenceAndNotAFailure(t *testing.T) {
	s := newScene(t)
	s.script("quiet", `
    a = ctx.agent("a")
    return [a.run("Count the pears").value, a.run("Again", schema = {}).value, a.run("Go on").value, a.run("More").status]`)
	s.model.Reply(testkit.Usage(1, 0))
	s.model.Reply(testkit.Text("four"))
	s.model.Reply(testkit.Call("submit_answer", `{"answer":4}`))
	s.model.Reply(testkit.Usage(1, 0))
	s.model.Reply(testkit.Text("still here"))
	s.model.Reply(testkit.Reasoning("Hm."))
	s.model.Reply(testkit.Text(" "))
	s.has(s.flow(0, "run", "quiet").Stdout, `["four",4,"still here","unanswered"]`)
	s.has(s.model.Request(2).LastUser(), "Count the pears", "no answer")
	s.lacks(s.model.Request(3).LastUser(), "Count the pears")
}

func TestAScriptLearnsThatOutputWasCut(t *testing.T) {
	s := newScene(t)
	s.script("long", `
    return [ctx.exec("i=0; while [ $i -lt %d ]; do i=$((i+1)); echo $i; done" % lines).cut for lines in [3, 20001]]`)
	s.has(s.flow(0, "run", "long", "--approve", "all").Stdout, "[false,true]")
}

func TestASignalReachesARunInAnotherProcess(t *testing.T) {
	s := newScene(t)
	s.script("waits", "\n    ctx.agent('lead').run('Begin')\n    return ctx.signal('count', schema = {'type': 'integer'})")
	s.model.Reply(testkit.Text("begun"))
	job := s.user.Spawn("", append([]string{"workflow", "run", "waits", "--id", "w"}, s.model.Flags()...)...)
	s.model.Request(1)
	s.flow(0, "signal", "w", "count", "-3")
	s.has(job.Wait().Stdout, "-3")
}

func TestAWorkflowDecidesWithTheChancesThatTheServerGives(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "profiles:\n  small:\n    base_url: "+s.model.URL+"\n    model: tiny\n")
	s.script("triage", `
    kind = {"type": "choice", "instructions": "What is it?", "options": {"bug": "it is broken", "wish": "it is new"}}
    answer = ctx.decide("d", "small", "It crashes.", {"kind": kind})["kind"]
    return [answer.choice, answer.probabilities]`)
	s.model.Reply(testkit.Raw(`data: {"choices":[{"delta":{"content":"A"},"logprobs":{"content":[{"token":"A","logprob":0,"top_logprobs":[]}]}}]}` + "\n\n"))
	s.has(s.flow(0, "run", "triage").Stdout, `["bug",{"bug":1`)
	if request := s.model.Request(1); request.Model != "tiny" || len(request.Tools) > 0 {
		t.Errorf("it asked %s, with the tools %v", request.Model, request.Tools)
	}
	s.model.Reply(testkit.Fail(400, "logprobs is not supported"))
	s.model.Reply(testkit.Text("Hard to say."))
	s.model.Reply(testkit.Text("wish"))
	s.has(s.flow(0, "run", "triage").Stdout, `["wish",null]`)
}

func TestAWorkflowDoesNotAcceptTheDefinitionsThatItNames(t *testing.T) {
	s := newScene(t)
	const definition = "---\nname: Reader\ntools: [read_file]\n---\nYou only read ledgers.\n"
	s.user.WriteFile(".copane/agents/reader.md", definition)
	s.user.WriteFile("~/.config/copane/agents/mine.md", strings.Replace(definition, "Reader", "Mine", 1))
	s.script("uses", "\n    return ctx.agent('a', definition = args['who']).run('Read').value")
	s.has(s.flow(1, "run", "uses", "--arg", "who=reader").Stderr, "not accepted", "copane agents apply")
	s.model.Reply(testkit.Text("read"))
	s.flow(0, "run", "uses", "--arg", "who=mine")
	s.has(s.model.Request(1).System(), "You only read ledgers.")
	s.lacks(strings.Join(s.model.Request(1).Tools, " "), "edit_file", "run_command")
}

func TestASandboxHoldsOnlyItsOwnAgentAndCommands(t *testing.T) {
	s := newSandboxScene(t)
	s.script("boxes", `
    held, free = ctx.agent("held", sandbox = {}), ctx.agent("free")
    held.run("Write")
    free.run("Write")
    return [ctx.exec("touch a.txt", sandbox = {}).ok, ctx.exec("touch b.txt", sandbox = {"write": ["."]}).ok, ctx.exec("cat ~/notes.txt").output]`)
	s.model.Reply(fixTotal(), call("run_command", "command", "echo x >"+ledgerPath))
	s.model.Reply(testkit.Text("refused"))
	s.model.Reply(call("write_file", "path", "free.txt", "content", "x\n"))
	s.model.Reply(testkit.Text("written"))
	s.has(s.flow(0, "run", "boxes", "--approve", "all").Stdout, `[false,true,"private words"]`)
	s.fileIs(ledgerPath, ledger)
	s.fileIs("free.txt", "x\n")

	s.script("widens", "\n    return ctx.exec('cat ' + args['file'], sandbox = {'read': [args['file']]}).ok")
	s.has(s.flow(0, "run", "widens", "--arg", "file="+s.user.Path("~/notes.txt"), "--sandbox", "--approve", "all").Stdout, "false")
}

func (s *scene) example(name string) string {
	path, err := filepath.Abs("../../../examples/workflows/" + name + ".star")
	if err != nil {
		s.t.Fatal(err)
	}
	return path
}

func TestTheShipExamplePlansImplementsAndMends(t *testing.T) {
	s := newScene(t)
	s.model.Reply(testkit.Call("submit_answer", `{"answer":[]}`))
	s.submit(`["add it up"]`)
	s.model.Reply(testkit.Text("Nothing needed changing."))
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("Mended."))
	result := s.flow(0, "run", s.example("ship"), "--arg", "task=mend the total", "--arg", "test=grep 'total 7' "+ledgerPath, "--approve", "all")
	s.has(result.Stdout, `"mends":1`, `"plan":["add it up"]`)
	s.has(string(s.model.Request(1).Body), `"minItems":1`)
	s.has(s.model.Request(2).Result("submit_answer"), "does not fit")
}

func TestTheReviewExampleKeepsWhatIsVerified(t *testing.T) {
	s := newScene(t)
	for _, line := range []string{"init", "add ."} {
		git := exec.Command("git", strings.Fields(line)...)
		if git.Dir, git.Env = s.user.Dir, s.user.Env; git.Run() != nil {
			t.Skip("git does not work here")
		}
	}
	// The lenses run at once, so no first reply ends until all three have begun.
	var holds []*testkit.Hold
	for _, findings := range []string{`[]`, `[{"file":"src/ledger.txt","claim":"the total is off"}]`, `[]`} {
		holds = append(holds, s.model.Hold())
		s.model.Reply(testkit.Call("submit_answer", `{"answer":`+findings+`}`), holds[len(holds)-1])
	}
	for range holds {
		s.model.Reply(testkit.Text("Submitted."))
	}
	s.submit(`{"real":true,"evidence":"3 and 4 make 7"}`)
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	job := s.user.Spawn("", append([]string{"workflow", "run", s.example("review"), "--arg", "base=" + emptyTree, "--approve", "all"}, s.model.Flags()...)...)
	s.has(s.model.Request(3).LastUser(), "+total 8")
	for _, hold := range holds {
		hold.Release()
	}
	s.has(job.Wait().Stdout, "the total is off", "3 and 4 make 7")
}

func TestAWorkflowsSandboxHoldsItsAgentsSubagentsToo(t *testing.T) {
	s := newSandboxScene(t)
	s.user.WriteFile("~/.config/copane/agents/boss.md", "---\nname: Boss\nsubagents: [aide]\n---\nYou delegate.\n")
	s.user.WriteFile("~/.config/copane/agents/aide.md", "---\nname: Aide\n---\nYou do the work.\n")
	s.script("nested", "\n    return ctx.agent('a', definition = 'boss', sandbox = {}).run('Mend').value")
	s.model.Reply(call("run_subagent", "agent", "aide", "task", "mend the total"))
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("refused"))
	s.model.Reply(testkit.Text("It could not."))
	s.flow(0, "run", "nested", "--approve", "all")
	s.has(s.model.Request(3).Result("edit_file"), "sandbox")
	s.fileIs(ledgerPath, ledger)
}
