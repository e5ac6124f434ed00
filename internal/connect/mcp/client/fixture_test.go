package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	testTimeout = 30 * time.Second
	// childVariable makes the test program a stdio server.
	childVariable = "COPANE_TEST_MCP_CHILD"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(proc.Watcher)
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Println("[INFO] a banner")
	fmt.Fprintln(os.Stderr, "using", os.Getenv("GIVEN"))
	s := newPeer()
	addTool(s, "where", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		dir, _ := os.Getwd()
		return says(fmt.Sprintf("dir=%s given=%s token=%s.", dir, os.Getenv("GIVEN"), os.Getenv("COPANE_TOKEN")))
	})
	addTool(s, "die", func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
		fmt.Fprintln(os.Stderr, "Error: out of cheese\n  at main.js:1")
		os.Exit(7)
		return nil
	})
	_ = s.Run(context.Background(), &mcp.StdioTransport{})
}

func child(t *testing.T) config.MCPServer {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return config.MCPServer{Command: self, Env: map[string]string{childVariable: "1"}}
}

func newPeer() *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "peer"}, nil) }

func addTool(s *mcp.Server, name string, run func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult) {
	s.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return run(ctx, request), nil
		})
}

func always(result *mcp.CallToolResult) func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult {
	return func(context.Context, *mcp.CallToolRequest) *mcp.CallToolResult { return result }
}

func says(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func handler(s *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil)
}

func host(t *testing.T, h http.Handler) config.MCPServer {
	listening := httptest.NewServer(h)
	t.Cleanup(listening.Close)
	return config.MCPServer{URL: listening.URL}
}

// A fixture is a client of one server, named "peer".
type fixture struct {
	*Client
	t       *testing.T
	gate    *surfaces.Gate
	changed chan struct{}
}

func prepare(t *testing.T, settings config.MCPServer) *fixture {
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, changed: make(chan struct{}, 1)}
	f.gate = surfaces.NewGate(surfaces.Options{Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Allow} }})
	ws.OnChange(func() { channel.Signal(f.changed) })
	registry := &apps.Registry{}
	registry.NewPane(ws, f.gate, func(context.Context, string) (surfaces.File, error) {
		return surfaces.File{}, errors.New("there is no such attachment")
	}).Attach()
	servers := map[string]config.MCPServer{"peer": settings}
	f.Client = New(Options{Servers: servers, Apps: registry, Home: t.TempDir(), Project: ws.Dir})
	t.Cleanup(f.Close)
	return f
}

// begin returns what is wrong once the server has settled.
func (f *fixture) begin() string {
	f.Start()
	ctx, cancel := context.WithTimeout(f.t.Context(), testTimeout)
	defer cancel()
	return fmt.Sprint(f.Wait(ctx))
}

func connect(t *testing.T, settings config.MCPServer) *fixture {
	t.Helper()
	f := prepare(t, settings)
	if faults := f.begin(); faults != "[]" {
		t.Fatal(faults)
	}
	return f
}

func (f *fixture) until(holds func(apps.Connection) bool) apps.Connection {
	f.t.Helper()
	for timeout := time.After(testTimeout); ; {
		all, _ := f.options.Apps.Connections()
		if holds(all[0]) {
			return all[0]
		}
		select {
		case <-f.changed:
		case <-timeout:
			f.t.Fatalf("it stays as %+v", all[0])
		}
	}
}

func (f *fixture) call(action string) string {
	return f.do(f.t.Context(), surfaces.Request{Action: action})
}

func (f *fixture) do(ctx context.Context, request surfaces.Request) (text string) {
	request.Surface = "mcp-peer"
	result := f.gate.Do(ctx, request)
	if result.Error != nil {
		return "error: " + result.Error.Message
	}
	_ = json.Unmarshal(result.Data, &text)
	return text
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func await[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(testTimeout):
		t.Fatal("it never happened")
		panic("unreachable")
	}
}
