package client

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

// An Asker shows the form that a JSON Schema describes, and waits. It returns
// the values if the user accepts, and nil if they decline. An error cancels.
type Asker func(ctx context.Context, asker, message string, schema json.RawMessage) (values json.RawMessage, err error)

func (l *link) elicit(ctx context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	if l.options.Ask == nil || request.Params.URL != "" {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(l.ctx, withdraw)()
	// The protocol does not say which call a form is for, so it is withdrawn when all current calls have ended.
	if active := l.calls.Values(); len(active) > 0 {
		reportAll(active, "waits for your answer in the Apps pane")
		defer reportAll(active, "")
		crash.Go(func() {
			defer withdraw()
			for _, f := range active {
				channel.Wait(ctx, f.finished)
			}
		})
	}
	schema, _ := json.Marshal(request.Params.RequestedSchema) // it came from JSON
	values, err := l.options.Ask(ctx, "the MCP server "+l.name, l.mask.Replace(request.Params.Message), schema)
	switch {
	case err != nil:
		return &mcp.ElicitResult{Action: "cancel"}, nil
	case values == nil:
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	result := &mcp.ElicitResult{Action: "accept"}
	return result, json.Unmarshal(values, &result.Content)
}

func reportAll(active []activeCall, message string) {
	for _, f := range active {
		f.call.Report(surfaces.Progress{Message: message})
	}
}
