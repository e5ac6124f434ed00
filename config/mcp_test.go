package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func loadServers(t *testing.T, settings, servers string) (map[string]MCPServer, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"config.yaml": settings, "mcp.json": servers} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, err := Load(filepath.Join(dir, "config.yaml"))
	if err != nil {
		return nil, err
	}
	return s.MCPServers, nil
}

func TestServersOfOtherClientsCanBePasted(t *testing.T) {
	pasted := "\ufeff" + strings.ReplaceAll(`{"theme": 1, "mcpServers": {
		"a": {"command": "npx", "args": ["-p", 80], "env": {"DEBUG": true}, "autoApprove": ["x"]},
		"b": {"type": "streamable-http", "serverUrl": "${HOST}/mcp", "headers": {"X": "y"}},
		"off": {"disabled": true}, "both": {"command": "theirs"}}}`, "\n", "\r\n")
	got, err := loadServers(t, "mcpServers:\n  both: {command: ours}\n", pasted)
	want := map[string]MCPServer{
		"a":   {Command: "npx", Args: []string{"-p", "80"}, Env: map[string]string{"DEBUG": "true"}},
		"b":   {Type: "streamable-http", URL: "${HOST}/mcp", Headers: map[string]string{"X": "y"}},
		"off": {Disabled: true}, "both": {Command: "ours"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFaultyServerIsNamedWithFileAndLine(t *testing.T) {
	for _, c := range []struct{ settings, servers, want string }{
		{"mouse: true\nmcpServers:\n  a:\n    args: [x]\n", "", `config.yaml:3: the MCP server "a" needs a command`},
		{"mcpServers:\n  a:\n    command: x\n    type: htp\n", "", `config.yaml:4: the MCP server "a" has the unknown type "htp"; did you mean "http"`},
		{"mcpServers:\n  a:\n    url: host/?key=hunter2\n", "", `config.yaml:3: the MCP server "a" has a url that`},
		{"", "{\"mcpServers\": {\n\"a\": {\"command\": \"x\",\n}}}", "mcp.json:3: this is not valid JSON"},
		{"", "{\"mcpServers\": {\n\"a\": {\n\"env\": \"hunter2\"}}}", `mcp.json:3: env of the MCP server "a" takes names and values`},
		{"", "{\"servers\": {\n\"a\": {\"command\": \"x\",\n\n\"url\": \"http://h\"}}}", `mcp.json:4: the MCP server "a" has both`},
		{"", "{\"mcpServers\": {\"a\": {\"command\": \"x\"},\n\"a\": {\"command\": \"y\"}}}", "mcp.json:2: the MCP server \"a\" is listed twice"},
		{"", `{"a": {"command": "x"}}`, "mcp.json:1: write the servers as"},
		{"", `{"mcpServers": []}`, "mcp.json:1: write the servers as"},
	} {
		if _, err := loadServers(t, c.settings, c.servers); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func FuzzEveryServerOfAFileIsValid(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "x", "args": [1, null], "env": {"A": "b"}}}}`)
	f.Add(`{"servers": {"a": 1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		servers, err := serversFile{text: text}.servers()
		for name, server := range servers {
			if _, fault := server.check(name); err == nil && fault != nil {
				t.Errorf("%q passed with %v", name, fault)
			}
		}
	})
}
