package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/model/headers"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// A Home is copane's own two folders.
type Home struct{ Config, Data string }

// FindHome follows the XDG variables.
func FindHome() (Home, error) {
	var h Home
	for _, place := range []struct {
		into               *string
		variable, fallback string
	}{{&h.Config, "XDG_CONFIG_HOME", ".config"}, {&h.Data, "XDG_DATA_HOME", ".local/share"}} {
		// A relative value would let the current folder supply the settings.
		base := os.Getenv(place.variable)
		if !filepath.IsAbs(base) {
			user, err := os.UserHomeDir()
			if err != nil {
				return h, InputError{fmt.Errorf("cannot find your home folder; set HOME or %s", place.variable)}
			}
			base = filepath.Join(user, place.fallback)
		}
		*place.into = filepath.Join(base, "copane")
	}
	return h, nil
}

// SettingsFile is the user's config.yaml.
func (h Home) SettingsFile() string { return filepath.Join(h.Config, "config.yaml") }

// Database holds the conversations and the workflows' runs.
func (h Home) Database() string { return filepath.Join(h.Data, "copane.db") }

func (h Home) journals() string  { return filepath.Join(h.Data, "writes") }
func (h Home) rulesFile() string { return filepath.Join(h.Data, "permissions.json") }

// OpenWorkspace opens a folder, in which copane's own are guarded like secrets.
func (h Home) OpenWorkspace(dir string) (*workspace.Workspace, error) {
	ws, err := workspace.Open(dir, h.Config, h.Data)
	if err != nil {
		return nil, InputError{err}
	}
	return ws, nil
}

// SandboxHost is a folder as a sandbox sees it. denied may be nil.
func (h Home) SandboxHost(dir string, denied func(abs string) bool) sandbox.Host {
	return sandbox.Host{Dir: dir, Private: []string{h.Config, h.Data, server.UserPlace().Dir}, Denied: denied}
}

// LoadSettings reads and checks the user's settings. From then on, the keys
// that they name reach no command and no model.
func (h Home) LoadSettings() (*config.Settings, error) {
	if err := h.misplaced(); err != nil {
		return nil, InputError{err}
	}
	settings, err := config.Load(h.SettingsFile())
	if err == nil {
		err = checkRules(settings)
	}
	if err != nil {
		return nil, InputError{err}
	}
	withholdKeys(settings)
	return settings, nil
}

// Library finds the definitions of a folder. builtIn are the panes' surfaces.
func (c Config) Library(ws *workspace.Workspace, builtIn []surfaces.Surface) *definition.Library {
	return &definition.Library{Workspace: ws, Config: c.Home.Config, Data: c.Home.Data, Servers: c.Settings.MCPServers, Surfaces: builtIn}
}

// FolderPolicy returns the user's rules for a folder, and refuses what is meant
// to forbid something there and would not.
func (c Config) FolderPolicy(ws *workspace.Workspace) (*policy.Policy, error) {
	p, err := policy.New(c.policyOptions(ws))
	if err != nil {
		return nil, err
	}
	return p, errors.Join(c.Home.misplacedIn(ws.Dir), c.checkDeniedActions(ws))
}

func (c Config) policyOptions(ws *workspace.Workspace) policy.Options {
	s := c.Settings
	return policy.Options{Workspace: ws, Mode: policy.Mode(s.Approve), File: c.Home.rulesFile(), Allow: s.Allow, Deny: s.Deny}
}

// withholdKeys keeps each variable that the settings take a key from out of every command's environment.
func withholdKeys(settings *config.Settings) {
	withhold := func(keyVariable string, configured map[string]string) {
		proc.Withhold(append(headers.KeyVariables(configured), keyVariable)...)
		for name, value := range configured {
			secrets.AddSetting(name, value)
		}
	}
	withhold(settings.APIKeyEnv, settings.Headers)
	for _, profile := range settings.Profiles {
		withhold(profile.APIKeyEnv, profile.Headers)
	}
	for _, engine := range []config.VoiceEngine{settings.Voice.Transcribe, settings.Voice.Speak} {
		withhold(engine.APIKeyEnv, engine.Headers)
	}
	for _, server := range settings.MCPServers {
		for _, table := range []map[string]string{server.Env, server.Headers} {
			for name, value := range table {
				secrets.AddSetting(name, value)
			}
		}
	}
	secrets.AddKeyVariables(proc.Withheld()...)
}

func checkRules(settings *config.Settings) error {
	var faults []error
	each := func(key string, rules []string, check func(string) error) {
		for i, rule := range rules {
			if err := check(rule); err != nil {
				faults = append(faults, settings.Fault(key+"."+strconv.Itoa(i), err))
			}
		}
	}
	each("allow", settings.Allow, policy.Check)
	each("deny", settings.Deny, policy.CheckDeny)
	return errors.Join(faults...)
}
