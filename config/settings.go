// Package config reads the files that set copane up: its settings, with [Load],
// and the definitions of agents, functions and skills, with [ParseAgent],
// [ParseFunction] and [ParseSkill]. It is pure data: reading a file starts
// nothing and contacts nothing.
//
// An error names every fault that was found, each as "path:line: what to do".
// A field's tag is its key in the file; docs/configuration.md and
// docs/agents.md say what each key does.
//
// Its API may change in any release.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/text/yamlfile"
)

// Settings is the content of config.yaml, with defaults for what it leaves out.
type Settings struct {
	// Profile at the top level is the model to use when Use names none.
	Profile  `yaml:",inline"`
	Use      string             `yaml:"profile"`
	Profiles map[string]Profile `yaml:"profiles"`

	// Approve is "ask", "edits", "all" or "plan". Allow and Deny hold rules, such as "run go test *".
	Approve string   `yaml:"approve"`
	Allow   []string `yaml:"allow"`
	Deny    []string `yaml:"deny"`
	// MaxSteps is how many replies one message gets before the user is asked.
	MaxSteps int `yaml:"max_steps"`
	// CompactAt is a size in tokens at which to compact, however large the model's window.
	CompactAt   int  `yaml:"compact_at"`
	AutoCompact bool `yaml:"auto_compact"`
	// Attachments is zero where the defaults hold.
	Attachments Attachments `yaml:"attachments"`
	Voice       Voice       `yaml:"voice"`

	// Sandbox is nil when commands are not confined.
	Sandbox *Sandbox `yaml:"sandbox"`

	// MCPServers is spelled as other clients spell it, so that their entries can be pasted.
	MCPServers map[string]MCPServer `yaml:"mcpServers"`

	// Keys holds, by a command's id, the keys that replace its usual ones.
	Keys   map[string][]string `yaml:"keys"`
	Mouse  bool                `yaml:"mouse"`
	Notify bool                `yaml:"notify"`

	// Grants lists, by identity, the functions that its agents may call. The user is "me".
	Grants map[string][]string `yaml:"grants"`

	source
}

// A Profile says which model to talk to, and how.
type Profile struct {
	// Provider is the wire format: "openai", "responses", "anthropic" or "runner".
	Provider string `yaml:"provider,omitempty"`
	BaseURL  string `yaml:"base_url,omitempty"`
	Model    string `yaml:"model,omitempty"`
	// ACP is the command of an external agent to chat with, in place of a server and a model.
	ACP string `yaml:"acp,omitempty"`
	// The key is the value of this variable, or what this command prints.
	APIKeyEnv     string            `yaml:"api_key_env,omitempty"`
	APIKeyCommand string            `yaml:"api_key_command,omitempty"`
	Headers       map[string]string `yaml:"headers,omitempty"`

	// ContextWindow and MaxOutput are in tokens, and zero where the server is to say.
	ContextWindow int    `yaml:"context_window,omitempty"`
	MaxOutput     int    `yaml:"max_output,omitempty"`
	Effort        string `yaml:"effort,omitempty"`
	// Tools and Vision are nil until the user, rather than the server, says.
	Tools  *bool `yaml:"tools,omitempty"`
	Vision *bool `yaml:"vision,omitempty"`
	Price  Price `yaml:"price,omitempty"`
}

// WithModel returns the profile for another model of its server, without what
// it said of its own in particular.
func (p Profile) WithModel(model string) Profile {
	if p.Model != "" && p.Model != model {
		p.ContextWindow, p.MaxOutput, p.Tools, p.Vision, p.Price = 0, 0, nil, nil, Price{}
	}
	p.Model = model
	return p
}

// A Price is in dollars for a million tokens. The zero value is no price.
type Price struct {
	Input      float64 `yaml:"input,omitempty"`
	Output     float64 `yaml:"output,omitempty"`
	Cached     float64 `yaml:"cached,omitempty"`
	CacheWrite float64 `yaml:"cache_write,omitempty"`
}

// An MCPServer is a command to start, or else a URL to reach.
type MCPServer struct {
	Type     string            `yaml:"type"`
	Command  string            `yaml:"command"`
	Args     []string          `yaml:"args"`
	Env      map[string]string `yaml:"env"`
	Cwd      string            `yaml:"cwd"`
	URL      string            `yaml:"url"`
	Headers  map[string]string `yaml:"headers"`
	Disabled bool              `yaml:"disabled"`
	// EnabledTools, unless empty, names the only tools to offer, and DisabledTools
	// those never to offer. A * in a name stands for any text.
	EnabledTools  []string `yaml:"enabledTools"`
	DisabledTools []string `yaml:"disabledTools"`
}

// Attachments limits what one message carries. Zero means the default.
type Attachments struct {
	FileMB    int `yaml:"file_mb"`
	MessageMB int `yaml:"message_mb"`
	Count     int `yaml:"count"`
}

// choices holds the values of the keys that take one of a few.
var choices = map[string][]string{
	"provider": {"openai", "responses", "anthropic", "runner"},
	"effort":   {"none", "minimal", "low", "medium", "high", "xhigh", "max"},
	"approve":  {"ask", "edits", "all", "plan"},
}

// Choices returns the values of a key that takes one of a few.
func Choices(key string) []string { return slices.Clone(choices[key]) }

// Load reads a settings file, and adds to MCPServers those of the mcp.json
// beside it. A missing file gives the defaults.
func Load(path string) (*Settings, error) {
	s := &Settings{Approve: "ask", MaxSteps: 50, AutoCompact: true, Mouse: true, Notify: true, source: newSource(path)}
	text, err := textfile.Read(path, yamlfile.MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	if err := s.decode(text, s); err != nil {
		return nil, err
	}
	if _, err = s.Named(s.Use); err != nil {
		err = s.Fault("profile", err)
	}
	if err := errors.Join(err, s.checkDeny(text), s.checkVoice(), s.loadMCPServers()); err != nil {
		return nil, err
	}
	return s, nil
}

// checkDeny finds rules on lines without a dash, which YAML joins into one that matches nothing.
func (s *Settings) checkDeny(text string) error {
	lines := strings.Split(text, "\n")
	for i, rule := range s.Deny {
		at := s.lines[fmt.Sprint("deny.", i)]
		if at >= len(lines) {
			continue
		}
		next := strings.TrimSpace(lines[at])
		verb, _, _ := strings.Cut(next, " ")
		isRule := slices.Contains([]string{"run", "read", "write", "fetch", "action"}, verb)
		if isRule && strings.Contains(rule, " "+next) {
			return s.faultAt(at+1, errors.New(`this line goes on from the rule above it; start each rule with "- "`))
		}
	}
	return nil
}

// Named returns a profile. The empty name gives the one at the top level.
func (s *Settings) Named(name string) (Profile, error) {
	profile, ok := s.Profiles[name]
	switch {
	case name == "":
		return s.Profile, nil
	case ok:
		return profile, nil
	case len(s.Profiles) == 0:
		return Profile{}, fmt.Errorf("there is no profile %q; add it under \"profiles\" in %s", name, s.path)
	}
	return Profile{}, fmt.Errorf("there is no profile %q; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(s.Profiles))))
}

// CheckValue says why a key of the settings cannot take a value, or returns nil.
// It is for values from elsewhere than the file, such as a flag.
func CheckValue(key, value string) error {
	if options, ok := choices[key]; ok && !slices.Contains(options, value) {
		return fmt.Errorf("%q is not a value of %s; %s", value, key, suggest.Hint(value, options))
	}
	switch key {
	case "base_url":
		return checkURL(value)
	case "api_key_env":
		// The value is not repeated: it may be the key itself.
		if ok, _ := regexp.MatchString(`^[A-Za-z_][A-Za-z0-9_]*$`, value); !ok {
			return errors.New("api_key_env takes the name of an environment variable, such as OPENAI_API_KEY, and not the key")
		}
	}
	return nil
}

func checkURL(value string) error {
	if !strings.Contains(value, "://") {
		return fmt.Errorf("the URL needs a scheme; did you mean %q?", "http://"+value)
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
		return errors.New("the URL is not a server's address; write it like http://localhost:11434/v1")
	}
	return nil
}
