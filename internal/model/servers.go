// Package model knows which servers and external agents the user can talk to.
// The packages below it speak to them.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/model/provider"
	"github.com/copane/copane/session"
)

// windowTimeout is how long a server has to say what its window is.
const windowTimeout = 10 * time.Second

// A Server is a place that may have models. With a model in its profile, it is a choice.
type Server struct {
	Name   string
	Detail string
	// Steps is set on one that cannot be used yet, and tells the user how to set it up.
	Steps string
	config.Profile
}

// SameModel reports whether both are one model at one address.
func (s Server) SameModel(other Server) bool {
	return s.BaseURL == other.BaseURL && s.Model == other.Model
}

// Options configure the servers.
type Options struct {
	// Profiles are the user's, and SettingsFile is where a new choice is saved.
	Profiles     map[string]config.Profile
	SettingsFile string
	// Debug, if set, gets the traffic.
	Debug io.Writer
	// Runner, if set, answers in place of every server.
	Runner session.Runner
}

// Servers are the user's profiles and keys. They are safe for concurrent use.
type Servers struct {
	options Options
	keys    *endpoint.Keys

	saving sync.Mutex
	// profiles is replaced whole, so that readers never wait for the disk.
	profiles atomic.Pointer[map[string]config.Profile]
}

// NewServers contacts nothing.
func NewServers(options Options) *Servers {
	return &Servers{options: options, keys: &endpoint.Keys{}}
}

// Snapshot returns the servers as they are now, which no later Save changes.
func (s *Servers) Snapshot() *Servers {
	snapshot := &Servers{options: s.options, keys: s.keys}
	snapshot.profiles.Store(s.profiles.Load())
	return snapshot
}

// Profiles returns the saved profiles. The caller must not change them.
func (s *Servers) Profiles() map[string]config.Profile {
	return *cmp.Or(s.profiles.Load(), &s.options.Profiles)
}

// FreeName returns the name to save a server under. One taken from the host
// must not replace a profile for another URL there.
func (s *Servers) FreeName(server Server) string {
	name, profiles := server.Name, s.Profiles()
	for n := 2; profiles[name].BaseURL != "" && profiles[name].BaseURL != server.BaseURL; n++ {
		name = fmt.Sprint(server.Name, "-", n)
	}
	return name
}

// Save makes a choice the profile in use, in the settings file.
func (s *Servers) Save(server Server) error {
	if server.ACP != "" {
		server.Model = "" // it was only the agent's name
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := saveProfile(s.options.SettingsFile, server.Name, server.Profile); err != nil {
		return err
	}
	profiles := map[string]config.Profile{}
	maps.Copy(profiles, s.Profiles())
	profiles[server.Name] = server.Profile
	s.profiles.Store(&profiles)
	return nil
}

// Endpoint says how to reach a server, with its key.
func (s *Servers) Endpoint(server Server) provider.Endpoint {
	e := s.keys.Of(server.Profile)
	e.Debug = s.options.Debug
	return e
}

// Runner returns a new client for a server's model.
func (s *Servers) Runner(server Server) (session.Runner, error) {
	if s.options.Runner != nil {
		return s.options.Runner, nil
	}
	return provider.New(s.Endpoint(server))
}

// Window asks a server for its model's window, in tokens. It is 0 if the server does not say.
func (s *Servers) Window(ctx context.Context, server Server) int {
	if s.options.Runner != nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	return provider.Window(ctx, s.Endpoint(server))
}

// For finds the model that a definition or a script asks for, starting from the one in use.
// It looks only among the user's servers: neither can name an address.
func (s *Servers) For(wanted config.AgentModel, server Server) (Server, error) {
	if name := string(wanted.Provider); name != "" && !strings.EqualFold(name, server.Name) {
		servers := s.usable()
		switch i := slices.IndexFunc(servers, func(s Server) bool { return strings.EqualFold(s.Name, name) }); {
		case i >= 0:
			server = servers[i]
		case server.BaseURL == "" || name != cmp.Or(server.Provider, "openai"):
			return server, fmt.Errorf("the agent asks for the provider %q, which you have not set up; add a profile of that name, or choose with --model", name)
		}
	}
	if err := server.FollowsDefinition(); err != nil {
		return server, err
	}
	if wanted.Name != "" && server.BaseURL == "" {
		return server, fmt.Errorf("no server is set for the agent's model %q; add one, such as --base-url http://localhost:11434/v1", wanted.Name)
	}
	server.Profile = server.WithModel(cmp.Or(wanted.Name, server.Model))
	return server, nil
}

// FollowsDefinition fails for an external agent.
func (s Server) FollowsDefinition() error {
	if s.ACP == "" {
		return nil
	}
	return fmt.Errorf("%s brings its own prompt and tools, so it cannot follow a definition; choose a model, or /agent none", s.Name)
}

// VoiceKey finds a key as for a model, except that the chat's goes only to the chat's own server.
func (s *Servers) VoiceKey(e config.VoiceEngine, chat Server) func(context.Context) (string, error) {
	profile := config.Profile{BaseURL: e.BaseURL, APIKeyEnv: e.APIKeyEnv, APIKeyCommand: e.APIKeyCommand, Headers: e.Headers}
	switch {
	case e.APIKeyEnv != "" || e.APIKeyCommand != "":
	case sameOrigin(e.BaseURL, chat.BaseURL):
		profile = chat.Profile
	case endpoint.ImpliedKeyVariable(e.BaseURL) == endpoint.KeyVariable:
		return nil
	}
	return s.Endpoint(Server{Profile: profile}).Key
}

func sameOrigin(a, b string) bool {
	first, err := url.Parse(a)
	second, other := url.Parse(b)
	return err == nil && other == nil && first.Scheme == second.Scheme && first.Host == second.Host
}

// A record is who answered in a conversation, for resuming it with no model
// set. It holds no key, header or command.
type record struct {
	Provider string `json:"provider,omitempty"`
	BaseURL  string `json:"baseUrl"`
	Model    string `json:"model"`
}

// Record returns what [Servers.Restore] takes, or nil.
func (s Server) Record() json.RawMessage {
	if s.BaseURL == "" || strings.ContainsAny(s.BaseURL, "@?") { // such a URL may hold a key
		return nil
	}
	data, _ := json.Marshal(record{s.Provider, s.BaseURL, s.Model}) // strings always encode
	return data
}

// Restore returns the chosen server, or if none is chosen that of a record, with the user's profile for it.
func (s *Servers) Restore(chosen Server, saved json.RawMessage) Server {
	var last record
	if chosen.Model != "" || chosen.BaseURL != "" || json.Unmarshal(saved, &last) != nil {
		return chosen
	}
	for _, known := range s.usable() {
		if known.BaseURL == last.BaseURL && known.Provider == last.Provider {
			return Server{Name: known.Name, Profile: known.WithModel(last.Model)}
		}
	}
	profile := config.Profile{Provider: last.Provider, BaseURL: last.BaseURL, Model: last.Model}
	return Server{Name: endpoint.Host(last.BaseURL), Profile: profile}
}
