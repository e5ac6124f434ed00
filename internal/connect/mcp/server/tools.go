package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	// maxCalls bounds what one client has under way, and so its cards.
	maxCalls  = 16
	nameChars = 24

	backgroundNote = "Over MCP no word of its end is sent: ask for it with the tool read_output, or read."
)

// A client is one connection, and the surfaces as they were when it was made.
type client struct {
	options Options
	offered []surfaces.Surface
	calls   chan struct{}
}

func (c *client) offers(surface string) bool {
	return slices.ContainsFunc(c.offered, func(s surfaces.Surface) bool { return s.ID == surface })
}

func (c *client) addTools(server *mcp.Server) {
	uses := map[string]int{readTool: 1}
	for _, surface := range c.offered {
		for _, action := range surface.Actions {
			uses[action.ID]++
		}
	}
	for _, surface := range c.offered {
		for _, action := range surface.Actions {
			tool := &mcp.Tool{
				Name: action.ID, Title: action.Title, Description: action.Description, InputSchema: objectSchema(action.Input),
				Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !action.Effect.Writes()},
			}
			if uses[action.ID] > 1 {
				tool.Name = surface.ID + "_" + action.ID
			}
			server.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return answer(c.call(ctx, call, surface.ID, action.ID)), nil
			})
		}
	}
	c.addRead(server)
}

// objectSchema says "object" outright, as MCP demands of a tool's input.
func objectSchema(input json.RawMessage) map[string]json.RawMessage {
	var schema map[string]json.RawMessage
	if json.Unmarshal(input, &schema) != nil || schema == nil {
		schema = map[string]json.RawMessage{"properties": json.RawMessage(`{}`)}
	}
	schema["type"] = json.RawMessage(`"object"`)
	return schema
}

func (c *client) call(ctx context.Context, call *mcp.CallToolRequest, surface, action string) surfaces.Result {
	select {
	case c.calls <- struct{}{}:
		defer func() { <-c.calls }()
	default:
		return refusal(surfaces.CodeExecution, "Not run: %d of your calls are under way, which is the limit. Wait for one to end.", maxCalls)
	}
	request := surfaces.Request{
		Surface: surface, Action: action, Params: call.Params.Arguments,
		Caller: callerName(call.ClientInfo()), Identity: surfaces.Peer, Sees: c.offers,
	}
	if len(request.Params) == 0 || string(request.Params) == "null" {
		request.Params = json.RawMessage(`{}`)
	}
	if token := call.Params.GetProgressToken(); token != nil {
		var stop func()
		request.OnProgress, stop = relayProgress(ctx, call.Session, token)
		defer stop()
	}
	return c.options.Do(ctx, request)
}

func refusal(code, format string, args ...any) surfaces.Result {
	return surfaces.Result{Error: &surfaces.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// answer formats a result as copane's own model would get it.
func answer(result surfaces.Result) *mcp.CallToolResult {
	told := session.ToolResult{Result: result.Data, Note: result.Note, Changes: result.Changes}
	if result.Error != nil {
		told.Code, told.Error = result.Error.Code, result.Error.Message
	}
	text := provider.ResultPrompt(told)
	if result.Final != nil {
		text += "\n\n" + backgroundNote
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: result.Error != nil}
}

// callerName is what a client calls itself, fit for a row. It is never empty,
// which would pass for the conversation's own agent.
func callerName(info *mcp.Implementation) string {
	var name string
	if info != nil {
		name, _ = truncate.Runes(info.Name, 10*nameChars)
	}
	words := strings.FieldsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./@", r)
	})
	name, _ = truncate.Runes(strings.Join(words, " "), nameChars)
	return cmp.Or(strings.TrimSpace(name), "MCP client")
}
