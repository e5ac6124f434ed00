package model

import (
	"cmp"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/copane/copane/config"
)

// A knownAgent is an agent that copane looks for by name, and the npm package that provides it.
type knownAgent struct{ Name, Command, Package string }

// program is the file that the agent's command starts.
func (k knownAgent) program() string {
	program, _, _ := strings.Cut(k.Command, " ")
	return program
}

// knownAgents has an agent's present command before any that it had earlier.
var knownAgents = []knownAgent{
	{"Claude Code", "claude-agent-acp", "@agentclientprotocol/claude-agent-acp"},
	{"Claude Code", "claude-code-acp", "@zed-industries/claude-code-acp"},
	{"Codex", "codex-acp", "@agentclientprotocol/codex-acp"},
	{"Gemini CLI", "gemini --acp", "@google/gemini-cli"},
	{"opencode", "opencode acp", "opencode-ai"},
}

// agentsOnPath returns the known agents that are installed. It starts none.
func agentsOnPath() []knownAgent {
	var found []knownAgent
	for _, agent := range knownAgents {
		_, err := exec.LookPath(agent.program())
		if err == nil && !slices.ContainsFunc(found, func(k knownAgent) bool { return k.Name == agent.Name }) {
			found = append(found, agent)
		}
	}
	return found
}

// launchers start another program, which is then the one to name.
var launchers = []string{"env", "exec", "npx", "bunx", "uvx", "node", "bun", "python", "python3", "run"}

// AgentName is what to call the agent that a shell line starts.
func AgentName(command string) string {
	words := strings.Fields(command)
	for i, word := range words {
		name := path.Base(strings.Trim(strings.ReplaceAll(word, `\`, "/"), `"'`))
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") || slices.Contains(launchers, name) || i > 0 && words[i-1] == "-u" {
			continue
		}
		name, _, _ = strings.Cut(name, "@")
		if name != "" {
			return name
		}
	}
	return "agent"
}

// AgentServer is the choice of an external agent, whose name stands where a model's would.
func AgentServer(name string, profile config.Profile) Server {
	name = cmp.Or(name, AgentName(profile.ACP))
	return Server{Name: name, Profile: config.Profile{ACP: profile.ACP, APIKeyEnv: profile.APIKeyEnv, Model: name}}
}
