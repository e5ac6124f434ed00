//go:build unix

package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/widget"
	"github.com/copane/copane/surfaces/wire"
)

func TestAPeersWaitingCallComesAgainInTheNextChat(t *testing.T) {
	r := newRig(t)
	c := r.openIn(policy.Ask)
	results := make(chan surfaces.Result)
	do := func(surface, action, params string) {
		request := surfaces.Request{
			Surface: surface, Action: action, Params: []byte(params), Caller: "ws/peer", Identity: surfaces.Peer,
		}
		project := c.Project
		go func() { results <- project.do(t.Context(), request) }()
	}
	do("changes", "write_file", `{"path":"a.txt","content":"new"}`)
	r.card(c)
	c = r.opened(c.New())
	r.approve(c)
	equal(t, "the error", (<-results).Error, nil)
	equal(t, "the changes", changed(c), "a.txt")
	contains(t, transcript(c), "ws/peer", "write_file")

	do("agent", "ask_user", `{"question":"Which?"}`)
	r.await(c, "a question", func() bool { _, waits := c.Session.Question(); return waits })
	c = r.opened(c.New())
	r.answer(c, "pears")
	equal(t, "the answer", string((<-results).Data), `"pears"`)
}

func TestACommandThatComesDuringNewRunsInTheNextChat(t *testing.T) {
	r := newRig(t)
	c, results := r.openIn(policy.All), make(chan surfaces.Result, 1)
	r.say(c, background("sleep 600"))
	request := surfaces.Request{
		Surface: "run", Action: "run_command", Params: []byte(`{"command":"true"}`), Identity: surfaces.Peer,
	}
	send := sync.OnceFunc(func() {
		go func() { results <- c.Project.gate.Do(t.Context(), request) }()
		r.poll("the command to arrive", func() bool { return len(results) > 0 || isRunning("run.(*Run).admit(", 1) })
	})
	c.Subscribe(func(Event) {
		if bytes.Contains(debug.Stack(), []byte("(*Project).add(")) { // the jobs have moved, and the gate has not
			send()
		}
	})
	next := r.opened(c.New())
	r.awaitJobs(next, "j1 running, j2 exit 0")
	equal(t, "the error", (<-results).Error, nil)
}

func TestAConnectedApplicationGoesOn(t *testing.T) {
	const token = "a-token-of-the-test"
	r := newRig(t)
	c := r.openIn(policy.All)
	listening := must(c.Project.Listen("127.0.0.1:0", wire.Options{Token: token}))
	gate := surfaces.NewGate(surfaces.Options{})
	must(gate.Mount(surfaces.Surface{ID: "shop", Name: "Shop", Description: "A shop.", Actions: []surfaces.Action{{
		ID: "count", Description: "Count.", Effect: surfaces.EffectView, Input: []byte(`{"type":"object"}`),
		Run: func(context.Context, *surfaces.Call) (any, error) { return "seven pears", nil },
	}}}))
	defer must(wire.Connect(listening.URL, wire.Options{Token: token, Name: "till", Gate: gate})).Close()
	r.await(c, "the application", func() bool {
		return slices.ContainsFunc(c.Gate.Surfaces(), func(s surfaces.Surface) bool { return s.ID == "app-shop" })
	})
	next := r.opened(c.New())
	contains(t, r.say(next, call("call", params{"surface": "app-shop", "action": "count"})), "seven pears")
	equal(t, "the system prompt", next.Session.Request().Instructions, c.Session.Request().Instructions)
	equal(t, "the tools", len(next.Session.Request().Tools), len(c.Session.Request().Tools))
}

func TestAnMCPServerGoesOnAndItsFormComesAgain(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "demo"}, nil)
	tool := &mcp.Tool{Name: "ask", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		answer, err := call.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Sure?", RequestedSchema: tool.InputSchema})
		if err != nil {
			return nil, err
		}
		text := &mcp.TextContent{Text: "the user chose " + answer.Action}
		return &mcp.CallToolResult{Content: []mcp.Content{text}}, nil
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	r := newRig(t)
	r.Settings.MCPServers = map[string]config.MCPServer{"demo": {URL: listening.URL}}
	c := r.openIn(policy.All)
	r.check(errors.Join(c.AwaitServers(t.Context())...))
	sessions := slices.Collect(server.Sessions())

	c = r.opened(c.New())
	r.launch(c, "return "+ask(call("call", params{"surface": "mcp-demo", "action": "ask"})))
	r.await(c, "the form", func() bool { return c.Panes.Apps.Forms.Waiting() != nil })
	c = r.opened(c.New())
	forms := c.Panes.Apps.Forms
	r.await(c, "the form again", func() bool { return forms.Waiting() != nil })
	must(forms.Answer(forms.Widget("form 1"), &widgetset.Node{Action: widget.Action{ID: "accept"}}))
	contains(t, r.outcome(c), "the user chose accept")
	equal(t, "the same connection", slices.Equal(slices.Collect(server.Sessions()), sessions), true)
}
