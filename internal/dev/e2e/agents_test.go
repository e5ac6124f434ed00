//go:build unix

package e2e

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	agentFile = ".copane/agents/scout.yaml"
	scout     = "name: Scout\nsystemPrompt: Look, and touch nothing.\n"
	ownConfig = "~/.config/copane/config.yaml"
	triager   = scout + `clientProposals:
  - name: propose_priority
    description: Suggest a priority.
    inputSchema: {type: object, properties: {level: {enum: [low, high]}}, required: [level], additionalProperties: false}
`
)

// command runs copane without a model, and returns all that it printed.
func (s *scene) command(code int, args ...string) string {
	s.t.Helper()
	result := s.user.Run("", args...)
	if result.Code != code {
		s.t.Fatalf("%v: exit code %d, want %d:\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

func (s *scene) define(definition string) {
	s.t.Helper()
	s.user.WriteFile(agentFile, definition)
	s.command(0, "agents", "apply", "--yes")
}

// asScout runs a turn in which the model makes these calls, one a reply.
func (s *scene) asScout(calls []testkit.Step, flags ...string) (output string, last testkit.Request) {
	s.t.Helper()
	for _, step := range append(calls, testkit.Text("Finished.")) {
		s.model.Reply(step)
	}
	output = s.command(0, s.model.Flags(append(flags, "--agent", "scout", "-p", "go")...)...)
	requests := s.model.Requests()
	return output, requests[len(requests)-1]
}

func (s *scene) refused(code int, flags ...string) string {
	s.t.Helper()
	before := len(s.model.Requests())
	output := s.command(code, s.model.Flags(append(flags, "-p", "go")...)...)
	if len(s.model.Requests()) != before {
		s.t.Error("the model was asked before the refusal")
	}
	return output
}

func (s *scene) absent(name string) {
	s.t.Helper()
	if _, err := os.Stat(s.user.Path(name)); err == nil {
		s.t.Errorf("%s exists", name)
	}
}

func TestValidateReportsEveryFaultWithItsLine(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(agentFile, "name: Scout\nsystemPromt: x\ntools:\n  - read_fil\nskills: [gone]\nrequiredReferences: [{kind: skill, id: gone}]\n")
	s.user.WriteFile(".copane/functions/sum.yaml", "description: x\n")
	s.has(s.command(1, "agents", "validate"), agentFile+`:2: unknown key "systemPromt"`, agentFile+`:4: there is no tool "read_fil"; did you mean "read_file"?`,
		agentFile+":5: the required skill gone", "sum.yaml:1: a function needs either")
	s.has(s.refused(2, "--agent", "scout"), "systemPromt")
	s.has(s.refused(2, "--agent", "scuot"), `did you mean "scout"`)
}

func TestTheExamplesAreValid(t *testing.T) {
	s := newScene(t)
	if err := os.CopyFS(s.user.Path(".copane/agents"), os.DirFS("../../../examples/agents")); err != nil {
		t.Fatal(err)
	}
	s.has(s.command(0, "agents", "validate"), "checked: 3")
	s.has(s.command(0, "agents", "plan", "test-fixer"), "WITHOUT ASKING")
}

func TestADefinitionIsUsedOnlyAsAccepted(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(agentFile, scout)
	s.has(s.refused(2, "--agent", "scout"), "not accepted", "copane agents apply scout")
	s.has(s.command(2, "agents", "apply"), "+name: Scout", "--yes")
	s.define(scout)
	_, request := s.asScout(nil)
	s.has(request.System(), "Look, and touch nothing.")

	s.user.WriteFile(agentFile, strings.Replace(scout, "nothing", "all", 1))
	s.has(s.command(0, "agents", "list"), "changed")
	s.has(s.command(0, "agents", "plan"), "-systemPrompt: Look, and touch nothing.", "+systemPrompt: Look, and touch all.")
	s.refused(2, "--agent", "scout")
	s.has(s.refused(2, "-c"), "scout is changed")
	s.has(s.refused(2, "-c", "--fork"), "scout is changed")

	s.model.Reply(testkit.Text("Named."))
	s.command(0, s.model.Flags("--agent", agentFile, "-p", "go")...)
}

func TestAHiddenToolCannotBeCalledByAnyName(t *testing.T) {
	s := newScene(t)
	s.define(scout + "tools: [read_file]\n")
	_, request := s.asScout([]testkit.Step{
		call("write_file", "path", "a", "content", "x"),
		testkit.Call("call", `{"surface":"run","action":"run_command","params":{"command":"touch a"}}`),
		call("viewer.show_file", "path", ledgerPath), call("read_file", "path", ledgerPath),
	}, "--approve", "all")
	if want := []string{"call", "describe", "read", "read_file"}; !slices.Equal(request.Tools, want) {
		t.Errorf("the tools are %v, want %v", request.Tools, want)
	}
	s.has(request.Result("write_file"), "no tool")
	s.has(request.Result("call"), "no surface")
	s.has(request.Texts("tool")[2], "no tool")
	s.has(request.Result("read_file"), "apples")
	s.lacks(request.System(), "delete_file")
	s.absent("a")

	s.model.Reply(testkit.Text("Again."))
	s.command(0, s.model.Flags("-c", "-p", "more")...)
	again := s.model.Request(6)
	if again.System() != request.System() || !slices.Equal(again.Tools, request.Tools) {
		t.Error("the prompt or the tools changed within the conversation")
	}
}

func TestAnOptionalDependencyIsRecordedAndARequiredOneRefuses(t *testing.T) {
	s := newScene(t)
	s.define(scout + "skills: [gone]\n")
	output, _ := s.asScout(nil)
	s.has(output, "goes on without the skill gone (not_found)")
	s.define(scout + "skills: [gone]\nrequiredReferences: [{kind: skill, id: gone}]\n")
	s.has(s.refused(2, "--agent", "scout"), "cannot run without the skill gone")
}

func TestSkillsAreNamedAndLoadedOnDemandWithoutADefinition(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".claude/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release\nlicense: MIT\n---\nTag it twice.\n")
	s.user.WriteFile("~/.config/copane/skills/mine/SKILL.md", "---\ndescription: Mine\n---\nSee notes.\n")
	s.user.WriteFile("~/.config/copane/skills/mine/notes.md", "Noted.")
	s.user.WriteFile(ownConfig, "max_steps: 9\n")
	s.model.Reply(call("load_skill", "name", "release"), call("load_skill", "name", "mine", "file", "notes.md"), call("load_skill", "name", "mine", "file", "../../config.yaml"))
	s.model.Reply(testkit.Text("Finished."))
	s.command(0, s.model.Flags("-p", "go")...)
	s.has(s.model.Request(1).System(), "- release: Cut a release")
	s.lacks(string(s.model.Request(1).Body), "Tag it twice")
	s.has(strings.Join(s.model.Request(2).Texts("tool"), "\n"), "Tag it twice.", "Noted.", "outside the skill's folder")
}

func TestTheInterfaceReviewsADefinitionAndRemembersIt(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(agentFile, scout+strings.Repeat("# filler\n", 80)+"# the end\n")
	s.open()
	s.answer("hello", "Plain.")
	s.send("/agent scout")
	s.waitAll("Accept this agent?", "Read to the end")
	s.Press("ctrl+y", "y", "end")
	s.waitAll("the end", "ctrl+y accept")
	s.has(s.command(0, "agents", "list"), "not accepted")
	s.Press("ctrl+y")
	s.WaitFor("· Scout ·")
	s.lacks(s.Screen(), "Plain.")
	s.answer("look", "Looked.")
	s.quit()

	s.open("-c").WaitFor("· Scout ·")
	s.answer("again", "Looked twice.")
	if first, second := s.model.Request(2), s.model.Request(3); first.System() != second.System() || bytes.Contains(second.Body, []byte("Plain.")) {
		t.Error("the conversation did not keep its prompt to itself")
	}
	s.send("/agent none")
	s.WaitGone("· Scout ·")
	s.answer("bye", "Plain again.")
	s.lacks(s.model.Request(4).System(), "touch nothing")
}

func TestAProposalWaitsWithoutHoldingTheTurn(t *testing.T) {
	s := newScene(t)
	s.define(triager)
	s.open("--agent", "scout", "--approve", "plan")
	s.model.Reply(call("propose_priority", "level", "top"), call("propose_priority", "level", "high"), call("propose_priority", "level", "low"))
	s.answer("go", "Proposed.")
	results := s.model.Request(2).Texts("tool")
	s.has(results[0], "Invalid params")
	if want := `{"status":"pending_client_review","applied":false}`; results[1] != want {
		t.Errorf("the tool answered %s, want %s", results[1], want)
	}
	s.waitAll("level: high", "ctrl+y accept")
	s.answer("yes", "Still waiting.")
	s.quit()

	s.open("-c").waitAll("level: high", "ctrl+y accept")
	s.Press("ctrl+y")
	s.waitAll("level: low", "ctrl+n dismiss")
	s.Press("ctrl+n")
	s.WaitGone("level: low")
	s.quit()

	s.open("-c").answer("and now?", "Noted.")
	s.lacks(s.Screen(), "ctrl+n dismiss")
	s.has(strings.Join(s.model.Request(4).Texts("user"), "\n"), `accepted the proposal propose_priority {"level":"high"}`, `dismissed the proposal propose_priority {"level":"low"}`)
}

func TestAJobRunsOnceForOneRequest(t *testing.T) {
	s := newScene(t)
	run := func(stdin string, flags ...string) testkit.Result {
		return s.user.Run(stdin, s.model.Flags(append(flags, "--job", "nightly/1", "-p", "go")...)...)
	}
	s.model.Reply(testkit.Fail(400, "not now"))
	s.model.Reply(testkit.Text("Counted."))
	if failed := run("input"); failed.Code != 1 {
		t.Fatalf("the first run: %+v", failed)
	}
	first, second := run("input"), run("input")
	if first.Stdout != "Counted.\n" || second.Stdout != first.Stdout || second.Code != 0 {
		t.Errorf("the runs gave %+v and %+v", first, second)
	}
	s.has(run("input", "--json").Stdout, `"recorded":true`, `"text":"Counted."`)
	if other := run("other input"); other.Code != 2 || !strings.Contains(other.Stderr, "different request") {
		t.Errorf("another request gave %+v", other)
	}
	if n := len(s.model.Requests()); n != 2 {
		t.Errorf("the model was asked %d times, want 2", n)
	}
}
