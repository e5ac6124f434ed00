// Package acptest is a scripted ACP agent, which a test binary becomes when it
// is started again. It writes JSON by hand, and so shares no mistake with the SDK.
package acptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const variable = "ACPTEST_DIR"

// A Script is how the agent behaves.
type Script struct {
	// Capabilities is the JSON of agentCapabilities.
	Capabilities string
	// Name is what it calls itself, and AuthMethod the id of its way to sign in, which it then requires.
	Name, AuthMethod string
	// Session is JSON for more fields of the answer that opens a session, such as its modes.
	Session string
	// After holds the steps that follow its answer to a method. Before holds those that precede it.
	Before, After map[string][]Step
	// Refuse maps a method to the JSON of its error.
	Refuse map[string]string
	// Turns holds the steps for a prompt whose last text starts with the key. Any other gets "Heard.".
	Turns map[string][]Step
}

// A Step is one thing that the agent does in a turn.
type Step struct{ Kind, Name, JSON string }

// Update sends a session/update.
func Update(format string, args ...any) Step {
	return Step{Kind: "update", JSON: fmt.Sprintf(format, args...)}
}

// Say streams text.
func Say(text string) Step {
	quoted, _ := json.Marshal(text) // a string always encodes
	return Update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%s}}`, quoted)
}

// Call makes a request and waits for its answer. The params get the session's id, and that of the latest terminal.
func Call(method, format string, args ...any) Step {
	return Step{Kind: "call", Name: method, JSON: fmt.Sprintf(format, args...)}
}

// Ask requests permission for a tool call, with the options "yes", "always" and "no".
func Ask(format string, args ...any) Step {
	return Call("session/request_permission", `{"toolCall":%s,"options":[{"optionId":"always","name":"a","kind":"allow_always"},`+
		`{"optionId":"yes","name":"y","kind":"allow_once"},{"optionId":"no","name":"n","kind":"reject_once"}]}`, fmt.Sprintf(format, args...))
}

// Tool calls a tool of the MCP server that the agent was handed.
func Tool(name, args string) Step { return Step{Kind: "tool", Name: name, JSON: args} }

// Print writes a line to stdout that is no message.
func Print(line string) Step { return Step{Kind: "print", Name: line} }

// Crash writes to stderr and exits with status 3.
func Crash(stderr string) Step { return Step{Kind: "crash", Name: stderr} }

// AwaitCancel waits for session/cancel.
func AwaitCancel() Step { return Step{Kind: "await"} }

// Await answers the next request for a method.
func Await(method string) Step { return Step{Kind: "serve", Name: method} }

// Hang never answers again, and ignores a closed input and SIGTERM.
func Hang() Step { return Step{Kind: "hang"} }

// End ends the turn with a stop reason.
func End(reason string) Step { return Step{Kind: "end", Name: reason} }

// An Agent is a script, and a log of what its runs were sent.
type Agent struct {
	// Command is the shell line that starts it.
	Command string
	t       testing.TB
	dir     string
}

// New saves a script. The test's package must have: func TestAgent(t *testing.T) { acptest.Serve(t) }.
func New(t testing.TB, script Script) *Agent {
	t.Helper()
	a := &Agent{t: t, dir: t.TempDir()}
	data, _ := json.Marshal(script) // strings always encode
	self, err := os.Executable()
	if err == nil {
		err = os.WriteFile(filepath.Join(a.dir, "script"), data, 0o600)
	}
	if err == nil {
		err = os.Symlink(self, filepath.Join(a.dir, "fake"))
	}
	if err != nil {
		t.Fatal(err)
	}
	a.Command = fmt.Sprintf("%s='%s' '%[2]s/fake' -test.run='^TestAgent$'", variable, a.dir)
	return a
}

// Got returns, as JSON, the params of each message of a method that the agent
// was sent, or the answers to its own calls of a method or tool. Each run also
// logs "start", with its pid, folder and environment.
func (a *Agent) Got(name string) (all []string) {
	a.t.Helper()
	data, err := os.ReadFile(filepath.Join(a.dir, "log"))
	if err != nil && !os.IsNotExist(err) {
		a.t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		if rest, ok := strings.CutPrefix(string(line), name+" "); ok && strings.HasSuffix(rest, "\n") {
			all = append(all, strings.TrimSpace(rest))
		}
	}
	return all
}

// Last is the latest of Got, and fails the test if there is none.
func (a *Agent) Last(name string) string {
	a.t.Helper()
	all := a.Got(name)
	if len(all) == 0 {
		a.t.Fatalf("the agent got no %s", name)
	}
	return all[len(all)-1]
}

// Pid is that of the latest run.
func (a *Agent) Pid() int {
	a.t.Helper()
	var start struct{ Pid int }
	if err := json.Unmarshal([]byte(a.Last("start")), &start); err != nil {
		a.t.Fatal(err)
	}
	return start.Pid
}
