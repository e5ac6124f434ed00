//go:build unix

package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/surfaces"
)

const orderForm = `{"type":"object","properties":{"count":{"type":"integer"},"gift":{"type":"boolean"}},
	"required":["count"]}`

// serveModels leaves /model one server, of the test's own, in place of the usual local ports
// and the services that have a key. No agent is on the stand-in's PATH.
func (w *world) serveModels() {
	url := w.serve(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet {
			name, _ := json.Marshal(monkeyText)
			fmt.Fprintf(out, `{"data":[{"id":"m"},{"id":%s}]}`, name)
			return
		}
		w.tally.add("model tested")
		out.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(out, `data: {"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	usual := endpoint.Local
	w.t.Cleanup(func() { endpoint.Local = usual })
	endpoint.Local = []endpoint.Known{{Name: "local", Profile: config.Profile{BaseURL: url + "/v1"}}}
	w.t.Setenv(endpoint.KeyVariable, "")
	for _, vendor := range endpoint.Vendors {
		w.t.Setenv(vendor.APIKeyEnv, "")
	}
}

// connectShop joins an application whose action puts a form to the user.
func (w *world) connectShop(chat *app.Chat) {
	order := func(ctx context.Context, _ *surfaces.Call) (any, error) {
		return w.project.Current().Panes.Apps.Forms.Ask(w.whileConnected(ctx), "shop", monkeyText, json.RawMessage(orderForm))
	}
	shop := chat.Panes.Apps.Join("app", "shop")
	_, err := shop.Mount(surfaces.Surface{
		ID:           "shop",
		Actions:      []surfaces.Action{{ID: "order", Description: monkeyText, Effect: surfaces.EffectView, Run: order}},
		Observations: []surfaces.Observation{{ID: "stock", Value: func() any { return monkeyText }}},
	})
	must(w.t, err)
	shop.SetLog(monkeyText)
	shop.SetReconnect(func() { shop.SetStatus(monkeyText, true) })
	greet := func(context.Context, map[string]string) (string, error) { return monkeyText, nil }
	shop.SetPrompts([]apps.Prompt{{Name: "greet", Get: greet}})
}

// serveClerk starts an MCP server whose tool asks for a form. Unlike the shop's, that outlasts a switch.
func (w *world) serveClerk() config.MCPServer {
	w.clerk = mcp.NewServer(&mcp.Implementation{Name: "clerk"}, nil)
	order := func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		w.tally.add("form of an MCP server")
		form := &mcp.ElicitParams{Message: monkeyText, RequestedSchema: json.RawMessage(orderForm)}
		_, err := request.Session.Elicit(w.whileConnected(ctx), form)
		return &mcp.CallToolResult{}, err
	}
	w.clerk.AddTool(&mcp.Tool{Name: "order", InputSchema: json.RawMessage(`{"type":"object"}`)}, order)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return w.clerk }, nil)
	return config.MCPServer{URL: w.serve(handler)}
}

// whileConnected ends a peer's wait for a form that nobody is left to answer.
func (w *world) whileConnected(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(w.connected, cancel)
	return ctx
}

// serve returns the URL of a new server on loopback.
func (w *world) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.servers = append(w.servers, server)
	return server.URL
}

func (w *world) closePeers() {
	w.disconnect()
	for session := range w.clerk.Sessions() {
		_ = session.Close() // its client is gone
	}
	for _, server := range w.servers {
		server.Close()
	}
}
