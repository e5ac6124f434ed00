//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func numberedRows(count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "row %d of the ledger\n", i+1)
	}
	return b.String()
}

func (s *scene) withWindow(tokens int) {
	s.user.WriteFile("~/.config/copane/config.yaml", fmt.Sprintf("context_window: %d\n", tokens))
}

// sentFor runs -p to its end, and returns what the model was sent and what stderr says.
func (s *scene) sentFor(stdin, text string, flags ...string) (sent, stderr string) {
	s.model.Reply(testkit.Text("Done."))
	stderr = s.ask(0, stdin, append([]string{"-p", text}, flags...)...).Stderr
	return s.lastRequest().LastUser(), stderr
}

func TestABigFileGoesWholeIfItFitsTheWindow(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("big.txt", numberedRows(3000))
	s.user.WriteFile("huge.txt", numberedRows(30_000))
	s.withWindow(128_000)
	sent, stderr := s.sentFor("", "sum @big.txt and @huge.txt:10001-18000")
	s.has(sent, numberedRows(3000), "row 18000 of")
	if stderr != "" {
		t.Errorf("stderr is %q", stderr)
	}

	sent, stderr = s.sentFor("", "sum @huge.txt and @big.txt")
	s.has(sent, numberedRows(3000), "Cut at 20000")
	s.has(stderr, "@huge.txt: only its first 20000 characters are sent", "window of 128000 tokens")
	s.lacks(stderr, "big.txt")

	_, stderr = s.sentFor(numberedRows(12_000), "sum @big.txt")
	s.has(stderr, "@big.txt: only its first")
}

func TestWhatIsCutFromTheInputIsNamed(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("big.txt", numberedRows(3000))
	s.user.WriteFile("data.bin", "\x00\x01\x02\x00\x00")
	s.user.WriteFile("AGENTS.md", numberedRows(3000))
	_, stderr := s.sentFor("", "sum @big.txt and @data.bin", "--json")
	s.has(stderr, "@big.txt: only its first 20000 characters", "set context_window",
		"@data.bin: no content", "AGENTS.md")

	s.user.WriteFile("AGENTS.md", "")
	s.withWindow(6000)
	sent, stderr := s.sentFor("", "sum @big.txt")
	s.has(stderr, "window of 6000 tokens")
	if len(sent) > 10_000 {
		t.Errorf("%d bytes were sent", len(sent))
	}
}

func TestTheInterfaceSendsABigFileWholeOrSaysThatItDidNot(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("big.txt", numberedRows(3000))
	s.user.WriteFile("huge.txt", numberedRows(30_000))
	s.withWindow(128_000)
	s.open()
	s.answer("sum @big.txt and @huge.txt please", "Summed.")
	s.has(s.lastRequest().LastUser(), numberedRows(3000))
	s.lacks(s.WaitFor("Only the start of @huge.txt"), "start of @big.txt")
}

func TestAPromptFileIsExpandedOnlyInTypedText(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("notes.txt", "the notes")
	s.user.WriteFile("other.txt", "not asked for")
	s.user.WriteFile(".copane/commands/inspect.md", "Inspect $1 beside @other.txt.")
	sent, stderr := s.sentFor("/inspect plums @other.txt", "/inspect pears @notes.txt")
	s.has(sent, "Inspect pears beside @other.txt.", "the notes", "/inspect plums")
	s.lacks(sent+stderr, "not asked for", "Inspect plums", "copane:")

	for _, text := range []string{" /inspect pears", "/etc/hosts is odd", "/"} {
		if sent, stderr = s.sentFor("", text); !strings.Contains(sent, strings.TrimSpace(text)) || stderr != "" {
			t.Errorf("%q went as %q, with the note %q", text, sent, stderr)
		}
	}
	sent, stderr = s.sentFor("", "/inspcet pears")
	s.has(sent, "/inspcet pears")
	s.has(stderr, "no prompt /inspcet", "did you mean /inspect?")
	s.has(s.ask(2, "", "-p", "/inspect").Stderr, "argument 1 is missing")

	s.user.WriteFile(".copane/commands/broken.md", "\x00\x00\x00")
	s.has(s.ask(2, "", "-p", "/broken").Stderr, "broken.md")
}

func TestAJobWhosePromptFileChangedIsAnotherRequest(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".copane/commands/inspect.md", "Inspect $1.")
	s.sentFor("", "/inspect pears", "--job", "j")
	s.has(s.ask(0, "", "-p", "/inspect pears", "--job", "j", "--json").Stdout, `"recorded":true`)
	s.user.WriteFile(".copane/commands/inspect.md", "Count $1.")
	s.has(s.ask(2, "", "-p", "/inspect pears", "--job", "j").Stderr, "a different request")
}

func TestAJobThatIsKilledAtTheEndIsNamed(t *testing.T) {
	s := newScene(t)
	s.model.Reply(
		testkit.Call("run_command", `{"command":"sleep 991","background":true}`),
		call("run_command", "command", "sleep 992 >/dev/null 2>&1 &"),
		call("run_command", "command", "true"),
	)
	_, stderr := s.sentFor("", "go", "--approve", "all")
	s.has(stderr, "job j1 was still running, and is stopped: sleep 991",
		"job j2 was still running, and is stopped: sleep 992")
	s.lacks(stderr, "job j3 was")

	s.script("serve", `return ctx.exec("sleep 993 >/dev/null 2>&1 &").ok`)
	s.has(s.flow(0, "run", "serve", "--approve", "all").Stderr, "job j1 was still running")
}
