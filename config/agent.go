package config

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/text/yamlfile"
)

const (
	maxProposals        = 64
	maxDescriptionChars = 32_000
	maxDescriptorBytes  = 512 << 10
	maxToolName         = 64
)

//go:embed agent.schema.json
var agentSchema string

// AgentSchema returns the JSON Schema of a definition, for editors.
func AgentSchema() string { return agentSchema }

// An Agent is a definition: who an agent is, and what it may use.
type Agent struct {
	ID           string     `yaml:"id"`
	Name         string     `yaml:"name"`
	Description  string     `yaml:"description"`
	SystemPrompt string     `yaml:"systemPrompt"`
	Model        AgentModel `yaml:"model"`
	// Tools names actions or whole surfaces. Nil means all, and empty none.
	Tools []string `yaml:"tools"`
	// Sandbox is nil if the definition asks for none.
	Sandbox *Sandbox `yaml:"sandbox"`

	// The dependencies, by name.
	MCPServers       []string `yaml:"mcpServers"`
	Skills           []string `yaml:"skills"`
	Subagents        []string `yaml:"subagents"`
	ManagedFunctions []string `yaml:"managedFunctions"`
	// A dependency is optional unless one of these two names it.
	RequiredReferences []Dependency `yaml:"requiredReferences"`
	RequiredMCPServers []string     `yaml:"requiredMcpServers"`

	ClientProposals []Proposal `yaml:"clientProposals"`

	// Mode is "voice", or else the agent is one for text.
	Mode  string      `yaml:"mode"`
	Voice *AgentVoice `yaml:"voice"`

	source
}

// An AgentModel asks for a model, among the servers that the user has.
type AgentModel struct {
	Provider ProviderName `yaml:"provider"`
	Name     string       `yaml:"name"`
}

// A ProviderName is one of the user's profiles, or a vendor.
type ProviderName string

// A Dependency is something that a definition lists.
type Dependency struct {
	Kind DependencyKind `yaml:"kind"`
	ID   string         `yaml:"id"`
}

// A DependencyKind says which list a dependency is in.
type DependencyKind string

// The kinds, as requiredReferences spells them.
const (
	KindMCPServer DependencyKind = "mcp_server"
	KindSkill     DependencyKind = "skill"
	KindSubagent  DependencyKind = "subagent"
	KindFunction  DependencyKind = "managed_function"
)

// A Proposal is a tool through which an agent suggests something to a person.
type Proposal struct {
	Name        string          `yaml:"name"`
	Description string          `yaml:"description"`
	InputSchema json.RawMessage `yaml:"inputSchema"`
}

type dependencyList struct {
	kind DependencyKind
	key  string
	ids  []string
}

func (a *Agent) lists() []dependencyList {
	return []dependencyList{
		{KindMCPServer, "mcpServers", a.MCPServers}, {KindSkill, "skills", a.Skills},
		{KindSubagent, "subagents", a.Subagents}, {KindFunction, "managedFunctions", a.ManagedFunctions},
	}
}

// Dependencies returns all that the definition lists.
func (a *Agent) Dependencies() (all []Dependency) {
	for _, list := range a.lists() {
		for _, id := range list.ids {
			all = append(all, Dependency{list.kind, id})
		}
	}
	return all
}

// Requires reports whether a run is refused without a dependency.
func (a *Agent) Requires(d Dependency) bool {
	return slices.Contains(a.RequiredReferences, d) || d.Kind == KindMCPServer && slices.Contains(a.RequiredMCPServers, d.ID)
}

// FaultOf places an error at the line that lists a dependency.
func (a *Agent) FaultOf(d Dependency, err error) error {
	lists := a.lists()
	list := lists[max(slices.IndexFunc(lists, func(l dependencyList) bool { return l.kind == d.Kind }), 0)]
	return a.Fault(fmt.Sprint(list.key, ".", slices.Index(list.ids, d.ID)), err)
}

// ParseAgent reads the content of a definition: YAML, or if the path ends in
// .md, Markdown with front matter whose body is the prompt. The error names
// every fault with its line. The agent, never nil, holds what could be read.
func ParseAgent(path string, data []byte) (*Agent, error) {
	a := &Agent{source: newSource(path)}
	text, err := yamlfile.Text(path, data)
	body := ""
	if err == nil && yamlfile.IsMarkdown(path) {
		text, body, err = yamlfile.FrontMatter(path, text)
	}
	if err != nil {
		return a, err
	}
	if err = a.decode(text, a); err != nil && len(a.lines) == 0 {
		return a, err
	}
	c := checker{&a.source, []error{err}}
	if body != "" && a.SystemPrompt != "" {
		c.fault("systemPrompt", "the text under the front matter is the prompt; remove it, or systemPrompt")
	}
	a.SystemPrompt = strings.TrimSpace(cmp.Or(body, a.SystemPrompt))
	a.checkFields(&c)
	a.checkMode(&c)
	a.checkDependencies(&c)
	a.checkProposals(&c)
	return a, errors.Join(c.faults...)
}

func (a *Agent) checkFields(c *checker) {
	if strings.TrimSpace(a.Name) == "" {
		c.fault("name", `a name is needed; add "name: ..."`)
	}
	if a.SystemPrompt == "" {
		c.fault("systemPrompt", `a prompt is needed; add "systemPrompt: ...", or in a .md file, text under the front matter`)
	}
	if a.Model.Provider != "" && a.Model.Name == "" {
		c.fault("model", "model needs a name beside its provider")
	}
	if a.Tools == nil && a.lines["tools"] > 0 {
		c.fault("tools", "tools is empty; write [] for none, or leave the key out for all")
	}
	if len(a.Tools) == 1 && strings.Contains(a.Tools[0], ",") { // a list without its brackets
		a.Tools = strings.Fields(strings.ReplaceAll(a.Tools[0], ",", " "))
	}
}

func (a *Agent) checkDependencies(c *checker) {
	var kinds []string
	keys, listed := map[DependencyKind]string{}, map[Dependency]bool{}
	for _, list := range a.lists() {
		kinds, keys[list.kind] = append(kinds, string(list.kind)), list.key
		for i, id := range list.ids {
			switch key := fmt.Sprint(list.key, ".", i); {
			case listed[Dependency{list.kind, id}]:
				c.fault(key, "%q is listed twice; remove one", id)
			case id == "", list.kind != KindMCPServer && (strings.ContainsAny(id, `/\`) || id[0] == '.'):
				c.fault(key, "%q is not a name; %s takes names, without a folder", id, list.key)
			}
			listed[Dependency{list.kind, id}] = true
		}
	}
	require := func(key string, d Dependency) {
		if keys[d.Kind] == "" {
			c.fault(key+".kind", "%q is not a kind of dependency; %s", d.Kind, suggest.Hint(string(d.Kind), kinds))
		} else if !listed[d] {
			c.fault(key, "%q is required, but not listed; add it to %s", d.ID, keys[d.Kind])
		}
	}
	for i, d := range a.RequiredReferences {
		require(fmt.Sprint("requiredReferences.", i), d)
	}
	for i, id := range a.RequiredMCPServers {
		require(fmt.Sprint("requiredMcpServers.", i), Dependency{KindMCPServer, id})
	}
}

func (a *Agent) checkProposals(c *checker) {
	if n := len(a.ClientProposals); n > maxProposals {
		c.fault("clientProposals", "there are %d proposals, and the limit is %d", n, maxProposals)
	}
	size, named := 0, map[string]bool{}
	for i, p := range a.ClientProposals {
		key := fmt.Sprint("clientProposals.", i)
		if !isToolName(p.Name) {
			c.fault(key+".name", "%q is not a tool's name; use 2 to %d of a-z, 0-9 and _, as in propose_priority", p.Name, maxToolName)
		} else if named[p.Name] {
			c.fault(key+".name", "another proposal is named %s; rename one", p.Name)
		}
		if n := utf8.RuneCountInString(p.Description); n == 0 || n > maxDescriptionChars {
			c.fault(key+".description", "a proposal needs a description of 1 to %d characters, and this has %d", maxDescriptionChars, n)
		}
		c.needObject(key+".inputSchema", p.InputSchema)
		named[p.Name], size = true, size+len(p.Name)+len(p.Description)+len(p.InputSchema)
	}
	if size > maxDescriptorBytes {
		c.fault("clientProposals", "the proposals take %d bytes together, and the limit is %d KiB", size, maxDescriptorBytes>>10)
	}
}

func isToolName(name string) bool {
	return len(name) >= 2 && len(name) <= maxToolName && name[0] >= 'a' && !strings.HasSuffix(name, "_") &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}
