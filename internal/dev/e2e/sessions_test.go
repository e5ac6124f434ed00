//go:build unix

package e2e

import (
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/copane/copane/internal/dev/testkit"
)

const databasePath = "~/.local/share/copane/copane.db"

// shell runs a command that must end with a code, and returns its output, with its notes if it fails.
func (s *scene) shell(code int, args ...string) string {
	s.t.Helper()
	result := s.user.Run("", args...)
	if result.Code != code {
		s.t.Fatalf("%q: got %+v, want the code %d", args, result, code)
	}
	if s.lacks(result.Stdout+result.Stderr, "\x1b", "\u009b"); code != 0 {
		return result.Stdout + result.Stderr
	}
	return result.Stdout
}

// converse has one turn without a terminal, and returns the id of its conversation.
func (s *scene) converse(text, reply string) string {
	s.t.Helper()
	s.model.Reply(testkit.Text(reply))
	s.shell(0, s.model.Flags("-p", text)...)
	var listed []struct{ ID string }
	if err := json.Unmarshal([]byte(s.shell(0, "sessions", "--json")), &listed); err != nil {
		s.t.Fatal(err)
	}
	return listed[0].ID
}

// database opens the store as another program would.
func (s *scene) database(options ...string) *sql.DB {
	s.t.Helper()
	db, err := sql.Open("sqlite", "file:"+s.user.Path(databasePath)+"?"+strings.Join(append(options, "_busy_timeout=30000"), "&"))
	if err != nil {
		s.t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

func (s *scene) execute(db *sql.DB, statement string) {
	s.t.Helper()
	if _, err := db.Exec(statement); err != nil {
		s.t.Fatal(err)
	}
}

func TestSessionsOnAFreshHomeCreateNothing(t *testing.T) {
	s := newScene(t)
	if got := s.shell(0, "sessions") + s.shell(0, "sessions", "list", "--json") + s.shell(0, "sessions", "search", "x", "--json"); got != "[]\n[]\n" {
		t.Errorf("got %q", got)
	}
	s.shell(0, "__complete", "sessions", "show", "")
	s.has(s.shell(2, "sessions", "show", "abc"), "no such conversation")
	s.has(s.shell(2, "sessions", "serch"), `"search"`)
	s.has(s.shell(2, "sessions", "export"), "ID")
	s.has(s.shell(2, "sessions", "list", "--al"), "--all")
	s.has(s.shell(2, "sessions", "import", "README.md"), "README.md", "--format json")
	s.homeIsUntouched()
}

func TestListSearchRenameAndShow(t *testing.T) {
	s := newScene(t)
	first := s.converse("about fruit", "A quokka ate 数据库.\x1b[2J")
	s.user.WriteFile("odd\x1b[2J\u009b/a", "")
	s.user.Dir = s.user.Path("odd\x1b[2J\u009b")
	second := s.converse("elsewhere", "Another quokka.")

	s.lacks(s.shell(0, "sessions")+s.shell(0, "sessions", "search", "quokka"), first)
	s.has(s.shell(0, "sessions", "--all"), first, "about fruit", second, "odd␛[2J")
	s.has(s.shell(0, "sessions", "list", "--all", "--json"), `odd\u001b[2J\u009b`)
	s.has(s.shell(0, "sessions", "search", "--all", "数据"), first, "#2", "quokka ate")
	s.lacks(s.shell(0, "sessions", "search", "--all", "--limit", "1", "quokka"), first)
	s.has(s.shell(0, "sessions", "show", first[:8]), "#1 User", "about fruit", "#2 Agent", "A quokka")

	s.shell(0, "sessions", "rename", second[:8], "Tax", "plans")
	s.has(s.shell(0, "sessions", "search", "tax"), second, "title")
	s.has(s.shell(0, "__complete", "sessions", "export", ""), second+"\tTax plans\n")
}

func TestAnExportIsImportedElsewhereAndGoesOn(t *testing.T) {
	s := newScene(t)
	id := s.converse("see @"+ledgerPath, "Noted.")
	s.has(s.shell(0, "sessions", "export", id), "# see @ledger.txt", "<details>", "pears 4", "Noted.")
	s.has(s.shell(2, "sessions", "export", id, "-o", ledgerPath), "--force")
	s.fileIs(ledgerPath, ledger)
	s.shell(0, "sessions", "export", id, "-o", ledgerPath, "--force")
	s.has(s.user.ReadFile(ledgerPath), "Noted.")
	s.has(s.shell(2, "sessions", "export", id, "--format", "jsno"), `"json"`)
	s.has(s.shell(1, "sessions", "export", id, "-o", "absent/a.md"), "cannot write")
	s.shell(0, "sessions", "export", id, "-o", "a chat.json")
	exported := strings.Replace(s.user.ReadFile("a chat.json"), "{", `{"state":{"rules":["run_command"],"draft":{}},`, 1)

	s.user = testkit.NewUser(t)
	copied := strings.TrimSpace(s.user.Run(exported, "sessions", "import", "-").Stdout)
	var state int
	if err := s.database().QueryRow(`SELECT count(*) FROM state`).Scan(&state); err != nil || state > 0 {
		t.Errorf("it brought %d values of state (%v)", state, err)
	}
	s.model.Reply(testkit.Text("Yes."))
	s.shell(0, s.model.Flags("--resume", copied, "-p", "still there?")...)
	s.has(string(s.model.Request(2).Body), "pears 4", "Noted.")
}

func TestDeleteAsksAndLeavesNoTrace(t *testing.T) {
	s := newScene(t)
	gone, stays := s.converse("zqsecret", "zqsecret too"), s.converse("harmless", "Fine.")
	s.has(s.shell(2, "sessions", "delete", gone), "--yes")
	s.shell(2, "sessions", "delete", "--yes", stays, "absent")
	for _, c := range []struct {
		keys string
		code int
	}{{"\r", 3}, {"\x03", 130}, {"y\r", 0}} {
		s.Terminal = s.user.Start("sessions", "delete", gone)
		s.waitAll("zqsecret", "[y/N]")
		s.Write(c.keys)
		s.exits(c.code)
	}
	s.has(s.shell(0, "sessions"), stays)
	files, _ := filepath.Glob(s.user.Path(databasePath) + "*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), "zqsecret") {
			t.Errorf("%s still holds the text", file)
		}
	}
}

func TestAConversationInUseIsReadButNotWrittenByAnother(t *testing.T) {
	s := newScene(t)
	id := s.converse("one", "First.")
	s.open("-c").WaitFor("First.")
	s.has(s.shell(1, "sessions", "delete", "-y", id), "another copane")
	s.has(s.user.Run("", s.model.Flags("-c", "-p", "two")...).Stderr, "another copane")
	s.has(s.shell(0, "sessions", "show", id), "First.")
	s.converse("beside it", "Second.")
	s.answer("three", "Third.")
	s.quit()
	s.has(s.shell(0, "sessions", "show", id), "#4 Agent", "Third.")
}

func TestALockedDatabaseIsShownAndRetried(t *testing.T) {
	s := newScene(t).open()
	db := s.database()
	s.execute(db, `BEGIN IMMEDIATE`)
	s.answer("one", "Said while locked.")
	s.waitAll("Not saved", "locked")
	s.execute(db, `ROLLBACK`)
	s.WaitGone("Not saved")
	s.Signal(syscall.SIGKILL)
	s.ExitCode()
	s.open("-c").WaitFor("Said while locked.")
}

func TestANewerDatabaseIsRefusedAndADamagedOneSetAside(t *testing.T) {
	s := newScene(t)
	s.converse("one", "First.")
	db := s.database()
	var version string
	if err := db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		t.Fatal(err)
	}
	s.execute(db, `PRAGMA user_version = 99`)
	s.has(s.shell(1, "sessions"), "newer copane", "upgrade")
	s.has(s.shell(1, s.model.Flags("-p", "two")...), "newer copane")
	s.execute(db, `PRAGMA user_version = `+version+`; DROP TABLE search`)
	s.open("-c").waitAll("damaged", "First.")
}
