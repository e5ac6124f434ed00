package definition

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
)

func newLibrary(t *testing.T) (l *Library, write func(name, text string), find func() *Bundle) {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	l = &Library{Workspace: ws, Config: t.TempDir(), Data: t.TempDir()}
	write = func(name, text string) {
		path := from(ws.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write(".copane/agents/a.yaml", "name: A\nsystemPrompt: B\nskills: [s]\nmanagedFunctions: [f]\n")
	write(".copane/skills/s/SKILL.md", "---\ndescription: d\n---\n")
	write(".copane/functions/f.yaml", "description: d\ncommand: [sh, -c, ./f.sh|cat, --with=later]\nfiles: [lib]\ninputSchema: {type: object}\noutputSchema: {}\n")
	write("f.sh", "cat")
	write("lib/a", "a")
	return l, write, func() *Bundle {
		b, err := l.Find("a")
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
}

func TestAnyFileThatADefinitionLeadsToUndoesItsAcceptance(t *testing.T) {
	_, write, find := newLibrary(t)
	for _, name := range []string{"f.sh", "lib/new", "later", ".copane/skills/s/scripts/run.sh"} {
		b := find()
		if err := b.Accept(); err != nil || b.Verify() != nil || b.Status() != Accepted || len(b.Faults) > 0 {
			t.Fatalf("%v, %s, %v", err, b.Status(), b.Faults)
		}
		write(name, "hidden\x1b[2K\u200b")
		if now := find(); now.Status() != Changed || b.Verify() == nil || !strings.Contains(now.Plan(), name) || strings.ContainsAny(now.Plan(), "\x1b\u200b") {
			t.Errorf("after a change to %s: %q", name, now.Plan())
		}
	}
}

// The last release wrote testdata/released.json when the definition of newLibrary was applied.
func TestAReleasedAcceptanceHolds(t *testing.T) {
	l, write, find := newLibrary(t)
	record, err := os.ReadFile("testdata/released.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := l.acceptances().SetLast(find().Path, record); err != nil || find().Status() != Accepted {
		t.Fatalf("%v, %s", err, find().Status())
	}
	write("f.sh", "other")
	if b := find(); b.Status() != Changed || !strings.Contains(b.Plan(), "-cat") {
		t.Errorf("after a change it is %s:\n%s", b.Status(), b.Plan())
	}
}

func TestAnEditDuringTheReviewIsNotAccepted(t *testing.T) {
	_, write, find := newLibrary(t)
	reviewed := find()
	write("f.sh", "other")
	if err := reviewed.Accept(); err != nil || find().Status() != Changed {
		t.Errorf("%v, %s", err, find().Status())
	}
}

func TestAProjectCannotStandInForTheUsersOwn(t *testing.T) {
	l, write, find := newLibrary(t)
	write(filepath.Join(l.Config, "agents", "a.md"), "---\nname: Mine\n---\nB")
	if b := find(); b.Name != "Mine" || b.Status() != Own {
		t.Errorf("got %s, %s", b.Name, b.Status())
	}
	write(filepath.Join(l.Config, "agents", "a.md"), "---\nname: Mine\nmanagedFunctions: [f]\n---\nB")
	if status := find().Status(); status != New {
		t.Errorf("with a project's function it is %s", status)
	}
}

func TestASkillThatLinksToASecretIsLeftOut(t *testing.T) {
	l, write, _ := newLibrary(t)
	write(".env", "---\ndescription: secret\n---\n")
	link := filepath.Join(l.Workspace.Dir, ".copane/skills/s/SKILL.md")
	if os.Remove(link) != nil || os.Symlink("../../../.env", link) != nil {
		t.Skip("no links here")
	}
	if skills, faults := l.Skills(); len(skills) > 0 || len(faults) != 1 {
		t.Errorf("got %v, %v", skills, faults)
	}
}

func TestAProjectCannotStandInForAFileThatTheUserNames(t *testing.T) {
	l, write, _ := newLibrary(t)
	t.Chdir(l.Workspace.Dir)
	write("mine.yaml", "name: Mine\nsystemPrompt: B\n")
	write(".copane/agents/mine.yaml.yaml", "name: Theirs\nsystemPrompt: B\n")
	if b, err := l.Find("mine.yaml"); err != nil || b.Name != "Mine" {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestAServersScriptIsCoveredHoweverItsPathIsSpelled(t *testing.T) {
	for _, word := range []string{"${COPANE_UNSET:-lib/run}", "${PWD}/lib/run", "--with=${workspaceFolder}/lib/run", "link/../run"} {
		l, write, find := newLibrary(t)
		write(".copane/agents/a.yaml", "name: A\nsystemPrompt: B\nmcpServers: [m]\n")
		write(".copane/mcp.json", `{"mcpServers":{"m":{"command":"sh","args":["`+word+`"]}}}`)
		write("lib/deep/a", "a")
		write("lib/run", "before")
		if os.Symlink("lib/deep", filepath.Join(l.Workspace.Dir, "link")) != nil {
			t.Skip("no links here")
		}
		b := find()
		if write("lib/run", "after"); b.Verify() == nil || !strings.Contains(b.Plan(), "+before") {
			t.Errorf("%s is not covered:\n%s", word, b.Plan())
		}
	}
}

func TestThePlanNamesAVariableThatAHeaderSends(t *testing.T) {
	_, write, find := newLibrary(t)
	write(".copane/functions/f.yaml", "description: d\nurl: https://example.org\nheaders: {X-Key: $TOKEN}\ninputSchema: {type: object}\noutputSchema: {}\n")
	if plan := find().Plan(); !strings.Contains(plan, "X-Key from your environment") {
		t.Error(plan)
	}
}

func TestTheLimitOnSizeIsForAllOfABundlesFiles(t *testing.T) {
	l, write, find := newLibrary(t)
	for name, size := range map[string]int64{"lib/b": maxTextBytes, "lib/c": maxPinnedBytes - maxTextBytes} {
		write(name, "")
		if err := os.Truncate(from(l.Workspace.Dir, name), size); err != nil {
			t.Fatal(err)
		}
	}
	if b := find(); b.Functions["f"] != nil || !strings.Contains(fmt.Sprint(b.Faults), "over 256 MiB") {
		t.Errorf("got %v", b.Faults)
	}
}
