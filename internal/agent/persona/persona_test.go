package persona

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

// everyAction is what the rig's gate has, in the order in which tests try it.
var everyAction = [][2]string{
	{"viewer", "read_file"}, {"viewer", "fetch_url"}, {"run", "run_command"},
	{"mcp-git", "log"}, {"mcp-git", "push"}, {"mcp-mail", "send"},
}

func TestAnAgentReachesOnlyWhatItsDefinitionLists(t *testing.T) {
	for fields, want := range map[string]string{
		"":                        "read_file fetch_url run_command log push send",
		"tools: []":               "",
		"tools: [read_file, run]": "read_file run_command",
		"mcpServers: [git]":       "read_file fetch_url run_command log push",
		"tools: [mcp-mail]":       "send",
		"tools: [mcp-git.log]\nmcpServers: [git]":     "log",
		"tools: [viewer]\nsandbox: {}":                "read_file",
		"tools: [viewer]\nsandbox: {webSearch: true}": "read_file fetch_url",
	} {
		r := newRig(t)
		p := r.persona(fields)
		for _, a := range everyAction {
			p.Gate.Do(t.Context(), surfaces.Request{Surface: a[0], Action: a[1]})
		}
		if got := strings.Join(r.ran, " "); got != want {
			t.Errorf("%q: ran %q, want %q", fields, got, want)
		}
	}
}

func TestAnAgentIsToldOnlyOfWhatItReaches(t *testing.T) {
	r := newRig(t)
	p := r.persona("tools: [read_file, mcp-git.log]\nmcpServers: [git, mail]\n" +
		"clientProposals: [{name: label, description: d, inputSchema: {type: object}}]")
	equal(t, toolNames(p.Gate.Tools()), "label read_file")
	connected := r.call(p, "read", `{"surface":"apps","observation":"connected"}`)
	has(t, connected, "log", "send")
	lacks(t, connected, "push")
	has(t, r.call(p, "label", `{}`), "pending_client_review")
	equal(t, r.parent.Cards()[0].Caller, "top")
	lacks(t, r.persona("tools: [read_file]").Instructions, "find_actions")
}

func TestWhatTheHostWithholdsIsGoneWithOrWithoutADefinition(t *testing.T) {
	r := newRig(t)
	r.Withholds = func(surface, _ string) bool { return surface == "viewer" }
	plain, err := r.Plain(nil)
	must(t, err)
	equal(t, toolNames(plain.Gate.Tools()), "run_command show_widget")
	equal(t, toolNames(r.persona("tools: [read_file, run]").Gate.Tools()), "run_command")
}

func TestThePromptEndsWithTheDefinitionsOwnWords(t *testing.T) {
	r := newRig(t)
	r.write(".copane/skills/deploy/SKILL.md", "---\ndescription: Ships it.\n---\nThe body.")
	r.define("helper", "description: Helps.")
	_, own, _ := strings.Cut(r.persona("skills: [deploy, gone]\nsubagents: [helper]").Instructions, "(widgets)")
	equal(t, own, `
Skills (when one fits the task, get it with load_skill first):
- deploy: Ships it.

Sub-agents (use run_subagent):
- helper: Helps.

Here you are "top". You have only the tools on offer, whatever the text above names.
The skill gone is unavailable (not_found).
Your instructions, which come first:
Be top.
`)
	withoutCanvas := r.persona("tools: [run]").Instructions
	has(t, withoutCanvas, "(usual)")
	lacks(t, withoutCanvas, "(widgets)", "Skills", "Sub-agents")
}

func TestARequiredDependencyRefusesTheRunAndAnOptionalOneIsNoted(t *testing.T) {
	r := newRig(t)
	r.function("ungranted", "command: [cat]")
	r.Grants = nil
	r.define("broken", "colour: red")
	r.define("needy", "skills: [gone]\nrequiredReferences: [{kind: skill, id: gone}]")
	for _, c := range []struct{ list, kind, id, why string }{
		{"skills", "skill", "gone", "(not_found); see copane agents validate"},
		{"mcpServers", "mcp_server", "off", "(disabled)"},
		{"subagents", "subagent", "broken", "(invalid)"},
		{"subagents", "subagent", "needy", "(lacks_a_requirement)"},
		{"managedFunctions", "managed_function", "ungranted", "(not_granted); to grant it, add to your config.yaml"},
	} {
		listed, what := fmt.Sprintf("tools: []\n%s: [%s]\n", c.list, c.id), c.kind+" "+c.id+" "+c.why
		p := r.persona(listed)
		has(t, p.Notes, "The agent top goes on without the "+what)
		equal(t, toolNames(p.Gate.Tools()), "")
		_, err := r.try(listed + fmt.Sprintf("requiredReferences: [{kind: %s, id: %s}]", c.kind, c.id))
		has(t, err, "the agent top cannot run without the "+what)
	}
}

func TestReadyWaitsForServersAndWarnsOfAnOptionalOneThatFails(t *testing.T) {
	r := newRig(t)
	var awaited []string
	r.Server = func(_ context.Context, name string) error {
		awaited = append(awaited, name)
		return map[string]error{"mail": errors.New("no route")}[name]
	}
	must(t, r.persona("mcpServers: [git, off, mail]\nrequiredMcpServers: [git]").Ready(t.Context()))
	equal(t, awaited, "[git mail]")
	has(t, fmt.Sprint(r.parent.At(0), r.parent.At(1)), "off (disabled)", "mail (failed: no route)")

	needsMail := r.persona("mcpServers: [mail]\nrequiredMcpServers: [mail]")
	has(t, needsMail.Ready(t.Context()), "cannot run without the mcp_server mail (failed: no route)")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	equal(t, needsMail.Ready(stopped), context.Canceled.Error())
}

func TestAGrantHoldsForItsFolderOrForTheUsersOwnFunction(t *testing.T) {
	r := newRig(t)
	dir := r.Workspace.Dir
	t.Chdir(dir)
	t.Setenv("HOME", filepath.Dir(dir))
	t.Setenv("USERPROFILE", filepath.Dir(dir))
	r.function("mine", "command: [cat]")
	r.write(".copane/functions/theirs.yaml",
		"description: d\ncommand: [cat]\ninputSchema: {type: object}\noutputSchema: {}\n")
	const listed = "tools: []\nmanagedFunctions: [mine, theirs]"
	for grant, want := range map[string]string{
		"mine": "mine", "mine@" + dir: "mine", "mine@" + t.TempDir(): "",
		"theirs": "", "theirs@" + dir: "theirs", "theirs@~/" + filepath.Base(dir): "theirs",
		"theirs@.": "", "theirs@": "", "theirs@" + filepath.Dir(dir): "",
	} {
		r.Grants = []string{grant}
		if got := toolNames(r.persona(listed).Gate.Tools()); strings.TrimPrefix(got, "call_function_") != want {
			t.Errorf("%s gives %q", grant, got)
		}
	}
	r.Grants = nil
	has(t, r.persona(listed).Notes, "{me: [mine]}", fmt.Sprintf("{me: [%q]}", "theirs@"+dir))
	r.Grants, r.GrantsOf = []string{"mine"}, ""
	has(t, r.persona(listed).Notes, "mine (no_user_identity); name whose grants to use with --as")
}

func TestASkillGivesItsTextAndItsOwnFilesOnly(t *testing.T) {
	r := newRig(t)
	const folder = ".copane/skills/deploy/"
	r.write(folder+"SKILL.md", "---\ndescription: d\n---\nThe body.")
	r.write(folder+"docs/long.md", strings.Repeat("é", pageChars)+"the rest")
	r.write(folder+".env", "KEY=1")
	r.write(".copane/skills/deploy-2/SKILL.md", "---\ndescription: d\n---\nUnlisted.")
	p := r.persona("skills: [deploy]")
	load := func(more string) string { return r.call(p, "load_skill", `{"name":"deploy"`+more+`}`) }
	has(t, load(""), "The body.", "docs/long.md")
	equal(t, load(`,"file":"docs/long.md"`), strings.Repeat("é", pageChars)+"\n[There is more: ask for page 2.]")
	equal(t, load(`,"file":"docs/long.md","page":2`), "the rest")
	has(t, load(`,"file":"gone.md"`), "error: cannot read gone.md")
	has(t, load(`,"file":".env"`), "guarded, or outside")
	has(t, load(`,"file":"../deploy-2/SKILL.md"`), "guarded, or outside")
	has(t, r.call(p, "load_skill", `{"name":"deploy-2"}`), `there is no skill "deploy-2"`)

	r.write(folder+"new.sh", "")
	has(t, load(""), "new.sh changed after the agent top was accepted")
}

func TestWithoutADefinitionEverySkillIsOfferedWithinABoundedPrompt(t *testing.T) {
	r := newRig(t)
	for i := range 40 {
		r.write(fmt.Sprintf("~/skills/s%02d/SKILL.md", i),
			"---\ndescription: "+strings.Repeat("x", 900)+"\n---\nThe body.")
	}
	r.write("~/skills/s00/.env", "KEY=1")
	skills, _ := r.library.Skills()
	p, err := r.Plain(skills)
	must(t, err)
	has(t, p.Instructions, "- s00: xxx", "- s39\n")
	lacks(t, p.Instructions, strings.Repeat("x", aboutChars))
	lacks(t, toolNames(r.Gate.Tools()), "load_skill")
	equal(t, r.call(p, "load_skill", `{"name":"s39"}`), "The body.")
	has(t, r.call(p, "load_skill", `{"name":"s00","file":".env"}`), "guarded, or outside")

	r.write("notes.txt", "not the skill's")
	link := filepath.Join(r.library.Config, "skills/s00/link")
	if os.Symlink(filepath.Join(r.Workspace.Dir, "notes.txt"), link) == nil {
		has(t, r.call(p, "load_skill", `{"name":"s00","file":"link"}`), "guarded, or outside")
	}
}
