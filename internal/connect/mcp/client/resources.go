package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/surfaces"
)

func (l *link) offerResources(ctx context.Context) (count int, err error) {
	if l.capabilities().Resources == nil {
		return 0, nil
	}
	listed, err := collect(l.session.Resources(ctx, nil))
	var resources []apps.Resource
	for _, r := range listed {
		resources = append(resources, apps.Resource{
			ID: r.URI, Name: cmp.Or(r.Name, r.Title, r.URI), Detail: l.mask.Replace(cmp.Or(r.Description, r.URI)),
			Read: func(ctx context.Context) (string, error) { return l.read(ctx, r.URI) },
		})
	}
	l.app.SetResources(resources)
	return len(resources), err
}

func (l *link) read(ctx context.Context, uri string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, l.timeoutError())
	defer cancel()
	result, err := l.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "", l.failure(ctx, err)
	}
	var parts []string
	for _, part := range result.Contents {
		if part != nil {
			parts = append(parts, resourceText(part))
		}
	}
	return l.mask.Replace(strings.Join(parts, "\n")), nil
}

func (l *link) timeoutError() error {
	return fmt.Errorf("%s did not answer within %v", l.name, requestTimeout)
}

// resourceAction lets an agent follow a link in a result, and fill in a template.
func (l *link) resourceAction() surfaces.Action {
	return surfaces.Action{
		ID: "read_resource", Effect: surfaces.EffectView,
		Description: "Read one of this server's resources, or with no uri list them.",
		Input:       json.RawMessage(`{"type":"object","properties":{"uri":{"type":"string"}},"additionalProperties":false}`),
		Run: func(ctx context.Context, call *surfaces.Call) (any, error) {
			var params struct{ URI string }
			if err := call.Decode(&params); err != nil {
				return nil, err
			}
			if params.URI == "" {
				return l.listResources(ctx)
			}
			return l.read(ctx, params.URI)
		},
	}
}

func (l *link) listResources(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, l.timeoutError())
	defer cancel()
	resources, err := collect(l.session.Resources(ctx, nil))
	if err != nil {
		return "", l.failure(ctx, err)
	}
	var b strings.Builder
	templates, _ := collect(l.session.ResourceTemplates(ctx, nil)) // a server with none may lack the method
	for _, t := range templates {
		fmt.Fprintf(&b, "%s (a template) %s\n", t.URITemplate, cmp.Or(t.Description, t.Name))
	}
	for _, r := range resources {
		fmt.Fprintf(&b, "%s %s\n", r.URI, cmp.Or(r.Description, r.Name))
	}
	return cmp.Or(l.mask.Replace(b.String()), "It lists no resources."), nil
}
