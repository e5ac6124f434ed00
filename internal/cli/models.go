package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/acp"
	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/proc"
	"github.com/copane/copane/internal/provider"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui"
)

const (
	// keyVariable holds the key of any server whose profile names no other source.
	keyVariable    = "COPANE_API_KEY"
	keyCommandTime = time.Minute
	windowTime     = 10 * time.Second
)

var (
	vendors = []ui.Server{
		{Name: "Anthropic", Profile: config.Profile{Provider: "anthropic", BaseURL: "https://api.anthropic.com/v1", APIKeyEnv: "ANTHROPIC_API_KEY"}},
		{Name: "OpenAI", Profile: config.Profile{Provider: "responses", BaseURL: "https://api.openai.com/v1", APIKeyEnv: "OPENAI_API_KEY"}},
		{Name: "Gemini", Profile: config.Profile{BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", APIKeyEnv: "GEMINI_API_KEY"}},
		{Name: "OpenRouter", Profile: config.Profile{BaseURL: "https://openrouter.ai/api/v1", APIKeyEnv: "OPENROUTER_API_KEY"}},
	}
	localServers = []ui.Server{
		{Name: "Ollama", Profile: config.Profile{BaseURL: "http://localhost:11434/v1"}},
		{Name: "llama.cpp", Profile: config.Profile{BaseURL: "http://localhost:8080/v1"}},
		{Name: "LM Studio", Profile: config.Profile{BaseURL: "http://localhost:1234/v1"}},
	}
)

// vendorURL is the server of the vendor whose wire format that is, if one is.
func vendorURL(wire string) string {
	if wire == "openai" {
		wire = "responses"
	}
	if i := slices.IndexFunc(vendors, func(v ui.Server) bool { return v.Provider == wire }); i >= 0 && wire != "" {
		return vendors[i].BaseURL
	}
	return ""
}

// models is the choice of model. It implements ui.Models.
type models struct {
	settings *config.Settings
	session  *session.Session
	agents   *agents
	debug    io.Writer
	keys     sync.Map // what each key command printed

	mu      sync.Mutex
	current ui.Server
}

func (m *models) Current() ui.Server {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

func (m *models) Servers() []ui.Server {
	var servers []ui.Server
	add := func(server ui.Server, detail string) {
		if !slices.ContainsFunc(servers, func(s ui.Server) bool { return s.Name == server.Name }) {
			server.Detail = detail
			servers = append(servers, server)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.settings.Profiles)) {
		profile := m.settings.Profiles[name]
		if profile.ACP != "" {
			add(agentServer(name, profile), "agent: "+profile.ACP)
			continue
		}
		profile.BaseURL = cmp.Or(profile.BaseURL, vendorURL(profile.Provider))
		add(ui.Server{Name: name, Profile: profile}, hostOf(profile.BaseURL))
	}
	for _, vendor := range vendors {
		if os.Getenv(vendor.APIKeyEnv) != "" {
			add(vendor, "with your "+vendor.APIKeyEnv)
		}
	}
	for _, agent := range acp.OnPath() {
		add(agentServer(agent.Name, config.Profile{ACP: agent.Command}), "agent: "+agent.Command)
	}
	for _, local := range localServers {
		add(local, hostOf(local.BaseURL))
	}
	return servers
}

func (m *models) List(ctx context.Context, server ui.Server) ([]string, error) {
	return provider.Models(ctx, m.endpoint(server))
}

func (m *models) Test(ctx context.Context, server ui.Server) error {
	if err := m.agents.app.admitAgent(server); err != nil {
		return err
	}
	if server.ACP != "" {
		return m.agents.get(server).Try(ctx)
	}
	return provider.Probe(ctx, m.endpoint(server))
}

func (m *models) Use(server ui.Server) error {
	// A name taken from the host must not replace a profile for another URL there.
	for name, n := server.Name, 2; m.settings.Profiles[server.Name].BaseURL != "" && m.settings.Profiles[server.Name].BaseURL != server.BaseURL; n++ {
		server.Name = fmt.Sprint(name, "-", n)
	}
	if err := m.connect(server); err != nil {
		return err
	}
	if server.ACP != "" {
		server.Model = "" // it was only the agent's name
	}
	return m.settings.SaveProfile(server.Name, server.Profile)
}

func (m *models) connect(server ui.Server) error {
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
func (m *models) askWindow(server ui.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), windowTime)
	defer cancel()
	window := provider.Window(ctx, m.endpoint(server))
	if now := m.Current(); window > 0 && now.BaseURL == server.BaseURL && now.Model == server.Model {
		m.session.SetWindow(window)
	}
}

// firstReply runs something in the background once its runner has answered:
// a local server knows the window only when the model is loaded.
type firstReply struct {
	session.Runner
	once sync.Once
	then func()
}

func (f *firstReply) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	reply, err := f.Runner.Run(ctx, request, emit)
	if err == nil {
		f.once.Do(func() { crash.Go(f.then) })
	}
	return reply, err
}

func (m *models) endpoint(server ui.Server) provider.Endpoint {
	e := endpoint(server.Profile)
	e.Debug = m.debug
	if line, run := server.APIKeyCommand, e.Key; line != "" {
		// The command may prompt, so its answer is shared. Only a client whose
		// key was refused asks a second time, and that runs it again.
		var asked atomic.Bool
		e.Key = func(ctx context.Context) (string, error) {
			if key, ok := m.keys.Load(line); !asked.Swap(true) && ok {
				return fmt.Sprint(key), nil
			}
			key, err := run(ctx)
			if err == nil {
				m.keys.Store(line, key)
			}
			return key, err
		}
	}
	return e
}

func endpoint(p config.Profile) provider.Endpoint {
	e := provider.Endpoint{
		Provider: p.Provider, BaseURL: p.BaseURL, Model: p.Model, Headers: p.Headers,
		Effort: p.Effort, MaxOutput: p.MaxOutput, Tools: p.Tools, Vision: p.Vision, Price: provider.Price(p.Price),
	}
	switch variable := cmp.Or(p.APIKeyEnv, impliedKeyVariable(p.BaseURL)); {
	case p.APIKeyCommand != "":
		e.KeySource = "api_key_command"
		e.Key = func(ctx context.Context) (string, error) { return keyFromCommand(ctx, p.APIKeyCommand) }
	case variable != "":
		if e.KeySource = variable; variable != strings.ToUpper(variable) {
			e.KeySource = "the variable that api_key_env names" // which may be a key put there by mistake
		}
		e.Key = func(context.Context) (string, error) {
			if key := strings.TrimSpace(os.Getenv(variable)); key != "" {
				return key, nil
			}
			return "", fmt.Errorf("%s is not set; set it and start copane again", e.KeySource)
		}
	}
	return e
}

// impliedKeyVariable never gives a vendor's key to another server.
func impliedKeyVariable(address string) string {
	for _, vendor := range vendors {
		if strings.HasPrefix(address, "https://") && hostOf(address) == hostOf(vendor.BaseURL) &&
			(os.Getenv(vendor.APIKeyEnv) != "" || os.Getenv(keyVariable) == "") {
			return vendor.APIKeyEnv
		}
	}
	if os.Getenv(keyVariable) != "" {
		return keyVariable
	}
	return ""
}

// keyFromCommand reports none of the command's output in an error: any of it may be the key.
func keyFromCommand(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyCommandTime)
	defer cancel()
	cmd := proc.Shell(ctx, line)
	cmd.Dir, _ = os.UserHomeDir() // a relative name must not find a project's script
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("api_key_command failed (%w); try it in a shell", err)
	}
	key, _, _ := bytes.Cut(bytes.TrimSpace(output), []byte("\n"))
	if len(key) == 0 {
		return "", errors.New("api_key_command printed nothing; try it in a shell")
	}
	return string(bytes.TrimSpace(key)), nil
}
