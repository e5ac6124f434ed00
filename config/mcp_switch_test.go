package config

import (
	"reflect"
	"strings"
	"testing"
)

func TestAServerOrItsToolsAreSwitchedOffInAnyClientsWords(t *testing.T) {
	off := MCPServer{Disabled: true}
	without, only := MCPServer{DisabledTools: []string{"t"}}, MCPServer{EnabledTools: []string{"t"}}
	for keys, want := range map[string]MCPServer{
		`"enabled": false`: off, `"isActive": false`: off, `"Disabled": true`: off,
		`"enabled": false, "disabled": false`: off,
		`"enabled": true`:                     {}, `"enabled": null`: {}, `"disabledTools": []`: {},
		`"disabledTools": ["t"]`: without, `"disabled_tools": ["t"]`: without, `"excludeTools": ["t"]`: without,
		`"enabled_tools": ["t"]`: only, `"includeTools": ["t"]`: only, `"allowedTools": ["t"]`: only, `"tools": ["t"]`: only,
		`"tools": []`: {EnabledTools: []string{}, DisabledTools: []string{"*"}},
	} {
		want.Command = "x"
		text := `{"mcpServers": {"a": {"command": "x", ` + keys + `}}}`
		for _, files := range [][2]string{{text, ""}, {"", text}} {
			if got, err := loadServers(t, files[0], files[1]); err != nil || !reflect.DeepEqual(got["a"], want) {
				t.Errorf("%q: got %+v, %v", files, got, err)
			}
		}
	}
	got, err := loadServers(t, "", `{"disabledMcpServers": ["a"], "inputs": [{}], "mcpServers": {"a": {"command": "x"}},
		"servers": {"b": {"command": "x", "alwaysAllow": ["t"], "timeout": 5, "sandboxEnabled": false,
		"tool_timeout_sec": 9, "description": "d", "active": true, "allowInsecure": true,
		"autoApproveTools": ["t"]}}, "enableAllProjectMcpServers": true}`)
	if err != nil || !got["a"].Disabled || got["b"].Command != "x" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatMayBeMeantToForbidIsNeverPassedOver(t *testing.T) {
	entry := func(keys string) string { return `{"mcpServers": {"a": {"command": "x", ` + keys + `}}}` }
	beside := func(keys string) string { return `{"mcpServers": {"a": {"command": "x"}}, ` + keys + `}` }
	for _, c := range []struct{ settings, servers, want string }{
		{"", entry(`"enabled": "false"`), "enabled of the MCP server \"a\" takes true or false"},
		{"", entry(`"enable": false`), `"enable" of the MCP server "a" is not read`},
		{"", entry(`"dsabled": true`), `"dsabled" of the MCP server "a" is not read`},
		{"", entry(`"sandboxEnabled": true`), `"sandboxEnabled" of the MCP server "a" is not read`},
		{"", entry(`"tools": {"exclude": ["t"]}`), "takes a list of tools"},
		{"", entry(`"tools": ["t"], "includeTools": ["u"]`), "keep one"},
		{"", entry(`"disabled": true, "disabled": false`), "is set twice"},
		{"", beside(`"mcpServers": {"a": {"disabled": true}}`), "is listed twice"},
		{"", beside(`"permissions": {"deny": ["x"]}`), `"permissions" is not read`},
		{"", beside(`"mcp": {"excluded": ["a"]}`), `"mcp" is not read`},
		{"", beside(`"disabledServers": ["b"]`), `names "b"`},
		{"mcpServers: {a: {command: y}}", entry(`"enabled": false`), "keep one of the two"},
		{"mouse: true\n---\n---\ndeny: [run rm]\n", "", "config.yaml:3: a second document"},
		{"deny: [run rm]\ndeny: [run mv]\n", "", "config.yaml:2: deny is already set"},
		{"profiles:\n  a:\n    deny: [run rm]\n", "", `config.yaml:3: unknown key "deny"`},
		{"deny:\n  run rm *\n  run git push\n", "", "config.yaml:3: this line goes on"},
	} {
		if _, err := loadServers(t, c.settings, c.servers); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
