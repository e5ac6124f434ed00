package client

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/surfaces"
)

func TestTheServerChecksParamsWhoseSchemaCannotBeCompiled(t *testing.T) {
	for name, count := range map[string]string{
		"draft 4":           `{"type":"integer","minimum":0,"exclusiveMinimum":true}`,
		"draft 3":           `{"type":"integer","required":true}`,
		"an unknown type":   `{"type":"any"}`,
		"a missing $ref":    `{"$ref":"#/components/schemas/Count"}`,
		"a $ref to a file":  `{"$ref":"count.json"}`,
		"a foreign pattern": `{"patternProperties":{"^(?!x)":{}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			peer := newPeer()
			schema := json.RawMessage(`{"type":"object","properties":{"count":` + count + `}}`)
			take := func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				result := says("got " + string(request.Params.Arguments))
				result.IsError = string(request.Params.Arguments) == `{"count":0}`
				return result, nil
			}
			peer.AddTool(&mcp.Tool{Name: "take", InputSchema: schema}, take)
			f := connect(t, host(t, handler(peer)))
			with := func(params string) string {
				return f.do(t.Context(), surfaces.Request{Action: "take", Params: json.RawMessage(params)})
			}
			has(t, with(`{"count":3}`), `got {"count":3}`)
			has(t, with(`{"count":0}`), "error: ", "got ")
			has(t, with(`[]`), "one JSON object")
		})
	}
}
