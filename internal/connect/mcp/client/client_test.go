package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/surfaces"
)

func TestNoContentIsDroppedAndIsErrorFails(t *testing.T) {
	s := newPeer()
	addTool(s, "mixed", always(&mcp.CallToolResult{StructuredContent: map[string]int{"n": 1}, Content: []mcp.Content{
		&mcp.ImageContent{MIMEType: "image/png", Data: []byte("abc")}, &mcp.AudioContent{MIMEType: "audio/wav", Data: []byte("a")},
		&mcp.ResourceLink{URI: "x://link", Name: "Link"}, &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "x://in", Text: "inside"}},
	}}))
	broken := says("no such table")
	broken.IsError = true
	addTool(s, "broken", always(broken))
	f := connect(t, host(t, handler(s)))
	has(t, f.call("mixed"), "image/png, 3 bytes", "audio/wav", "x://link", "inside", `{"n":1}`)
	has(t, f.call("broken"), "error: mcp-peer failed", "no such table")
}

func TestProgressComesBackAndAStopGoesOut(t *testing.T) {
	s, cancelled := newPeer(), make(chan struct{})
	addTool(s, "slow", func(ctx context.Context, r *mcp.CallToolRequest) *mcp.CallToolResult {
		_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "sorting"})
		<-ctx.Done()
		close(cancelled)
		return says("")
	})
	ctx, stop := context.WithCancel(t.Context())
	heard := make(chan string, 1)
	got := connect(t, host(t, handler(s))).do(ctx, surfaces.Request{Action: "slow", OnProgress: func(p surfaces.Progress) { heard <- p.Message; stop() }})
	has(t, got+await(t, heard), "Stopped", "1/4 sorting")
	await(t, cancelled)
}

func TestChangedListsAreFollowed(t *testing.T) {
	s := newPeer()
	addTool(s, "old", always(says("old")))
	s.AddPrompt(&mcp.Prompt{Name: "first"}, nil)
	f := connect(t, host(t, handler(s)))
	before := f.until(func(apps.Connection) bool { return true })
	s.AddPrompt(&mcp.Prompt{Name: "second"}, nil)
	if after := f.until(func(c apps.Connection) bool { return len(c.Prompts) == 2 }); after.Surfaces[0] != before.Surfaces[0] {
		t.Error("unchanged tools were mounted again")
	}
	s.RemoveTools("old")
	addTool(s, "new", always(says("fresh")))
	f.until(func(c apps.Connection) bool { a := c.Surfaces[0].Actions; return len(a) == 1 && a[0].ID == "new" })
	has(t, f.call("new")+f.call("old"), "fresh", `no action "old"`)
}

func TestAProcessGetsItsOwnEnvironmentAndShowsNoSecret(t *testing.T) {
	t.Setenv("COPANE_TOKEN", "ours")
	t.Setenv("SERVICE_KEY", "hunter2hunter2")
	settings := child(t)
	settings.Env["GIVEN"] = "k-${SERVICE_KEY}-${UNSET_HERE:-plain}"
	f := connect(t, settings)
	home, _ := filepath.EvalSymlinks(f.options.Home)
	has(t, strings.Replace(f.call("where"), f.options.Home, home, 1), "dir="+home+" ", "given=k-${SERVICE_KEY}-plain", "token=.")
	f.until(func(c apps.Connection) bool {
		return strings.Contains(c.Log, "[INFO] a banner") && strings.Contains(c.Log, "using k-${SERVICE_KEY}-plain")
	})
}

func TestADeadServerSaysWhyAndCanBeReconnected(t *testing.T) {
	f := connect(t, child(t))
	has(t, f.call("die"), "the connection to peer ended")
	dead := f.until(func(c apps.Connection) bool { return c.Failed })
	has(t, dead.Status+dead.Log+f.call("where"), "exit status 7): Error: out of cheese", "at main.js:1", "There is no surface")
	dead.Reconnect()
	f.until(func(c apps.Connection) bool { return c.Status == "2 tools" })
	has(t, f.call("where"), "dir=")
}

func TestNothingInTheProjectIsStarted(t *testing.T) {
	for command, want := range map[string]string{"./serve": "there is no program", "serve": "serve"} {
		f := prepare(t, config.MCPServer{Command: command, Cwd: "${workspaceFolder}"})
		if err := os.WriteFile(filepath.Join(f.options.Project, "serve"), []byte("#!/bin/sh\n: > started\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Chdir(f.options.Project)
		t.Setenv("PATH", ".")
		has(t, f.begin(), "failed", want)
		if _, err := os.Stat("started"); err == nil {
			t.Errorf("%s ran the project's file", command)
		}
	}
}

func TestAFailureToConnectNamesTheNextStep(t *testing.T) {
	t.Setenv("SERVICE_KEY", "hunter2hunter2")
	peer := handler(newPeer())
	guarded := host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2hunter2" {
			http.Error(w, "no", http.StatusUnauthorized)
			return
		}
		peer.ServeHTTP(w, r)
	}))
	headers := map[string]string{"Authorization": "Bearer ${SERVICE_KEY}"}
	connect(t, config.MCPServer{URL: guarded.URL, Headers: headers})
	moved := host(t, http.RedirectHandler(guarded.URL, http.StatusTemporaryRedirect))
	for want, settings := range map[string]config.MCPServer{
		"answered 401; give it a valid token": guarded,
		"redirect":                            {URL: moved.URL + "/?key=hunter2", Headers: headers},
		"the variable UNSET_HERE is not set":  {URL: guarded.URL, Headers: map[string]string{"X": "${UNSET_HERE}"}},
		"there is no program no-such-program": {Command: "no-such-program"},
	} {
		got := prepare(t, settings).begin()
		if has(t, got, want); strings.Contains(got, "hunter2") {
			t.Errorf("a secret shows in %s", got)
		}
	}
}

func TestAnAnswerWithoutEndIsGivenUp(t *testing.T) {
	f := prepare(t, host(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for piece := make([]byte, 1<<20); ; {
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	})))
	has(t, f.begin(), "over 16 MiB")
}

func TestAHangingServerIsLeftBehind(t *testing.T) {
	reached, dropped := make(chan struct{}), make(chan struct{})
	f := prepare(t, host(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request struct{ Method string }
		if _ = json.NewDecoder(r.Body).Decode(&request); request.Method == "initialize" {
			close(reached)
			<-r.Context().Done()
			close(dropped)
		}
	})))
	f.Start()
	await(t, reached)
	over, cancel := context.WithCancel(t.Context())
	cancel()
	has(t, fmt.Sprint(f.Wait(over)), "peer is still starting")
	f.Close()
	await(t, dropped)
}

func TestAnOlderServerIsReachedOverSSE(t *testing.T) {
	s := newPeer()
	addTool(s, "hello", always(says("from the past")))
	settings := host(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s }, nil))
	settings.Type = "sse"
	has(t, connect(t, settings).call("hello"), "from the past")
}

func TestAServerWithoutTheHandshakeIsReached(t *testing.T) {
	s := newPeer()
	addTool(s, "hello", always(says("from the future")))
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "initialize" {
				return nil, &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "too old"}
			}
			return next(ctx, method, request)
		}
	})
	stateless := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: true})
	has(t, connect(t, host(t, stateless)).call("hello"), "from the future")
}

func TestAnExpiredSessionIsRenewed(t *testing.T) {
	s := newPeer()
	addTool(s, "hello", always(says("again")))
	peer := handler(s)
	var expired atomic.Bool
	f := connect(t, host(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && expired.CompareAndSwap(true, false) {
			http.NotFound(w, r)
			return
		}
		peer.ServeHTTP(w, r)
	})))
	before := f.until(func(apps.Connection) bool { return true })
	expired.Store(true)
	has(t, f.call("hello"), "error")
	f.until(func(c apps.Connection) bool { return len(c.Surfaces) == 1 && c.Surfaces[0] != before.Surfaces[0] })
	has(t, f.call("hello"), "again")
}

func TestAFormIsDeclinedWithNobodyToAskAndWithdrawnWithItsCall(t *testing.T) {
	s := newPeer()
	addTool(s, "ask", func(ctx context.Context, r *mcp.CallToolRequest) *mcp.CallToolResult {
		// The peer does not withdraw its form, but must not wait for an answer beyond the test.
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(t.Context(), cancel)()
		answer, err := r.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object"}`)})
		return says(fmt.Sprint(answer, err))
	})
	settings := host(t, handler(s))
	has(t, connect(t, settings).call("ask"), "decline")

	f, withdrawn := prepare(t, settings), make(chan string, 1)
	turn, stop := context.WithCancel(t.Context())
	f.options.Ask = func(ctx context.Context, server, message string, _ json.RawMessage) (json.RawMessage, error) {
		stop()
		<-ctx.Done()
		withdrawn <- server + " " + message
		return nil, ctx.Err()
	}
	f.begin()
	has(t, f.do(turn, surfaces.Request{Action: "ask"})+await(t, withdrawn), "Stopped", "peer Who?")
}

func FuzzTextWithoutVariablesIsKept(f *testing.F) {
	f.Add("$HOME ${")
	f.Add("${A:-b}${}")
	f.Fuzz(func(t *testing.T, text string) {
		got, _, _ := expand(config.MCPServer{Command: text}, "")
		if !strings.Contains(text, "${") && got.Command != text {
			t.Errorf("got %q", got.Command)
		}
	})
}
