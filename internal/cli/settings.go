package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/model/headers"
	"github.com/copane/copane/internal/safety/policy"
	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/proc"
)

// A home is copane's own two folders.
type home struct{ config, data string }

func findHome() (home, error) {
	var h home
	for _, place := range []struct {
		into               *string
		variable, fallback string
	}{{&h.config, "XDG_CONFIG_HOME", ".config"}, {&h.data, "XDG_DATA_HOME", ".local/share"}} {
		// A relative value would let the current folder supply the settings.
		base := os.Getenv(place.variable)
		if !filepath.IsAbs(base) {
			user, err := os.UserHomeDir()
			if err != nil {
				return h, usagef("cannot find your home folder; set HOME or %s", place.variable)
			}
			base = filepath.Join(user, place.fallback)
		}
		*place.into = filepath.Join(base, "copane")
	}
	return h, nil
}

func (h home) settingsFile() string { return filepath.Join(h.config, "config.yaml") }
func (h home) database() string     { return filepath.Join(h.data, "copane.db") }
func (h home) journals() string     { return filepath.Join(h.data, "writes") }
func (h home) rulesFile() string    { return filepath.Join(h.data, "permissions.json") }

// A setup is the settings with the environment and the flags laid over them.
type setup struct {
	home     home
	settings *config.Settings
	server   backend.Server
	sandbox  *config.Sandbox
}

func loadSetup(f flags) (setup, error) {
	h, err := findHome()
	if err != nil {
		return setup{}, err
	}
	if err := h.misplaced(); err != nil {
		return setup{}, usage(err)
	}
	settings, err := config.Load(h.settingsFile())
	if err == nil {
		err = checkRules(settings)
	}
	if err != nil {
		return setup{}, usage(err)
	}
	withholdKeys(settings)
	var o overrides
	settings.Approve = cmp.Or(o.get("approve", f.approve), settings.Approve)
	box := o.sandbox(f.sandbox, settings.Sandbox)
	server, err := o.server(f, settings)
	if err = errors.Join(append(o.faults, err)...); err != nil {
		return setup{}, usage(err)
	}
	return setup{h, settings, server, box}, nil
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

// overrides reads a key's flag, or else its variable, and collects what is wrong with them.
type overrides struct{ faults []error }

func (o *overrides) get(key, flag string) string {
	value, source := flag, "--"+strings.ReplaceAll(key, "_", "-")
	if value == "" {
		source = "COPANE_" + strings.ToUpper(key)
		value = strings.TrimSpace(os.Getenv(source))
	}
	if err := config.CheckValue(key, value); value != "" && err != nil {
		o.faults = append(o.faults, fmt.Errorf("%s: %w", source, err))
	}
	return value
}

func (o *overrides) server(f flags, settings *config.Settings) (backend.Server, error) {
	name := cmp.Or(o.get("profile", f.profile), settings.Use)
	profile, err := settings.Named(name)
	if err != nil {
		return backend.Server{}, err
	}
	if agent, chosen, err := o.agent(f, name, profile); chosen || err != nil {
		return agent, err
	} else if profile.ACP != "" { // a server is named in the agent's place
		name, profile = "", config.Profile{}
	}
	if f.profile != "" { // a flag outranks the variables, even by way of the file
		f.baseURL, f.model = cmp.Or(f.baseURL, profile.BaseURL), cmp.Or(f.model, profile.Model)
		f.provider = cmp.Or(f.provider, profile.Provider, "openai")
	}
	address, model, wire := o.get("base_url", f.baseURL), o.get("model", f.model), o.get("provider", f.provider)
	if address != "" && profile.BaseURL != "" && strings.TrimRight(address, "/") != strings.TrimRight(profile.BaseURL, "/") {
		name, profile = "", config.Profile{Model: profile.Model} // its key and headers are for its own server only
	}
	if model != "" && profile.Model != "" && model != profile.Model {
		profile = profile.WithModel(model)
	}
	profile.BaseURL, profile.Model = cmp.Or(address, profile.BaseURL), cmp.Or(model, profile.Model)
	profile.Provider = cmp.Or(wire, profile.Provider)
	if profile.BaseURL == "" {
		profile.BaseURL = endpoint.VendorURL(profile.Provider)
	}
	if profile.Provider == "runner" && profile.BaseURL != "" {
		profile.Model = cmp.Or(profile.Model, "runner") // that wire names no model
	}
	if profile.Model != "" && profile.BaseURL == "" {
		return backend.Server{}, fmt.Errorf("no server is set for the model %q; add one, such as --base-url http://localhost:11434/v1", profile.Model)
	}
	return backend.Server{Name: cmp.Or(name, endpoint.Host(profile.BaseURL)), Profile: profile}, nil
}
