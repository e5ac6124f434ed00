//go:build unix

package acp

import (
	"os"
	"strings"
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/surfaces"
)

// The requests in this file have the shapes that the real agents send.

const (
	codex  = "@agentclientprotocol/codex-acp"
	gemini = "gemini-cli"
)

func (r *rig) doingAs(name string, steps ...acptest.Step) *rig {
	return r.with(acptest.Script{Name: name, Turns: turns{"go": append(steps, acptest.Say("Done."))}})
}

func TestARuleForACommandGrantsNothingElseInTheRequest(t *testing.T) {
	t.Parallel()
	request := func(title, more string) acptest.Step {
		return acptest.Ask(`{"toolCallId":%q,"kind":"execute","title":%[1]q,`+
			`"rawInput":{"command":"echo hi"%s}}`, title, more)
	}
	bookkeeping := `,"call_id":"c","turn_id":"1","parsed_cmd":[{"type":"unknown"}],"available_decisions":["approved"]`
	web := request("https network access to example.com", `,"url":"https://example.com"`)
	r := newRig(t).doingAs(codex, request("echo hi", bookkeeping), web,
		request("socks5Tcp network access to example.com", ""),
		request("more", `,"additionalPermissions":{"network":{"enabled":true}}`),
		request("unconfined", `,"dangerouslyDisableSandbox":true`), web)
	r.send("go")
	card := r.decide(surfaces.Decision{})
	r.has(card.Text, "echo hi", "https://example.com")
	r.has(card.Summary, "network access to example.com")
	if len(card.Rules) != 1 || card.Rules[0] != "fetch example.com" {
		t.Fatalf("it offers the rules %q", card.Rules)
	}
	if err := r.policy.Add(policy.Rule{Text: card.Rules[0], Scope: policy.Conversation}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"socks5Tcp network access", "additionalPermissions", "dangerouslyDisableSandbox"} {
		r.has(r.decide(surfaces.Decision{}).Text, "echo hi", want)
	}
	r.finish()
	for i, want := range []string{`"yes"`, `"no"`, `"no"`, `"no"`, `"no"`, `"yes"`} {
		r.has(r.fake.Got(permission)[i], want)
	}
}

func TestReplacingEveryMatchShowsEachAndCanBeUndone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("three.txt", "old\nold\nold\n")
	r.doing(acptest.Ask(`{"toolCallId":"e","kind":"edit","rawInput":{"replace_all":true},`+
		`"content":[{"type":"diff","path":%q,"oldText":"old","newText":"new"}]}`, r.path("three.txt")),
		executing("make")).send("go")
	r.has(r.approve().Summary, "three.txt +3 −3")
	r.card()
	r.write("three.txt", "new\nnew\nnew\n")
	r.approve()
	r.finish()
	r.undoTurn()
	r.fileIs("three.txt", "old\nold\nold\n")
}

func TestCodexIsSignedInOnlyIfItHasAKey(t *testing.T) {
	script := acptest.Script{AuthMethod: "api-key"}
	t.Setenv("CODEX_API_KEY", "")
	t.Setenv("OPENAI_API_KEY", "")
	r := newRig(t).with(script)
	r.failsWith(r.chat("hello"), "needs you to sign in")
	r.count("authenticate", 0)

	t.Setenv("OPENAI_API_KEY", "made-up-key")
	r = newRig(t).with(script)
	r.chat("hello")
	r.has(r.transcript(), "Heard.")
	r.has(r.fake.Last("authenticate"), `{"methodId":"api-key"}`)
}

func TestCodexGetsTheFolderOfAnApprovedFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doingAs(codex, editing(r.path("no/new.txt"), "", "new\n"), editing(r.path("a/b/new.txt"), "", "new\n"),
		executing("make")).send("go")
	r.decide(surfaces.Decision{})
	r.approve()
	r.card()
	r.write("a/b/new.txt", "new\n")
	r.approve()
	r.finish()
	r.undoTurn()
	if left, _ := os.ReadDir(r.Workspace.Dir); len(left) != 1 {
		t.Errorf("the workspace holds %v", left)
	}
}

func TestACallOfOurOwnToolsHasNoSecondRowOrCard(t *testing.T) {
	t.Parallel()
	for agent, fields := range map[string]string{
		"claude": `"kind":"other","title":"mcp__SERVER__run_command"`,
		codex: `"kind":"execute","title":"mcp.SERVER.run_command",` +
			`"rawInput":{"server":"SERVER","tool":"run_command","arguments":{"command":"make"}}`,
		gemini: `"kind":"other","title":"make",` +
			`"_meta":{"gemini-cli":{"mcp":{"server_name":"SERVER","tool_name":"run_command"}}}`,
	} {
		calling := func(server string) acptest.Step {
			return acptest.Ask(`{"toolCallId":%q,%s}`, server, strings.ReplaceAll(fields, "SERVER", server))
		}
		end := acptest.Update(`{"sessionUpdate":"tool_call_update","toolCallId":"copane","status":"completed"}`)
		r := newRig(t).doingAs(agent, calling("copane"), end, calling("other"))
		r.send("go")
		r.decide(surfaces.Decision{})
		r.finish()
		r.has(strings.Join(r.fake.Got(permission), ""), `"yes"`, `"no"`)
		if rows := r.transcript(); strings.Count(rows, "fake: ") != 1 {
			t.Errorf("%s: want a row only for the other server's tool:\n%s", agent, rows)
		}
	}
}

func TestRulesMatchTheCommandThatGeminiGivesAsATitle(t *testing.T) {
	t.Parallel()
	request := func(command, text string) acptest.Step {
		return acptest.Ask(`{"toolCallId":%q,"kind":"execute","title":%[1]q,`+
			`"content":[{"type":"content","content":{"type":"text","text":%q}}]}`, command, text)
	}
	r := newRig(t)
	r.doingAs(gemini, request("echo here", "[current working directory /] (Say it)"),
		request("echo there", "[in .] (Say)"), request("make", "[current working directory /]"),
		request("echo unsure", "[in a] b] (Say)")).send("go")
	r.has(strings.Join(r.decide(surfaces.Decision{}).Rules, " "), "run make")
	r.has(r.decide(surfaces.Decision{}).Text, "echo unsure")
	r.finish()
	for i, want := range []string{`"yes"`, `"yes"`, `"no"`, `"no"`} {
		r.has(r.fake.Got(permission)[i], want)
	}
}

func TestGeminiCanCreateAFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("binary", "\x00\x01\x02")
	path := r.path("notes/new.txt")
	r.doingAs(gemini, reading(path, ""), editing(path, "", "new\n"), writing(path, "new\n"),
		reading(r.path("binary"), "")).send("go")
	r.approve()
	r.finish()
	r.has(r.fake.Got("fs/read_text_file")[0], `{"content":""}`)
	r.has(r.fake.Last("fs/read_text_file"), "not a text file") // it would take that for empty, and write over it
	r.fileIs("notes/new.txt", "new\n")
}

func TestWhatAnAgentSaysBetweenTurnsIsShown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.with(acptest.Script{Session: acptest.GeminiSession, After: turns{methodSetModel: {
		acptest.Say("The build "), acptest.Say("has ended."),
	}}}).chat("go")
	if err := r.agent.UseModel(t.Context(), "small"); err != nil { // its cue, which comes once the turn is over
		t.Fatal(err)
	}
	const want = "between turns:\n\nThe build has ended."
	r.until("its words", func() bool { return strings.Contains(r.transcript(), want) })
	r.chat("more")
	r.lacks(r.fake.Last("session/prompt"), "has ended")
}
