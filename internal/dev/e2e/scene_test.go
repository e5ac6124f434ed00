//go:build unix

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	ledgerPath = "src/ledger.txt"
	ledger     = "apples 3\npears 4\ntotal 8\n"
	// armed is on a card only once its chords work.
	armed = "ctrl+y approve"
)

// A scene is a user with a small project, a scripted model, and perhaps a terminal.
type scene struct {
	*testkit.Terminal
	t     *testing.T
	user  *testkit.User
	model *testkit.Model
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{t: t, user: testkit.NewUser(t), model: testkit.NewModel(t)}
	s.user.WriteFile(ledgerPath, ledger)
	s.user.WriteFile("README.md", "# Sample\n")
	return s
}

func (s *scene) open(flags ...string) *scene {
	s.t.Helper()
	s.Terminal = s.user.Start(s.model.Flags(flags...)...)
	s.WaitFor(testkit.ModelName)
	return s
}

func (s *scene) send(text string) {
	s.t.Helper()
	s.Type(text)
	s.Press("enter")
}

// answer sends a message and waits for its turn to end with the reply.
func (s *scene) answer(text, reply string) {
	s.t.Helper()
	s.model.Reply(testkit.Text(reply))
	s.send(text)
	s.waitAll(reply, "ready")
}

// propose has the model make one call and then say "Finished.", and waits for the card.
func (s *scene) propose(call testkit.Step) {
	s.t.Helper()
	s.model.Reply(call)
	s.model.Reply(testkit.Text("Finished."))
	s.send("go")
	s.WaitFor(armed)
}

func (s *scene) waitAll(texts ...string) string {
	s.t.Helper()
	return s.WaitUntil(func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

func (s *scene) quit() {
	s.t.Helper()
	s.Press("ctrl+c", "ctrl+c")
	s.exits(0)
}

func (s *scene) exits(want int) {
	s.t.Helper()
	if code, modes := s.ExitCode(), s.Modes(); code != want || len(modes) > 0 {
		s.t.Errorf("exit code %d, want %d; left changed: %v", code, want, modes)
	}
}

func (s *scene) fileIs(name, want string) {
	s.t.Helper()
	if got := s.user.ReadFile(name); got != want {
		s.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (s *scene) has(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *scene) lacks(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

// call makes a tool call from pairs of names and strings.
func call(name string, pairs ...string) testkit.Step {
	args := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	data, _ := json.Marshal(args)
	return testkit.Call(name, string(data))
}

func fixTotal() testkit.Step {
	return call("edit_file", "path", ledgerPath, "old", "total 8", "new", "total 7")
}

func clipboardSequence(text string) string {
	return "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text))
}
