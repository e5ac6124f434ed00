package apps

import (
	"context"
	"fmt"
	"strings"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
)

const (
	sourceKind = "app"
	offered    = 20
	// offeredUnasked keeps a bare @ for the files.
	offeredUnasked = 3
)

// A Resource is something of an app that @ can point at.
type Resource struct {
	ID     string // unique within the app, such as a URI
	Name   string
	Detail string
	Read   func(context.Context) (string, error)
}

// SetResources replaces what the app offers to @, beside its observations.
func (a *App) SetResources(resources []Resource) {
	a.registry.change(func() { a.state.Resources = resources })
}

// A Thing is an observation or a resource, with the pointer to it.
type Thing struct {
	reference.Pointer
	Detail string
	Read   func(context.Context) (string, error)
}

// Things lists what @ can point at in a connection.
func (c Connection) Things() []Thing {
	var things []Thing
	add := func(owner, id, label, detail string, read func(context.Context) (string, error)) {
		pointer := reference.Pointer{Kind: sourceKind, ID: owner + "/" + id, Label: label}
		things = append(things, Thing{pointer, shorten(detail, aboutChars), read})
	}
	for _, remote := range c.Surfaces {
		for _, o := range remote.Observations {
			read := func(context.Context) (string, error) { return readable(encode(o.Value())), nil }
			add(remote.ID, o.ID, strings.TrimPrefix(remote.ID, workspace.AppPrefix)+":"+o.ID, o.Description, read)
		}
	}
	owner := surfaceID(c.Kind, c.Name)
	for _, resource := range c.Resources {
		add(owner, resource.ID, c.Name+":"+shorten(resource.Name, nameChars), resource.Detail, resource.Read)
	}
	return things
}

// Source offers the observations and resources of all that is connected.
func (r *Registry) Source() reference.Source { return source{r} }

type source struct{ registry *Registry }

func (source) Kind() string  { return sourceKind }
func (source) Title() string { return "Apps" }

func (s source) things() []Thing {
	connections, _ := s.registry.Connections()
	var things []Thing
	for _, c := range connections {
		things = append(things, c.Things()...)
	}
	return things
}

func (s source) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	var rows []reference.Candidate
	for _, thing := range s.things() {
		rows = append(rows, reference.Candidate{Pointer: thing.Pointer, Text: thing.Label, Detail: thing.Detail})
	}
	if query == "" {
		rows = rows[:min(len(rows), offeredUnasked)]
	} else if query != sourceKind && query != "apps" {
		rows = panekit.Ranked(rows, query)
	}
	found(rows[:min(len(rows), offered)])
	return nil
}

func (s source) Resolve(ctx context.Context, p reference.Pointer) (reference.Content, error) {
	owner, _, _ := strings.Cut(p.ID, "/")
	if strings.HasPrefix(owner, workspace.AppPrefix) {
		s.registry.Refresh(ctx)
	}
	for _, thing := range s.things() {
		if thing.ID == p.ID {
			text, err := thing.Read(ctx)
			return reference.Content{Text: text, Note: fmt.Sprintf("From %s: %s.", owner, dataNote)}, err
		}
	}
	return reference.Content{}, fmt.Errorf("%s does not offer that now; the Apps pane shows what is connected", shorten(owner, nameChars))
}
