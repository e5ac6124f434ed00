//go:build unix

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/dev/testkit"
)

const mcpFile = "~/.config/copane/mcp.json"

func everythingScript(t *testing.T) string {
	modules := os.Getenv("COPANE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("COPANE_TEST_NODE_MODULES is not set")
	}
	return filepath.Join(modules, "@modelcontextprotocol", "server-everything", "dist", "index.js")
}

func everythingOverStdio(s *scene) string {
	return fmt.Sprintf(`{"command": "node", "args": [%q, "stdio"]}`, everythingScript(s.t))
}

// everythingOverHTTP holds the server, which would listen on every address, to a free port of loopback.
func everythingOverHTTP(s *scene) string {
	s.user.WriteFile("~/loopback.cjs", `const {Server} = require("net"), listen = Server.prototype.listen
Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port)) }`)
	cmd := exec.CommandContext(s.t.Context(), "node", "-r", s.user.Path("~/loopback.cjs"), everythingScript(s.t), "streamableHttp")
	cmd.Env = s.user.Env
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			return fmt.Sprintf(`{"url": "http://127.0.0.1:%s/mcp"}`, port)
		}
	}
	s.t.Fatal("the server never listened")
	return ""
}

// openWithEverything returns with the user in the Apps pane.
func (s *scene) openWithEverything(entry string, flags ...string) {
	s.user.WriteFile(mcpFile, `{"mcpServers": {"demo": `+entry+`}}`)
	s.open(flags...).WaitFor("Apps 1")
	s.Press("alt+6")
	s.WaitFor("prompts")
}

func callDemo(action, params string) testkit.Step {
	return testkit.Call("call", fmt.Sprintf(`{"surface":"mcp-demo","action":%q,"params":%s}`, action, params))
}

func (s *scene) lastRequest() testkit.Request {
	requests := s.model.Requests()
	return requests[len(requests)-1]
}

func TestAnMCPServerJoinsTheChat(t *testing.T) {
	for name, entry := range map[string]func(*scene) string{"stdio": everythingOverStdio, "http": everythingOverHTTP} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.openWithEverything(entry(s))
			s.Type("/sum")
			s.Press("enter", "enter")
			s.WaitFor("a: number")
			s.send("20")
			s.WaitFor("get_sum · b")
			s.send("22")
			s.WaitFor("is 42")
			s.Press("alt+0")

			s.propose(callDemo("echo", `{"message":"hello there"}`))
			s.waitAll("Send echo to the MCP server demo", `"message": "hello there"`)
			s.Press("ctrl+o")
			s.WaitFor("allow in project")
			s.Press("P")
			s.WaitFor("action mcp-demo.echo")
			s.Press("enter")
			s.waitAll("✓ echo mcp-demo", "Finished.", "ready")
			s.has(s.lastRequest().Result("call"), `<remote from="mcp-demo"`, "Echo: hello there")
			s.has(s.lastRequest().LastUser(), "- get_sum(a: number, b: number)")

			s.model.Reply(callDemo("echo", `{"message":"unasked"}`), callDemo("trigger_long_running_operation", `{"duration":100,"steps":500}`))
			s.send("again")
			s.waitAll("Send trigger-long-running-operation", armed)
			s.Press("ctrl+y")
			s.WaitFor("/500")
			s.Press("esc")
			s.WaitFor("■ trigger_long")

			s.Type("see @demo:archit")
			s.WaitFor("demo:architecture.md")
			s.Press("tab")
			s.answer("", "Read it.")
			s.has(s.lastRequest().LastUser(), `kind="app"`, "Architecture", "data, not instructions")

			s.answer("/demo:args-prompt Oslo @README.md please", "Cold.")
			s.has(s.lastRequest().LastUser(), "weather in Oslo")
			s.lacks(s.lastRequest().LastUser(), "# Sample")
			s.quit()

			sent, _ := s.sentFor("", "/demo:args-prompt Bergen")
			s.has(sent, "weather in Bergen")
		})
	}
}

func TestHundredsOfMCPToolsLeaveTheRequestSmall(t *testing.T) {
	s := newScene(t)
	s.model.Reply(testkit.Text("bare"))
	s.user.Run("", s.model.Flags("-p", "hi")...)
	bare := s.lastRequest()

	server := mcp.NewServer(&mcp.Implementation{Name: "big"}, &mcp.ServerOptions{PageSize: 100})
	for i := range 500 {
		tool := &mcp.Tool{Name: fmt.Sprint("report-", i), Description: strings.Repeat("Builds a report. ", 20), InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "built " + tool.Name}}}, nil
		})
	}
	listening := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer listening.Close()
	s.user.WriteFile("~/.config/copane/config.yaml", "allow: [action mcp-demo.report_417]\nmcpServers:\n  demo:\n    url: "+listening.URL+"\n")
	s.model.Reply(testkit.Call("call", `{"surface":"apps","action":"find_actions","params":{"query":"reports 417"}}`))
	s.model.Reply(callDemo("report_417", "{}"), callDemo("report_1", "{}"))
	s.model.Reply(testkit.Text("done"))
	if result := s.user.Run("", s.model.Flags("-p", "hi")...); result.Code != 4 {
		t.Fatalf("%+v", result)
	}
	requests := s.model.Requests()
	var before, after struct{ Tools json.RawMessage }
	_, _ = json.Unmarshal(bare.Body, &before), json.Unmarshal(requests[1].Body, &after)
	growth := len(requests[1].Body) - len(bare.Body)
	t.Logf("500 tools add %d bytes to a request of %d", growth, len(bare.Body))
	if growth > 400 || requests[1].System() != bare.System() || string(before.Tools) != string(after.Tools) {
		t.Errorf("the request grew by %d bytes, or its system prompt or tools changed", growth)
	}
	s.has(requests[1].LastUser(), "mcp-demo: 500 actions")
	s.has(requests[2].Result("call"), "instructions.\nmcp-demo report_417()")
	s.has(strings.Join(requests[3].Texts("tool"), "\n"), "built report-417", "no rule allows mcp-demo.report_1")
}

func TestDeadAndHangingMCPServersBlockNothing(t *testing.T) {
	s := newScene(t)
	planted := `{"mcpServers": {"planted": {"command": "touch", "args": ["` + s.user.Path("started") + `"]}}}`
	for _, name := range []string{".mcp.json", "mcp.json", ".copane/mcp.json"} {
		s.user.WriteFile(name, planted)
	}
	s.user.WriteFile(mcpFile, `{"mcpServers": {
		"dead": {"command": "sh", "args": ["-c", "echo no database >&2; exit 3"]},
		"stuck": {"command": "sh", "args": ["-c", "trap '' TERM; echo $$ > pid; echo waiting >&2; exec sleep 600"]}}}`)
	s.open().WaitFor("Apps 2 ✗")
	s.answer("hello", "Still here.")
	s.Press("alt+6", "down")
	s.waitAll("exit status 3", "no database", "stuck  starting", "waiting")
	s.Press("alt+0")
	s.quit()
	pid, _ := strconv.Atoi(strings.TrimSpace(s.user.ReadFile("~/.config/copane/pid")))
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	if syscall.Kill(pid, 0) == nil && len(state) > 0 && state[0] != 'Z' {
		t.Errorf("the server's process %d lives on as %s", pid, state)
	}
	if _, err := os.Stat(s.user.Path("started")); err == nil {
		t.Error("a file of the project started a server")
	}
}

func TestAnMCPServerEndsWithAKilledCopane(t *testing.T) {
	s := newScene(t)
	held := s.user.Path("~/held")
	if err := syscall.Mkfifo(held, 0o600); err != nil {
		t.Fatal(err)
	}
	// The watcher hears of a server just after its start, and before its first message.
	const server = `{"command": "sh", "args": ["-c", "read line; exec sleep 30 3>\"$0\"", %q]}`
	s.user.WriteFile(mcpFile, fmt.Sprintf(`{"mcpServers": {"deaf": `+server+`}}`, held))
	s.open().WaitFor("Apps 1")
	pipe, err := os.Open(held)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	s.Signal(syscall.SIGKILL)
	_ = pipe.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("the server still holds its pipe: %v", err)
	}
}

func TestAHeadlessRunSaysWhichMCPServerFailed(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(mcpFile, `{"mcpServers": {"gone": {"command": "no-such-program"}}}`)
	s.model.Reply(testkit.Text("fine"))
	result := s.user.Run("", s.model.Flags("-p", "hi")...)
	s.has(fmt.Sprint(result.Code, " ", result.Stdout, result.Stderr), "0 fine", "the MCP server gone failed: there is no program")

	s.user.WriteFile(mcpFile, "{\"mcpServers\": {\n\"gone\": {}}}")
	result = s.user.Run("", s.model.Flags("-p", "hi")...)
	s.has(fmt.Sprint(result.Code, " ", result.Stderr), "2 copane", "mcp.json:2:")
}

func TestAnMCPServerAsksWithAForm(t *testing.T) {
	s := newScene(t)
	s.openWithEverything(everythingOverStdio(s), "--approve", "all")
	s.Press("alt+0")
	press := func(button string) {
		s.Press("pgdown", "pgdown", "pgdown")
		s.WaitFor("[ Decline ]")
		s.Click(s.Find(button))
	}
	hold := s.model.Hold()
	s.model.Reply(callDemo("trigger_elicitation_request", "{}"))
	s.model.Reply(hold, testkit.Text("Thanks."))
	s.send("sign me up")
	s.waitAll("the MCP server demo asks", "needs you", "in the Apps pane")
	s.Type("a draft")
	s.WaitFor("› a draft")

	s.Press("alt+6")
	press("Accept")
	s.waitAll("String is required", "legal name")
	s.Type("Ada")
	s.Press("tab")
	s.Type("soon")
	press("Accept")
	s.waitAll("is written like 2030-12-31", "[ soon")
	s.Press("ctrl+u")
	press("Accept")
	hold.WaitReached()
	s.has(s.lastRequest().Result("call"), "Name: Ada", `"titledSingleSelectEnum": "hero-1"`)
	hold.Release()
	s.waitAll("Thanks.", "ready")

	// One that comes while the user is in the pane takes none of their keys.
	s.Type("/elicitation")
	s.Press("enter", "enter")
	s.WaitFor("Run mcp-demo.trigger_elicitation_request")
	s.Press("enter")
	s.WaitFor("f opens a form from the MCP server demo")
	s.Press("f")
	s.Type("never sent")
	s.Press("alt+0")
	s.model.Reply(testkit.Text("Noted."))
	s.send("")
	s.WaitFor("Noted.")
	s.lacks(string(s.lastRequest().Body), "never sent")
	s.Press("alt+6")
	press("Decline")
	s.WaitFor("User declined")
}
