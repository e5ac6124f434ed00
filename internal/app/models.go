package app

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// Models is a chat's choice of model or external agent. It is safe for concurrent use.
type Models struct {
	servers   *model.Servers
	session   *session.Session
	sandboxes *sandbox.Stack
	external  *externalAgents
	// defined says that a definition is in force.
	defined bool

	mu        sync.Mutex
	current   model.Server
	runner    session.Runner // of a model
	askWindow *sync.Once     // for that runner
}

// newModels takes over the external agents of the chat before, if there is one.
// For the same model it also keeps the connections, and what was learned of it.
func newModels(c *Chat, before *Models) (*Models, error) {
	m := &Models{servers: c.Project.app.Servers, session: c.Session, sandboxes: c.Sandboxes}
	if before == nil {
		m.external = &externalAgents{project: c.Project, open: map[string]*externalAgent{}}
		m.external.moveTo(c)
	} else {
		m.external = before.external
		before.mu.Lock()
		m.current, m.runner, m.askWindow = before.current, before.runner, before.askWindow
		before.mu.Unlock()
		m.session.SetWindow(before.session.Status().Window)
	}
	server := c.Agent.ownServer
	if server.Model == "" {
		server = c.Agent.userServer
	}
	err := m.connect(server)
	m.defined = c.Agent.Ref != "" // a definition that met an external agent has been refused instead
	return m, err
}

// Current is what answers now. Its Model is empty while there is nothing.
func (m *Models) Current() model.Server {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

// External returns the external agent that answers now, or nil.
func (m *Models) External() *acp.Agent {
	if choice := m.Current(); choice.ACP != "" {
		return m.external.get(choice)
	}
	return nil
}

// Servers is [model.Servers.All].
func (m *Models) Servers() []model.Server { return m.servers.All() }

// List asks a server for the names of its models.
func (m *Models) List(ctx context.Context, server model.Server) ([]string, error) {
	return provider.Models(ctx, m.servers.Endpoint(server))
}

// Test asks the server's model for a word.
func (m *Models) Test(ctx context.Context, server model.Server) error {
	if err := confinable(server, m.sandboxes); err != nil {
		return err
	}
	if server.ACP != "" {
		return m.external.get(server).Try(ctx)
	}
	return provider.Probe(ctx, m.servers.Endpoint(server))
}

// Use makes it the model from now on.
func (m *Models) Use(server model.Server) error {
	server.Name = m.servers.FreeName(server)
	return m.connect(server)
}

// Save writes the choice to the settings file.
func (m *Models) Save() error { return m.servers.Save(m.Current()) }

func (m *Models) connect(server model.Server) (err error) {
	if m.defined {
		err = server.FollowsDefinition()
	}
	if err = cmp.Or(err, confinable(server, m.sandboxes)); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case server.ACP != "":
		window := m.session.Status().Window
		m.session.SetRunner(m.external.get(server))
		if server.ACP == m.current.ACP {
			m.session.SetWindow(window)
		}
	case server.Model != "":
		if !reflect.DeepEqual(server.Profile, m.current.Profile) {
			runner, err := m.servers.Runner(server)
			if err != nil {
				return err
			}
			m.runner, m.askWindow = runner, &sync.Once{}
		}
		window, runner := server.ContextWindow, m.runner
		if window == 0 {
			runner = &firstReply{Runner: runner, once: m.askWindow, then: func() { m.learnWindow(context.Background(), server) }}
		}
		if window == 0 && server.SameModel(m.current) {
			window = m.session.Status().Window // as learned, when only the effort changes
		}
		m.session.SetRunner(runner)
		m.session.SetWindow(window)
	default:
		m.session.SetWindow(0)
	}
	m.current = server
	m.external.keepOnly(server.ACP)
	return nil
}

// confinable refuses an external agent while a sandbox is in force.
func confinable(server model.Server, sandboxes *sandbox.Stack) error {
	if server.ACP == "" || sandboxes.Current() == nil {
		return nil
	}
	return fmt.Errorf("%s runs commands by itself, which the sandbox cannot confine; choose a model, or go without the sandbox (--sandbox=off)", server.Name)
}

func (m *Models) learnWindow(ctx context.Context, server model.Server) {
	if window := m.servers.Window(ctx, server); window > 0 && server.SameModel(m.Current()) {
		m.session.SetWindow(window)
	}
}

// room returns how many bytes of text a message may hold. If the window is not known yet, the server is asked.
func (m *Models) room(ctx context.Context) (bytes int, known bool) {
	if server := m.Current(); m.session.Status().Window == 0 && server.ACP == "" && server.Model != "" {
		m.learnWindow(ctx, server)
	}
	return m.session.Room()
}

// firstReply runs something in the background once its runner has answered with no window:
// a local server knows the window only when the model is loaded.
type firstReply struct {
	session.Runner
	once *sync.Once
	then func()
}

func (f *firstReply) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	reply, err := f.Runner.Run(ctx, request, emit)
	if err == nil && reply.Window == 0 {
		f.once.Do(func() { crash.Go(f.then) })
	}
	return reply, err
}
