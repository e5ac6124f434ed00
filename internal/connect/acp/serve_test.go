//go:build unix

package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/connect/acp/acptest"
	"github.com/copane/copane/internal/panes/run"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	mended     = "apples 3\npears 4\ntotal 7\n"
	permission = "session/request_permission"
)

func (r *rig) doing(steps ...acptest.Step) *rig {
	return r.with(acptest.Script{Turns: turns{"go": append(steps, acptest.Say("Done."))}})
}

func reading(path, more string) acptest.Step {
	return acptest.Call("fs/read_text_file", `{"path":%q%s}`, path, more)
}

func writing(path, content string) acptest.Step {
	return acptest.Call("fs/write_text_file", `{"path":%q,"content":%q}`, path, content)
}

func editing(path, old, replacement string) acptest.Step {
	return acptest.Ask(`{"toolCallId":"e","kind":"edit","content":[{"type":"diff","path":%q,"oldText":%q,"newText":%q}]}`, path, old, replacement)
}

func executing(command string) acptest.Step {
	return acptest.Ask(`{"toolCallId":%q,"kind":"execute","rawInput":{"command":%[1]q}}`, command)
}

func TestReadsAreExact(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	long := strings.Repeat("a line\n", 9000) + strings.Repeat("x", 30_000)
	r.write("long.txt", long)
	r.write("dos é.txt", "\uFEFFa\r\nb\r\nc")
	r.write("empty", "")
	r.write("binary", "\x00\x01\x02")
	r.doing(reading(r.path("long.txt"), ""), reading(r.path("empty"), ""), reading(r.path("missing"), ""), reading(r.path("binary"), ""),
		reading(r.path("dos é.txt"), `,"line":9`), reading(r.path("dos é.txt"), `,"line":2,"limit":1`), reading(r.path("dos é.txt"), "")).chat("go")
	for i, want := range []string{fmt.Sprintf(`{"content":%q}`, long), `{"content":""}`, `-32002`, "not a text file", `{"content":""}`, `{"content":"b\r\n"}`, `{"content":"a\r\nb\r\nc"}`} {
		if got := r.fake.Got("fs/read_text_file")[i]; !strings.Contains(got, want) {
			t.Errorf("read %d: got %.200s, want %.200s", i, got, want)
		}
	}
	if viewed := r.Workspace.Viewed(); viewed != "dos é.txt" {
		t.Errorf("the Viewer shows %q", viewed)
	}
}

func TestTheRowOfAReadSaysThatTheEncodingIsAGuess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("old.txt", "caf\xe9\n")
	r.doing(reading(r.path("old.txt"), "")).chat("go")
	r.has(r.fake.Got("fs/read_text_file")[0], `{"content":"café\n"}`)
	r.has(r.transcript(), "old.txt · Windows-1252 (a guess)")
}

func TestSecretsAndOutsidePathsAreGuarded(t *testing.T) {
	t.Parallel()
	r, outside := newRig(t), filepath.Join(t.TempDir(), "missing")
	r.write(".env", "TOKEN=hush\n")
	r.write("notes.md", "top\n-----BEGIN PRIVATE KEY-----\n"+strings.Repeat("hush", 16)+"\n-----END PRIVATE KEY-----\n")
	if err := os.Symlink(".env", r.path("plain")); err != nil {
		t.Fatal(err)
	}
	r.doing(reading(r.path("plain"), ""), reading(outside, ""), writing(r.path(".env"), "TOKEN=hush\n"),
		reading(r.path("notes.md"), ""), reading(r.path("notes.md"), `,"limit":1`), reading(r.path(".env"), "")).send("go")
	for range 3 {
		r.decide(surfaces.Decision{})
	}
	r.approve()
	r.finish()
	got := r.fake.Got("fs/read_text_file")
	r.lacks(strings.Join(got[:4], "\n"), "hush", "not found")
	r.has(got[2], "hold a secret")
	r.has(got[3], `"top\n"`)
	r.has(got[4], "TOKEN=hush")
	r.has(r.fake.Last("fs/write_text_file"), "declined")
}

func TestAnApprovedEditIsNotAskedAgainAndATurnUndoesAsOne(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("ledger.txt", strings.ReplaceAll(ledger, "\n", "\r\n"))
	r.doing(editing(r.path("ledger.txt"), "total 8", "total 7"), writing(r.path("ledger.txt"), mended), writing(r.path("ledger.txt"), mended),
		writing(r.path("new.txt"), "new\n")).send("go")
	if card := r.approve(); card.Caller != "fake" || deref(card.Change) != (surfaces.Change{Path: "ledger.txt", Before: ledger, After: mended}) {
		t.Errorf("card %+v", card)
	}
	if card := r.approve(); card.Action != "write_file" || card.Change.Path != "new.txt" {
		t.Errorf("card %+v", card)
	}
	r.finish()
	r.has(r.fake.Last(permission), `"yes"`)
	r.fileIs("ledger.txt", strings.ReplaceAll(mended, "\n", "\r\n"))
	if files := r.Changes.Listing().Files; len(files) != 2 || files[0].Turn != files[1].Turn {
		t.Errorf("changes %+v", files)
	}
}

func TestAnAgentThatWritesTheFileItselfFirstIsNotToldOfAFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(editing(r.path("ledger.txt"), ledger, mended), executing("make"), writing(r.path("ledger.txt"), mended)).send("go")
	r.approve()
	r.card()
	r.write("ledger.txt", mended)
	r.approve()
	r.finish()
	r.lacks(r.fake.Last("fs/write_text_file"), "code")
	r.lacks(r.Session.At(r.Session.Len() - 2).ToolResults[0].Note, "cannot be undone")
	r.undoTurn()
	r.fileIs("ledger.txt", ledger)
}

func (r *rig) undoTurn() {
	r.t.Helper()
	if err := r.Changes.UndoTurn(r.Changes.Listing().LastTurn).Apply(); err != nil {
		r.t.Fatal(err)
	}
}

func TestAnEditThatTheAgentMakesByItselfCanBeUndone(t *testing.T) {
	for _, mode := range []policy.Mode{policy.Ask, policy.Edits} {
		r := newRig(t)
		r.policy.SetMode(mode)
		r.doing(editing(r.path("ledger.txt"), "total 8", "total 7"), executing("make")).send("go")
		if mode == policy.Ask {
			r.approve()
		}
		r.card()
		r.write("ledger.txt", mended)
		r.approve()
		r.finish()
		r.undoTurn()
		r.fileIs("ledger.txt", ledger)
	}
}

func TestARuleForAKindDoesNotCoverASecret(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	search := func(name string) acptest.Step {
		return acptest.Ask(`{"toolCallId":%q,"kind":"search","locations":[{"path":%[1]q}]}`, r.path(name))
	}
	r.doing(search("first"), search("ledger.txt"), search(".env")).send("go")
	card := r.card()
	r.has(card.Reason, "cannot be checked")
	if err := r.policy.Add(policy.Rule{Text: card.Rules[0], Scope: policy.Conversation}); err != nil {
		t.Fatal(err)
	}
	r.approve()
	r.has(r.decide(surfaces.Decision{}).Reason, ".env")
	r.finish()
	r.has(r.fake.Last(permission), `"no"`)
}

func TestTheAgentIsNotToldOfAppsThatItCannotCall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if _, err := r.Apps.Join("app", "todo").Mount(surfaces.Surface{ID: "todo"}); err != nil {
		t.Fatal(err)
	}
	if err := r.doing().Session.Send(session.Message{Text: "go", Screen: r.Session.Screen()}); err != nil {
		t.Fatal(err)
	}
	r.finish()
	r.lacks(r.fake.Last("session/prompt"), "app-todo")
}

func TestAWriteThatDiffersFromItsCardAsks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(editing(r.path("ledger.txt"), ledger, mended), writing(r.path("ledger.txt"), "other\n")).send("go")
	r.approve()
	r.decide(surfaces.Decision{})
	r.finish()
	r.fileIs("ledger.txt", ledger)
}

func TestAFileSavedWhileItsCardWaitsIsKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(editing(r.path("ledger.txt"), ledger, mended)).send("go")
	r.card()
	r.write("ledger.txt", "mine\n")
	r.approve()
	r.finish()
	r.has(r.fake.Last(permission), `"no"`)
	r.chat("why")
	r.has(r.fake.Last("session/prompt"), "changed while this waited")
}

func TestTheUsersReasonAndRevisionGoWithTheNextMessage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(executing("make"), writing(r.path("ledger.txt"), mended)).send("go")
	r.decide(surfaces.Decision{Note: "use just"})
	r.decide(surfaces.Decision{Approve: true, Revision: new("total 9\n")})
	r.finish()
	r.chat("so")
	r.has(r.fake.Last("session/prompt"), "use just", "+total 9")
}

func TestRulesJudgeRequests(t *testing.T) {
	t.Parallel()
	r := newRig(t, "run rm *")
	r.doing(executing("echo hi"), executing("echo hi; rm x"),
		acptest.Ask(`{"toolCallId":"a","kind":"execute","title":"rm x"}`),
		acptest.Update(`{"sessionUpdate":"tool_call","toolCallId":"b","title":"read","kind":"read","locations":[{"path":%q}]}`, r.path("ledger.txt")),
		acptest.Ask(`{"toolCallId":"b","locations":[],"rawInput":{}}`),
		acptest.Ask(`{"toolCallId":"c","title":"mcp__copane__edit_file"}`),
		acptest.Ask(`{"toolCallId":"d","kind":"execute","title":"echo is only its title"}`),
		acptest.Ask(`{"toolCallId":"e","kind":"execute","title":"copane_read_file"}`),
		acptest.Call(permission, `{"toolCall":{"toolCallId":"f","kind":"execute","rawInput":{"command":"echo hi"}},"options":[{"optionId":"always","name":"a","kind":"allow_always"}]}`),
	).send("go")
	for _, want := range []string{"only its title", "copane_read_file", "will not ask again"} {
		r.has(r.decide(surfaces.Decision{}).Text, want)
	}
	r.finish()
	for i, want := range []string{`"yes"`, `"no"`, `"no"`, `"yes"`, `"yes"`, `"no"`, `"no"`, "cancelled"} {
		r.has(r.fake.Got(permission)[i], want)
	}
}

func TestSeveralFilesShowInFullOnOneCard(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(acptest.Ask(`{"toolCallId":"e","kind":"edit","content":[{"type":"diff","path":%q,"oldText":"8","newText":"7"},{"type":"diff","path":%q,"newText":"fresh\n"}]}`,
		r.path("ledger.txt"), r.path("b.txt")), writing(r.path("b.txt"), "fresh\n"), writing(r.path("ledger.txt"), mended)).send("go")
	r.has(r.approve().Text, "+total 7", "+fresh")
	r.finish()
	r.fileIs("b.txt", "fresh\n")
}

func TestWritingOverWhatCannotBeShownDoesNotPassForANewFile(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"\x00\x01\x02", strings.Repeat("long\n", 1<<20)} {
		r := newRig(t)
		r.write("data", content)
		r.doing(editing(r.path("data"), "", "short\n")).send("go")
		r.has(r.card().Text, "What data holds now cannot be shown", "+short")
		r.decide(surfaces.Decision{})
		r.finish()
	}
}

func TestTerminalsAreJobsOfTheRunPane(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	if err := os.Mkdir(r.path("a b"), 0o700); err != nil {
		t.Fatal(err)
	}
	wait, output := acptest.Call("terminal/wait_for_exit", `{}`), acptest.Call("terminal/output", `{}`)
	r.doing(executing("printf héllo; exit 4"),
		acptest.Call("terminal/create", `{"command":"bash","args":["-c","printf héllo; exit 4"],"env":[{"name":"CLAUDECODE","value":"1"}],"outputByteLimit":4}`), wait, output,
		acptest.Call("terminal/create", `{"command":"echo \"$X\" \"${PWD##*/}\" # note","cwd":%q,"env":[{"name":"X","value":"it's $1"}]}`, r.path("a b")), wait, output,
		executing("sleep 99"), acptest.Call("terminal/create", `{"command":"sleep","args":["99"]}`), acptest.Call("terminal/kill", `{}`), output,
		acptest.Call("terminal/release", `{}`), output,
	).send("go")
	for _, want := range []string{"exit 4", "export X=", "sleep 99"} {
		r.has(r.approve().Text, want)
	}
	r.finish()
	for i, want := range []string{`{"exitStatus":{"exitCode":4},"output":"llo","truncated":true}`, `"it's $1 a b"`, "SIGTERM", "no terminal"} {
		r.has(r.fake.Got("terminal/output")[i], want)
	}
	if jobs, _ := r.Run.Jobs(); len(jobs) != 3 {
		t.Errorf("jobs %+v", jobs)
	}
}

func TestStopEndsTheTurnsCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.doing(acptest.Call("terminal/create", `{"command":"sleep 99"}`), acptest.Call("terminal/wait_for_exit", `{}`)).send("go")
	r.approve()
	is := func(state run.State) func() bool {
		return func() bool { jobs, _ := r.Run.Jobs(); return len(jobs) == 1 && jobs[0].State == state }
	}
	r.until("the job", is(run.Running))
	r.Session.Stop()
	r.until("its end", is(run.Stopped))
}
