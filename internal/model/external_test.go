package model

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnPathPrefersAnAgentsPresentName(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"claude-code-acp", "claude-agent-acp", "gemini"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	want := []knownAgent{
		{"Claude Code", "claude-agent-acp", "@agentclientprotocol/claude-agent-acp"},
		{"Gemini CLI", "gemini --acp", "@google/gemini-cli"},
	}
	if got := agentsOnPath(); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAnAgentIsNamedAfterItsProgram(t *testing.T) {
	for command, want := range map[string]string{
		"gemini --acp": "gemini", "npx -y @scope/codex-acp@2": "codex-acp", "KEY=secret env -u OTHER '/opt/x/a'": "a", "node": "agent",
	} {
		if got := AgentName(command); got != want {
			t.Errorf("%s: got %s", command, got)
		}
	}
}
