package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/suggest"
)

const maxProcedures = 200

// An AgentVoice is what a definition with "mode: voice" has beyond the shared
// fields. After [ParseAgent], its lists are in canonical order.
type AgentVoice struct {
	SchemaVersion string      `yaml:"schemaVersion"`
	Voice         string      `yaml:"voice"`
	Language      string      `yaml:"language"`
	FirstMessage  string      `yaml:"firstMessage"`
	Procedures    []Procedure `yaml:"procedures"`
	Tools         []Alias     `yaml:"tools"`
}

// A Procedure is instructions that the agent loads when they apply.
type Procedure struct {
	Key                   string `yaml:"key"`
	Name                  string `yaml:"name"`
	Instructions          string `yaml:"instructions"`
	ActivationDescription string `yaml:"activationDescription"`
	// Source names the skill that Instructions were copied from, if they were.
	Source        ProcedureSource `yaml:"source"`
	ToolAliases   []string        `yaml:"toolAliases"`
	Subprocedures []string        `yaml:"subprocedures"`
	// ContentHash covers Name and Instructions. What a file says of it is ignored.
	ContentHash string `yaml:"contentHash"`
}

// A ProcedureSource is where a procedure was captured.
type ProcedureSource struct {
	SkillID string `yaml:"skillId"`
}

// Digest is the same for two that differ only in the order of their lists.
func (v *AgentVoice) Digest() string { return digest(v) }

func digest(value any) string {
	data, _ := json.Marshal(value) // strings always encode
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// Spoken reports whether the definition has "mode: voice". Its Voice is then never nil.
func (a *Agent) Spoken() bool { return a.Mode == "voice" }

// checkMode also lists the functions of the aliases as dependencies, so it comes before those are checked.
func (a *Agent) checkMode(c *checker) {
	if modes := []string{"text", "voice"}; a.Mode != "" && !slices.Contains(modes, a.Mode) {
		c.fault("mode", "%q is not a mode; %s", a.Mode, suggest.Hint(a.Mode, modes))
	} else if !a.Spoken() && a.lines["voice"] > 0 {
		c.fault("voice", `voice is only for a definition with "mode: voice"`)
	}
	if !a.Spoken() {
		a.Voice = nil
		return
	}
	for _, key := range []string{"mcpServers", "requiredMcpServers", "subagents", "clientProposals"} {
		if a.lines[key] > 0 {
			c.fault(key, "%s is only for text agents; remove it", key)
		}
	}
	if a.lines["managedFunctions"] > 0 {
		c.fault("managedFunctions", "managedFunctions is only for text agents; give each function an alias under voice.tools")
	}
	v := cmp.Or(a.Voice, &AgentVoice{})
	v.SchemaVersion = cmp.Or(v.SchemaVersion, "1")
	if v.SchemaVersion != "1" {
		c.fault("voice.schemaVersion", `this copane reads only schemaVersion "1"`)
	}
	a.Voice, a.ManagedFunctions = v, nil
	checkVoiceAndLanguage(c, v.Voice, v.Language)
	a.checkAliases(c)
	if len(v.Procedures) > maxProcedures {
		c.fault("voice.procedures", "there are %d procedures, and the limit is %d", len(v.Procedures), maxProcedures)
	} else {
		v.checkProcedures(c)
	}
	v.order()
}

func (v *AgentVoice) checkProcedures(c *checker) {
	var keys, aliases, referenced []string
	for _, p := range v.Procedures {
		keys, referenced = append(keys, p.Key), append(referenced, p.Subprocedures...)
	}
	for _, tool := range v.Tools {
		aliases = append(aliases, tool.Alias)
	}
	for i, p := range v.Procedures {
		at := fmt.Sprint("voice.procedures.", i)
		if !isToolName(strings.ReplaceAll(p.Key, "-", "_")) {
			c.fault(at+".key", "%q is not a key; use 2 to %d of a-z, 0-9, _ and -, as in take-order", p.Key, maxToolName)
		} else if slices.Index(keys, p.Key) < i {
			c.fault(at+".key", "another procedure has the key %s; rename one", p.Key)
		}
		switch blank := strings.TrimSpace(p.Instructions) == ""; {
		case blank && p.Source.SkillID != "":
			c.fault(at+".source", "the skill %s is not captured yet; run: copane agents refresh %s", p.Source.SkillID, c.path)
		case blank:
			c.fault(at+".instructions", "a procedure needs instructions, or a source to capture them from")
		case strings.TrimSpace(p.Name) == "":
			c.fault(at+".name", "a procedure needs a name")
		}
		if strings.TrimSpace(p.ActivationDescription) == "" && !slices.Contains(referenced, p.Key) {
			c.fault(at+".activationDescription", "nothing leads to %s; add an activationDescription, or list it in another's subprocedures", p.Key)
		}
		checkSet(c, at+".toolAliases", "voice.tools", p.ToolAliases, aliases)
		checkSet(c, at+".subprocedures", "voice.procedures", p.Subprocedures, keys)
	}
	if cycle := v.cycle(keys); cycle != nil {
		c.fault(fmt.Sprint("voice.procedures.", slices.Index(keys, cycle[0]), ".subprocedures"),
			"the procedures form a cycle, %s; remove one of those links", strings.Join(cycle, " > "))
	}
}

func checkSet(c *checker, at, listKey string, names, declared []string) {
	seen := map[string]bool{}
	for i, name := range names {
		if key := fmt.Sprint(at, ".", i); seen[name] {
			c.fault(key, "%q is listed twice; remove one", name)
		} else if !slices.Contains(declared, name) {
			c.fault(key, "%q is not under %s; add it there, or correct the name", name, listKey)
		}
		seen[name] = true
	}
}

// cycle returns the keys of a loop of subprocedures, with its first one again at the end, or nil.
func (v *AgentVoice) cycle(keys []string) []string {
	cleared := map[string]bool{}
	var visit func(path, next []string) []string
	visit = func(path, next []string) []string {
		for _, key := range next {
			if start := slices.Index(path, key); start >= 0 {
				return append(path[start:], key)
			}
			if i := slices.Index(keys, key); i >= 0 && !cleared[key] {
				if cycle := visit(append(path, key), v.Procedures[i].Subprocedures); cycle != nil {
					return cycle
				}
				cleared[key] = true
			}
		}
		return nil
	}
	return visit(nil, keys)
}

func (v *AgentVoice) order() {
	for i := range v.Procedures {
		p := &v.Procedures[i]
		p.ContentHash = digest([]string{p.Name, p.Instructions})
		p.ToolAliases, p.Subprocedures = slices.Sorted(slices.Values(p.ToolAliases)), slices.Sorted(slices.Values(p.Subprocedures))
	}
	for i := range v.Tools {
		t := &v.Tools[i]
		t.InputMappings = sortedBy(t.InputMappings, func(m InputMapping) string { return m.Argument })
		t.OutputMappings = sortedBy(t.OutputMappings, func(m OutputMapping) string { return m.Field })
	}
	v.Procedures = sortedBy(v.Procedures, func(p Procedure) string { return p.Key })
	v.Tools = sortedBy(v.Tools, func(t Alias) string { return t.Alias })
}

// sortedBy returns nil for an empty list, as for one that is left out.
func sortedBy[T any](items []T, name func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return strings.Compare(name(a), name(b)) })
}
