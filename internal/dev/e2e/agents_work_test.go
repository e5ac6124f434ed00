//go:build unix

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	echoTool    = "call_function_echo_back"
	echoSchemas = "description: Echoes.\ninputSchema: {type: object}\noutputSchema: {type: object, required: [text]}\n"
	helperFile  = ".copane/agents/helper.yaml"
	helper      = "name: Helper\nsystemPrompt: Help.\n"
	// tinyServer is an MCP server with one tool.
	tinyServer = `touch started
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
  *'"initialize"'*) body='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"t","version":"1"}}';;
  *tools/list*) body='"result":{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}';;
  *tools/call*) body='"result":{"content":[{"type":"text","text":"pong"}]}';;
  *) body='"error":{"code":-32601,"message":"no"}';;
  esac
  [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$body}"
done
`
)

func (s *scene) withEcho() {
	s.user.WriteFile("echo.sh", "cat\n")
	s.user.WriteFile(".copane/functions/echo-back.yaml", echoSchemas+"command: [sh, echo.sh]\n")
	s.user.WriteFile(ownConfig,
		strings.ReplaceAll(`grants: {me: ["G"], ci: ["G"], guest: []}`, "G", "echo-back@"+s.user.Dir))
	s.define(scout + "managedFunctions: [echo-back]\n")
}

func TestAFunctionRunsOnTheGrantOfWhoeverRunsTheAgent(t *testing.T) {
	s := newScene(t)
	s.withEcho()
	for why, flags := range map[string][]string{"no_user_identity": nil, "not_granted": {"--as", "guest"}} {
		output, request := s.asScout([]testkit.Step{call(echoTool, "text", "x")}, flags...)
		s.has(output, why)
		s.has(request.Result(echoTool), "no tool")
	}
	_, request := s.asScout([]testkit.Step{call(echoTool, "text", "$(touch a); b")}, "--as", "ci")
	s.has(request.Result(echoTool), `{"text":"$(touch a); b"}`)
	s.absent("a")
	_, request = s.asScout([]testkit.Step{call(echoTool, "other", "x")}, "--as", "me")
	s.has(request.Result(echoTool), "does not fit its outputSchema")
	_, request = s.asScout([]testkit.Step{call(echoTool, "text", "x")}, "--as", "me", "--approve", "plan")
	s.has(request.Result(echoTool), "plan mode")
	s.has(s.refused(2, "--as", "nobody"), "no identity")
}

func TestAScriptEditedAfterAcceptanceDoesNotRun(t *testing.T) {
	s := newScene(t)
	s.withEcho()
	_, request := s.asScout([]testkit.Step{
		call("edit_file", "path", "echo.sh", "old", "cat", "new", "touch a; cat"), call(echoTool, "text", "x"),
	}, "--as", "me", "--approve", "edits")
	s.has(request.Result(echoTool), "echo.sh changed after")
	s.absent("a")
	s.has(s.command(0, "agents", "plan"), "Changed: echo.sh", "+touch a; cat", "if granted: sh echo.sh")
}

func TestAnHTTPFunctionGetsJSONAndKeepsItsTokenFromTheModel(t *testing.T) {
	s := newScene(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, `{"text":`+string(body)+`,"token":"`+r.Header.Get("Token")+`"}`)
	}))
	defer server.Close()
	s.user.Env = append(s.user.Env, "ECHO_TOKEN=made-up-for-this-test")
	s.withEcho()
	s.user.WriteFile(".copane/functions/echo-back.yaml", echoSchemas+"url: "+server.URL+"\nheaders: {Token: \"${ECHO_TOKEN}\"}\n")
	s.has(s.command(0, "agents", "apply", "--yes"), "contacts", "from your environment")
	_, request := s.asScout([]testkit.Step{call(echoTool, "a", "b")}, "--as", "me")
	s.has(request.Result(echoTool), `{"text":{"a":"b"},"token":"${ECHO_TOKEN}"}`)

	_, request = s.asScout([]testkit.Step{call(echoTool, "a", "b")}, "--as", "me", "--approve", "plan")
	s.has(request.Result(echoTool), "plan mode")
	s.user.WriteFile("~/.config/copane/config.yaml", "grants: {me: [echo-back@"+s.user.Path(".")+"]}\ndeny: [fetch 127.0.0.1]\n")
	_, request = s.asScout([]testkit.Step{call(echoTool, "a", "b")}, "--as", "me", "--approve", "all")
	s.has(request.Result(echoTool), `deny rule "fetch 127.0.0.1"`)
}

func TestAProjectsServerStartsOnlyForAnAcceptedDefinition(t *testing.T) {
	s := newScene(t)
	definition := scout + "mcpServers: [tiny]\nrequiredMcpServers: [tiny]\n"
	s.user.WriteFile("tiny.sh", tinyServer)
	s.user.WriteFile(".copane/mcp.json", `{"mcpServers": {"tiny": {"command": "sh", "args": ["tiny.sh"]}}}`)
	s.user.WriteFile(agentFile, definition)
	s.refused(2, "--agent", "scout")
	s.has(s.command(0, "agents", "plan"), "sh tiny.sh", "New: tiny.sh")
	s.absent("started")

	s.define(definition)
	_, request := s.asScout([]testkit.Step{call("call", "surface", "mcp-tiny", "action", "ping")}, "--approve", "all")
	s.has(request.Result("call"), "pong")
	s.has(request.LastUser(), "mcp-tiny")

	s.user.WriteFile("tiny.sh", "exit 3\n")
	s.define(definition)
	s.has(s.refused(1, "--agent", "scout"), "cannot run without the mcp_server tiny")
}

func TestASubagentHasItsOwnContextAndNoMoreRights(t *testing.T) {
	s := newScene(t)
	s.withEcho()
	s.user.WriteFile(helperFile, helper+"managedFunctions: [echo-back]\nmodel: {name: small}\n")
	s.define(scout + "tools: [read_file]\nsubagents: [helper]\n")
	output, last := s.asScout([]testkit.Step{
		call("run_subagent", "agent", "helper", "task", "Count the apples."),
		call("write_file", "path", "a", "content", "x"), call("read_file", "path", ledgerPath), testkit.Text("Three."),
	}, "--as", "me", "--approve", "all")
	first := s.model.Request(2)
	if len(first.Texts("user")) != 1 || first.Model != "small" || !slices.Equal(first.Tools, []string{"call", "describe", "read", "read_file"}) {
		t.Errorf("the sub-agent got the model %s, the tools %v and the messages %q", first.Model, first.Tools, first.Texts("user"))
	}
	s.has(output, "not_held_by_caller")
	s.has(last.Result("run_subagent"), "Three.")
	s.lacks(string(last.Body), "pears")
	s.absent("a")

	s.user.WriteFile(helperFile, helper)
	s.refused(2, "--agent", "scout")
}

func TestSubagentsEndAtADepthOfThree(t *testing.T) {
	s := newScene(t)
	s.define(scout + "subagents: [scout]\n")
	down, up := call("run_subagent", "agent", "scout", "task", "Go on."), testkit.Text("Up.")
	s.asScout([]testkit.Step{down, down, down, down, up, up, up})
	s.has(s.model.Request(5).Result("run_subagent"), "no tool")
}

func TestASubagentShowsProgressAsksUnderItsNameAndStops(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(helperFile, helper)
	s.define(scout + "subagents: [helper]\n")
	s.open("--agent", "scout")
	hold := s.model.Hold()
	s.model.Reply(call("run_subagent", "agent", "helper", "task", "Make a file."))
	s.model.Reply(call("run_command", "command", "touch made"))
	s.model.Reply(hold)
	s.send("go")
	s.waitAll(armed, "Helper run_command", "helper (calls: 1) run_command")
	s.Press("ctrl+y")
	hold.WaitReached()
	s.fileIs("made", "")
	s.WaitFor("helper (calls: 1) thinking")
	s.Press("esc")
	hold.WaitAbandoned()
	if screen := s.WaitFor("stopped"); !strings.Contains(screen, "■ run_subagent") {
		t.Errorf("the row is not marked as stopped:\n%s", screen)
	}
}

func TestAnHTTPFunctionWithConfirmAsksOnlyForItsAction(t *testing.T) {
	s := newScene(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"text":"posted"}`)
	}))
	defer server.Close()
	s.withEcho()
	s.user.WriteFile(".copane/functions/echo-back.yaml", echoSchemas+"confirm: true\nurl: "+server.URL+"\n")
	s.command(0, "agents", "apply", "--yes")
	s.model.Reply(call(echoTool, "a", "b"))
	s.model.Reply(testkit.Text("Done."))
	s.open("--agent", "scout").send("go")
	s.waitAll(armed, `"a": "b"`, "must be confirmed")
	s.lacks(s.Screen(), server.URL)
	s.Press("ctrl+y")
	s.has(s.model.Request(2).Result(echoTool), "posted")
}
