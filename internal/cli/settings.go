package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/text/suggest"
)

// A setup is the settings with the environment and the flags laid over them.
type setup struct {
	app.Config
	server model.Server
}

func loadSetup(f flags) (setup, error) {
	home, err := app.FindHome()
	if err != nil {
		return setup{}, err
	}
	settings, err := home.LoadSettings()
	if err != nil {
		return setup{}, err
	}
	var o overrides
	settings.Approve = cmp.Or(o.get("approve", f.approve), settings.Approve)
	box := o.sandbox(f.sandbox, settings.Sandbox)
	server, err := o.server(f, settings)
	if err = errors.Join(append(o.faults, err)...); err != nil {
		return setup{}, usage(err)
	}
	grantsOf, err := f.grantsOf(settings)
	return setup{app.Config{
		Home: home, Settings: settings, Sandbox: box, Version: version(), GrantsOf: grantsOf,
		ModelNamed: f.model != "" || f.profile != "", ACPCommand: f.acp,
		Unattended: f.headless, Warn: warn, Progress: progressLine,
	}, server}, err
}

// withChat opens the app and a chat for work, and closes them afterwards.
func (s setup) withChat(f flags, options app.ChatOptions, work func(*app.Chat) error) (err error) {
	if f.debug != "" {
		// It is written unbuffered, and stays open until the program ends.
		if s.Debug, err = openDebugLog(f.debug); err != nil {
			return usagef("--debug: %w", err)
		}
	}
	a, err := app.Open(s.Config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	options.Resume, options.Latest, options.Fork, options.Agent, options.Server = f.resume, f.latest, f.fork, f.agent, s.server
	chat, err := a.OpenChat(options)
	if err != nil {
		return err
	}
	return work(chat)
}

func (f flags) grantsOf(settings *config.Settings) (string, error) {
	known := append(slices.Sorted(maps.Keys(settings.Grants)), app.UserIdentity)
	switch {
	case !f.headless && (f.as != "" || f.job != ""):
		return "", usagef("--as and --job go with -p")
	case !f.headless:
		return app.UserIdentity, nil
	case f.as != "" && !slices.Contains(known, f.as):
		return "", usagef("--as: \"grants\" in your settings has no identity %q; %s", f.as, suggest.Hint(f.as, known))
	}
	return f.as, nil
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

func (o *overrides) server(f flags, settings *config.Settings) (model.Server, error) {
	name := cmp.Or(o.get("profile", f.profile), settings.Use)
	profile, err := settings.Named(name)
	if err != nil {
		return model.Server{}, err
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
	address, named, wire := o.get("base_url", f.baseURL), o.get("model", f.model), o.get("provider", f.provider)
	if address != "" && profile.BaseURL != "" && strings.TrimRight(address, "/") != strings.TrimRight(profile.BaseURL, "/") {
		name, profile = "", config.Profile{Model: profile.Model} // its key and headers are for its own server only
	}
	if named != "" && profile.Model != "" && named != profile.Model {
		profile = profile.WithModel(named)
	}
	profile.BaseURL, profile.Model = cmp.Or(address, profile.BaseURL), cmp.Or(named, profile.Model)
	profile.Provider = cmp.Or(wire, profile.Provider)
	if profile.BaseURL == "" {
		profile.BaseURL = endpoint.VendorURL(profile.Provider)
	}
	if profile.Provider == "runner" && profile.BaseURL != "" {
		profile.Model = cmp.Or(profile.Model, "runner") // that wire names no model
	}
	if profile.Model != "" && profile.BaseURL == "" {
		return model.Server{}, fmt.Errorf("no server is set for the model %q; add one, such as --base-url http://localhost:11434/v1", profile.Model)
	}
	return model.Server{Name: cmp.Or(name, endpoint.Host(profile.BaseURL)), Profile: profile}, nil
}

// agent returns the external agent that the flags, the variables or the profile choose, if they do.
func (o *overrides) agent(f flags, name string, profile config.Profile) (_ model.Server, chosen bool, _ error) {
	flagged := f.baseURL != "" || f.model != "" || f.provider != ""
	switch command := strings.TrimSpace(o.get("acp", f.acp)); {
	case f.acp != "" && (flagged || f.profile != ""):
		return model.Server{}, false, errors.New("an agent brings its own model, so --acp does not go with --base-url, --model, --provider or --profile")
	case f.acp != "" && command == "":
		return model.Server{}, false, errors.New(`--acp takes a command, such as --acp "gemini --acp"`)
	case flagged:
		return model.Server{}, false, nil
	case command != "" && f.profile == "":
		return model.AgentServer("", config.Profile{ACP: command}), true, nil
	case profile.ACP == "" || f.profile == "" && os.Getenv("COPANE_BASE_URL") != "":
		return model.Server{}, false, nil
	case profile.BaseURL != "" || profile.Model != "":
		return model.Server{}, false, fmt.Errorf("an agent brings its own model, so \"acp: %s\" does not go with base_url or model; remove those, or give each a profile", model.AgentName(profile.ACP))
	}
	return model.AgentServer(name, profile), true, nil
}
