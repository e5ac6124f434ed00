//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestWhatIsTypedStraightAfterNewGoesToTheNewConversation(t *testing.T) {
	s := newScene(t).open()
	s.answer("one", "First.")
	s.model.Reply(testkit.Text("Second."))
	s.send("/new")
	s.send("two")
	s.Type("half a thought")
	s.lacks(s.waitAll("Second.", "› half a thought"), "First.")
	if asked := s.model.Request(2).Texts("user"); len(asked) != 1 {
		t.Errorf("the new conversation holds %q", asked)
	}
	s.has(s.model.Request(2).LastUser(), "two")
}

func TestABackgroundJobGoesOnAfterNew(t *testing.T) {
	s := newScene(t).open()
	s.answer("one", "First.")
	s.send("!until [ -e go ]; do sleep 0.05; done; echo $((6*7)) pears")
	s.WaitFor("Run 1")
	s.send("/new")
	s.WaitGone("First.")
	s.Press("alt+4")
	s.waitAll("Run 1", "● ! until", "j1")
	s.user.WriteFile("go", "")
	s.WaitFor("42 pears")
	s.WaitGone("Run 1")
}

func TestAWorkflowGoesOnAfterNew(t *testing.T) {
	s := newScene(t)
	s.script("mend", "\n    return ctx.agent('maker').run('Mend it').value")
	s.open().answer("one", "First.")
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("all mended"))
	s.startFlow("mend")
	s.waitAll("mend/maker edit_file", armed)
	s.send("/new")
	s.WaitGone("First.")
	s.waitAll("Workflows 1", "mend/maker edit_file", armed)
	s.Press("ctrl+y")
	s.WaitFor("Changes 1")
	s.Press("alt+7")
	s.waitAll("completed", "all mended")
	s.fileIs(ledgerPath, mendedLedger)
}

func TestAnMCPServerIsNotRestartedByNew(t *testing.T) {
	s := newScene(t)
	server := mcp.NewServer(&mcp.Implementation{Name: "demo"}, nil)
	tool := &mcp.Tool{Name: "count", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "seven pears"}}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	s.user.WriteFile(mcpFile, `{"mcpServers": {"demo": {"url": "`+listening.URL+`"}}}`)
	s.open("--approve", "all").WaitFor("Apps 1")
	s.Press("alt+6")
	s.WaitFor("count")
	s.Press("alt+0")
	s.answer("one", "First.")
	sessions := slices.Collect(server.Sessions())

	s.send("/new")
	s.has(s.WaitGone("First."), "Apps 1")
	s.model.Reply(callDemo("count", "{}"))
	s.answer("two", "Second.")
	s.has(s.lastRequest().Result("call"), "seven pears")
	if now := slices.Collect(server.Sessions()); len(now) != 1 || !slices.Equal(now, sessions) {
		t.Errorf("the server's sessions were %v, and are %v", sessions, now)
	}
}
