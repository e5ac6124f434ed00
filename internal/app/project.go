package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/connect/mcp/client"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A Project is what the chats of one folder share, and what goes on when one
// chat takes another's place: the index, the user's sandbox, MCP servers,
// connections and workflows.
type Project struct {
	Dir       string
	Workflows *workflows.Workflows

	app       *App
	ws        *workspace.Workspace // for paths and secrets: each chat has a stage of its own
	rules     *policy.Policy       // until there is a chat
	sandboxes *sandbox.Stack
	index     *reference.Files
	apps      *apps.Registry
	servers   *client.Client
	// gate stands for that of the current chat, for callers that outlive a chat.
	gate    *surfaces.Gate
	current atomic.Pointer[Chat]
	// liveAgents holds the sessions of the workflows' open agents, by conversation.
	liveAgents sync.Map

	mu      sync.Mutex
	chats   []*Chat
	closers []func() // each ends a listener or a connection
}

func newProject(a *App, ws *workspace.Workspace) (*Project, error) {
	rules, err := a.FolderPolicy(ws)
	if err != nil {
		return nil, err
	}
	p := &Project{
		Dir: ws.Dir, app: a, ws: ws, rules: rules, apps: &apps.Registry{},
		index: reference.NewFiles(ws.Dir, reference.FilesOptions{}), gate: surfaces.NewGate(surfaces.Options{}),
	}
	p.sandboxes = sandbox.NewStack(a.Home.SandboxHost(ws.Dir, p.hidden))
	if a.Sandbox != nil {
		if _, err := p.sandboxes.Confine(*a.Sandbox); err != nil {
			return nil, err
		}
	}
	p.servers = client.New(p.serverOptions())
	p.Workflows = workflows.New(workflowBackend{p}, acceptance.New(a.Home.Data, ws.Dir))
	return p, nil
}

// Current is the chat that was opened last, which peers and workflows act in.
func (p *Project) Current() *Chat { return p.current.Load() }

// hidden holds for the sandboxes of all chats, so any open one's deny rule counts.
func (p *Project) hidden(abs string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.chats) == 0 {
		return p.rules.Hidden(abs)
	}
	return slices.ContainsFunc(p.chats, func(c *Chat) bool { return c.Policy.Hidden(abs) })
}

// add makes a chat the current one.
func (p *Project) add(c *Chat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chats = append(p.chats, c)
	c.Panes.Apps.Attach()
	p.follow(c)
}

func (p *Project) remove(c *Chat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chats = slices.DeleteFunc(p.chats, func(other *Chat) bool { return other == c })
	if p.Current() == c && len(p.chats) > 0 {
		p.follow(p.chats[len(p.chats)-1])
	}
}

func (p *Project) follow(c *Chat) {
	p.current.Store(c)
	p.gate.Follow(c.Gate)
	p.Workflows.Pin()
}

func (p *Project) openChats() []*Chat {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.chats)
}

// onClose has a listener or a connection ended with the project.
func (p *Project) onClose(end func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closers = append(p.closers, end)
}

func (p *Project) close() error {
	p.Workflows.StopAll()
	for _, end := range p.closers {
		end()
	}
	var faults []error
	for _, c := range p.openChats() {
		faults = append(faults, c.close())
	}
	p.index.Close()
	p.servers.Close()
	p.sandboxes.Close()
	return errors.Join(faults...)
}

// closeInPanic ends the children and saves, without waiting for a turn that may never end.
func (p *Project) closeInPanic() {
	defer p.servers.Close()
	defer p.sandboxes.Close()
	for _, c := range p.openChats() {
		defer c.Agent.loaded.Close()
		defer c.Sandboxes.Close()
		c.Panes.Run.Close()
		_ = c.Save() // the panic is the error to report
	}
}

// do passes a peer's request through the gate, and shows it in the current chat.
func (p *Project) do(ctx context.Context, request surfaces.Request) surfaces.Result {
	return session.DoIn(ctx, func() *session.Session { return p.Current().Session }, p.gate, request)
}
