package acp

import (
	"os/exec"
	"path"
	"slices"
	"strings"
)

// A Known is an agent that copane looks for by name, and the npm package that provides it.
type Known struct{ Name, Command, Package string }

// Program is the file that the agent's command starts.
func (k Known) Program() string {
	program, _, _ := strings.Cut(k.Command, " ")
	return program
}

// KnownAgents has an agent's present command before any that it had earlier.
var KnownAgents = []Known{
	{"Claude Code", "claude-agent-acp", "@agentclientprotocol/claude-agent-acp"},
	{"Claude Code", "claude-code-acp", "@zed-industries/claude-code-acp"},
	{"Codex", "codex-acp", "@agentclientprotocol/codex-acp"},
	{"Gemini CLI", "gemini --acp", "@google/gemini-cli"},
	{"opencode", "opencode acp", "opencode-ai"},
}

// These know a running agent by the name that it gives itself.

func (l *link) isClaude() bool { return strings.HasSuffix(deref(l.program.Load()), "claude-agent-acp") }
func (l *link) isCodex() bool  { return strings.HasSuffix(deref(l.program.Load()), "codex-acp") }
func (l *link) isGemini() bool { return deref(l.program.Load()) == "gemini-cli" }

// OnPath returns the known agents that are installed. It starts none.
func OnPath() []Known {
	var found []Known
	for _, agent := range KnownAgents {
		_, err := exec.LookPath(agent.Program())
		if err == nil && !slices.ContainsFunc(found, func(k Known) bool { return k.Name == agent.Name }) {
			found = append(found, agent)
		}
	}
	return found
}

// launchers start another program, which is then the one to name.
var launchers = []string{"env", "exec", "npx", "bunx", "uvx", "node", "bun", "python", "python3", "run"}

// Name is what to call the agent that a shell line starts.
func Name(command string) string {
	words := strings.Fields(command)
	for i, word := range words {
		name := path.Base(strings.Trim(strings.ReplaceAll(word, `\`, "/"), `"'`))
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") || slices.Contains(launchers, name) ||
			i > 0 && words[i-1] == "-u" {
			continue
		}
		if name, _, _ = strings.Cut(name, "@"); name != "" {
			return name
		}
	}
	return "agent"
}
