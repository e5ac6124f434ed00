package server

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/surfaces"
)

// The gate's own surface, and its action that reads an observation.
const (
	gateSurface = "oui"
	readTool    = "read"
	readInput   = `{"type":"object","properties":{"surface":{"type":"string"},"observation":{"type":"string"},` +
		`"path":{"type":"string","description":"JSON Pointer"},"offset":{"type":"integer","minimum":0},` +
		`"limit":{"type":"integer","minimum":1}},"required":["surface","observation"]}`
)

func (c *client) observations() string {
	var names []string
	for _, surface := range c.offered {
		for _, o := range surface.Observations {
			names = append(names, surface.ID+"/"+o.ID)
		}
	}
	return strings.Join(names, ", ")
}

// addRead offers the observations as a tool too, as many clients keep resources from their model.
func (c *client) addRead(server *mcp.Server) {
	server.AddTool(&mcp.Tool{
		Name: readTool, Title: "Read a pane", InputSchema: json.RawMessage(readInput), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
		Description: "Read what a pane shows (not a file). Lists come in pages. As surface/observation: " + c.observations() + ".",
	}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return answer(c.call(ctx, call, gateSurface, readTool)), nil
	})
}

func (c *client) addResources(server *mcp.Server) {
	const mediaType = "application/json"
	for _, surface := range c.offered {
		for _, o := range surface.Observations {
			name := surface.ID + "/" + o.ID
			resource := &mcp.Resource{URI: "copane://" + name, Name: name, Description: o.Description, MIMEType: mediaType}
			server.AddResource(resource, func(ctx context.Context, _ *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
				params, _ := json.Marshal(map[string]string{"surface": surface.ID, "observation": o.ID}) // strings always encode
				result := c.options.Do(ctx, surfaces.Request{
					Surface: gateSurface, Action: readTool, Params: params, Identity: surfaces.Peer, Sees: c.offers,
				})
				if result.Error != nil && result.Error.Code != surfaces.CodeNotFound {
					return nil, result.Error
				} else if result.Error != nil {
					result.Data = json.RawMessage(`{"value":null}`)
				}
				return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: resource.URI, MIMEType: mediaType, Text: string(result.Data)}}}, nil
			})
		}
	}
}
