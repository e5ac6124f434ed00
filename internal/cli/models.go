package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// windowTime is how long a server has to say what its window is.
const windowTime = 10 * time.Second

// models is the choice of model. It implements backend.Models.
type models struct {
	settings *config.Settings
	session  *session.Session
	agents   *agents
	debug    io.Writer
	keys     endpoint.Keys

	// saving guards settings.Profiles, which Use adds to while agents read it.
	saving sync.Mutex

	mu      sync.Mutex
	current backend.Server
}

func (m *models) Current() backend.Server {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

func (m *models) profiles() map[string]config.Profile {
	m.saving.Lock()
	defer m.saving.Unlock()
	return maps.Clone(m.settings.Profiles)
}

// frozen is the choice as it stands now, for looking up servers only.
func (m *models) frozen() *models {
	return &models{settings: &config.Settings{Profiles: m.profiles()}, current: m.Current()}
}

func (m *models) List(ctx context.Context, server backend.Server) ([]string, error) {
	return provider.Models(ctx, m.endpoint(server))
}

func (m *models) Test(ctx context.Context, server backend.Server) error {
	if err := m.agents.app.admitAgent(server); err != nil {
		return err
	}
	if server.ACP != "" {
		return m.agents.get(server).Try(ctx)
	}
	return provider.Probe(ctx, m.endpoint(server))
}

func (m *models) Use(server backend.Server) error {
	profiles := m.profiles()
	// A name taken from the host must not replace a profile for another URL there.
	for name, n := server.Name, 2; profiles[server.Name].BaseURL != "" && profiles[server.Name].BaseURL != server.BaseURL; n++ {
		server.Name = fmt.Sprint(name, "-", n)
	}
	if err := m.connect(server); err != nil {
		return err
	}
	if server.ACP != "" {
		server.Model = "" // it was only the agent's name
	}
	m.saving.Lock()
	defer m.saving.Unlock()
	if err := saveProfile(m.agents.app.home.settingsFile(), server.Name, server.Profile); err != nil {
		return err
	}
	if m.settings.Profiles == nil {
		m.settings.Profiles = map[string]config.Profile{}
	}
	m.settings.Use, m.settings.Profiles[server.Name] = server.Name, server.Profile
	return nil
}

func (m *models) connect(server backend.Server) error {
	if err := m.agents.app.cast.admit(server); err != nil {
		return err
	}
	if err := m.agents.app.admitAgent(server); err != nil {
		return err
	}
	if server.ACP != "" {
		m.session.SetRunner(m.agents.get(server))
	} else if server.Model != "" {
		runner, err := provider.New(m.endpoint(server))
		if err != nil {
			return err
		}
		if server.ContextWindow == 0 {
			runner = &firstReply{Runner: runner, then: func() { m.askWindow(server) }}
		}
		window := server.ContextWindow
		if now := m.Current(); window == 0 && now.BaseURL == server.BaseURL && now.Model == server.Model {
			window = m.session.Status().Window // as learned, when only the effort changes
		}
		m.session.SetRunner(runner)
		m.session.SetWindow(window)
	}
	m.agents.keepOnly(server.ACP)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current = server
	return nil
}

// askWindow learns the model's window from its server, if that says.
func (m *models) askWindow(server backend.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), windowTime)
	defer cancel()
	window := provider.Window(ctx, m.endpoint(server))
	if now := m.Current(); window > 0 && now.BaseURL == server.BaseURL && now.Model == server.Model {
		m.session.SetWindow(window)
	}
}

// firstReply runs something in the background once its runner has answered with no window:
// a local server knows the window only when the model is loaded.
type firstReply struct {
	session.Runner
	once sync.Once
	then func()
}

func (f *firstReply) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	reply, err := f.Runner.Run(ctx, request, emit)
	if err == nil && reply.Window == 0 {
		f.once.Do(func() { crash.Go(f.then) })
	}
	return reply, err
}

func (m *models) endpoint(server backend.Server) provider.Endpoint {
	e := m.keys.Of(server.Profile)
	e.Debug = m.debug
	return e
}

// serverFor looks only among the user's servers: a definition cannot name an address.
func (m *models) serverFor(wanted config.AgentModel) (backend.Server, error) {
	server := m.Current()
	if name := string(wanted.Provider); name != "" && !strings.EqualFold(name, server.Name) {
		servers := m.usableServers()
		switch i := slices.IndexFunc(servers, func(s backend.Server) bool { return strings.EqualFold(s.Name, name) }); {
		case i >= 0:
			server = servers[i]
		case server.BaseURL == "" || name != cmp.Or(server.Provider, "openai"):
			return server, fmt.Errorf("the agent asks for the provider %q, which you have not set up; add a profile of that name, or choose with --model", name)
		}
	}
	if server.ACP != "" {
		return server, errExternal(server)
	}
	if wanted.Name != "" && server.BaseURL == "" {
		return server, fmt.Errorf("no server is set for the agent's model %q; add one, such as --base-url http://localhost:11434/v1", wanted.Name)
	}
	server.Profile = server.WithModel(cmp.Or(wanted.Name, server.Model))
	return server, nil
}

func (m *models) runnerFor(wanted config.AgentModel) (session.Runner, error) {
	server, err := m.serverFor(wanted)
	if err != nil {
		return nil, err
	}
	return provider.New(m.endpoint(server))
}
