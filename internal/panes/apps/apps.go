// Package apps holds what is connected from outside: MCP servers, applications
// and listeners. It puts their surfaces behind the gate, in a namespace of
// their own, and tells the model of them without changing its prompt.
package apps

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// KindMCP is the kind of an MCP server. Every other kind counts as an application.
const KindMCP = "mcp"

// A Registry is the connections of one folder, which its chats share. The zero value is ready to use.
type Registry struct {
	mu      sync.Mutex
	panes   []*Pane // those that are attached; the slice is replaced, never changed
	apps    []*App
	jobs    []*job // oldest first
	version uint64
}

// An App is one connection, from Join until Leave.
type App struct {
	registry *Registry
	// The registry's lock guards the rest. Slices are replaced, never changed.
	state Connection
	left  bool
}

// A Connection is an app as it was at one moment.
type Connection struct {
	// Key is the same in every snapshot of one app.
	Key        *App
	Kind, Name string
	Status     string
	Failed     bool
	Private    string
	Log        string
	Surfaces   []*Remote
	Resources  []Resource
	Prompts    []Prompt
	Reconnect  func() // nil if it cannot be asked to

	refresh func(context.Context)
}

// Join lists a connection. The kind is copane's own word for it, never the peer's.
func (r *Registry) Join(kind, name string) *App {
	a := &App{registry: r}
	a.state = Connection{Key: a, Kind: kind, Name: shorten(name, nameChars)}
	r.change(func() { r.apps = append(r.apps, a) })
	return a
}

// Connections returns what is connected, in the order of joining, and a number
// that changes when that does.
func (r *Registry) Connections() ([]Connection, uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := make([]Connection, len(r.apps))
	for i, a := range r.apps {
		all[i] = a.state
	}
	return all, r.version
}

func (r *Registry) remotes() []*Remote {
	connections, _ := r.Connections()
	var all []*Remote
	for _, c := range connections {
		all = append(all, c.Surfaces...)
	}
	// Servers start side by side, and the model should not see their race.
	slices.SortFunc(all, func(a, b *Remote) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func (r *Registry) change(fn func()) {
	r.mu.Lock()
	fn()
	r.version++
	r.mu.Unlock()
	for _, p := range r.attached() {
		p.ws.Changed()
	}
}

// SetStatus says how the connection is doing. It is for the user only.
func (a *App) SetStatus(text string, failed bool) {
	a.registry.change(func() { a.state.Status, a.state.Failed = text, failed })
}

// SetPrivate sets text that the user can see and copy, and that no model gets.
func (a *App) SetPrivate(text string) {
	a.registry.change(func() { a.state.Private = text })
}

// SetLog sets the last of what the peer wrote to stderr. It is for the user only.
func (a *App) SetLog(text string) {
	a.registry.change(func() { a.state.Log = text })
}

// SetReconnect sets what the user's wish to connect afresh calls. It must not block.
func (a *App) SetReconnect(reconnect func()) {
	a.registry.change(func() { a.state.Reconnect = reconnect })
}

// SetRefresh sets what asks the connection's applications for their state before a turn.
func (a *App) SetRefresh(refresh func(context.Context)) {
	a.registry.change(func() { a.state.refresh = refresh })
}

// Refresh calls what SetRefresh has set.
func (r *Registry) Refresh(ctx context.Context) {
	connections, _ := r.Connections()
	for _, c := range connections {
		if c.refresh != nil {
			c.refresh(ctx)
		}
	}
}

// Leave takes the connection and all that it offered away.
func (a *App) Leave() {
	r := a.registry
	r.change(func() {
		for _, remote := range a.state.Surfaces {
			r.unmount(remote)
		}
		a.left, a.state.Surfaces = true, nil
		r.apps = slices.DeleteFunc(r.apps, func(other *App) bool { return other == a })
	})
}
