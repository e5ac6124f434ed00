package acp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/safety/shell"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
)

// A report is what the agent has said so far of one of its own tool calls.
type report struct {
	name, title         string
	kind                wire.ToolKind
	status              wire.ToolCallStatus
	locations           []wire.ToolCallLocation
	content             []wire.ToolCallContent
	input, output, meta json.RawMessage
}

// label is the name on a call's row.
func (r report) label() string {
	if r.kind == "" || r.kind == wire.ToolKindOther {
		return truncate.Shorten(cmp.Or(r.name, r.title, "tool"), summaryChars)
	}
	return string(r.kind)
}

// field returns the first of the named strings that the call's input has.
func (r report) field(names ...string) (text string) {
	var input map[string]json.RawMessage
	_ = json.Unmarshal(r.input, &input) // ACP leaves its shape to the agent
	for _, name := range names {
		if json.Unmarshal(input[name], &text) == nil && text != "" {
			break
		}
	}
	return text
}

// hasOnly reports whether the call's input has no fields but these. One that is null or false does not count.
func (r report) hasOnly(names ...string) bool {
	var input map[string]json.RawMessage
	_ = json.Unmarshal(r.input, &input) // ACP leaves its shape to the agent
	for name, value := range input {
		if !slices.Contains(names, name) && string(value) != "null" && string(value) != "false" {
			return false
		}
	}
	return true
}

// replacesAll reports whether an edit changes every match, which its diff does not show.
func (r report) replacesAll() bool {
	var input struct {
		Snake bool `json:"replace_all"`
		Camel bool `json:"replaceAll"`
	}
	_ = json.Unmarshal(r.input, &input) // ACP leaves its shape to the agent
	return input.Snake || input.Camel
}

// toolOf returns the tool of an MCP server that the call is of, or "". A title
// may be the model's own words, so it counts only on a call of no particular kind.
func (r report) toolOf(server string) string {
	if tool := r.field("tool"); r.kind == wire.ToolKindExecute && r.field("server") == server { // Codex
		titled := r.title == server+": "+tool || r.title == "mcp."+server+"."+tool
		if titled && r.hasOnly("server", "tool", "arguments") {
			return tool
		}
	}
	if r.kind != "" && r.kind != wire.ToolKindOther {
		return ""
	}
	var meta struct {
		Gemini struct {
			MCP struct {
				Server string `json:"server_name"`
				Tool   string `json:"tool_name"`
			}
		} `json:"gemini-cli"`
	}
	if json.Unmarshal(r.meta, &meta) == nil && meta.Gemini.MCP.Server != "" {
		if meta.Gemini.MCP.Server != server {
			return ""
		}
		return meta.Gemini.MCP.Tool
	}
	name := cmp.Or(r.name, r.title)
	for _, prefix := range []string{"mcp__" + server + "__", server + "_"} {
		if tool, ok := strings.CutPrefix(name, prefix); ok {
			return tool
		}
	}
	if tool, ok := strings.CutSuffix(name, " ("+server+" MCP Server)"); ok {
		return tool
	}
	return ""
}

func (r report) command() string {
	var input struct{ Command []string }
	if json.Unmarshal(r.input, &input) == nil && len(input.Command) > 0 {
		return shellLine(input.Command)
	}
	return r.field("command")
}

// shellLine takes the script out of "sh -c script", as that is what the user should read.
func shellLine(words []string) string {
	if len(words) == 3 && slices.Contains([]string{"sh", "bash", "/bin/sh", "/bin/bash", "/usr/bin/bash"}, words[0]) &&
		(words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return quoteWords(words...)
}

func quoteWords(texts ...string) string {
	words := make([]shell.Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return shell.Join(words)
}

func (r report) diffs() (diffs []wire.ToolCallContentDiff) {
	for _, content := range r.content {
		if content.Diff != nil {
			diffs = append(diffs, *content.Diff)
		}
	}
	return diffs
}

// paths returns every file that the call names, once each.
func (r report) paths() (paths []string) {
	add := func(path string) {
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, diff := range r.diffs() {
		add(diff.Path)
	}
	for _, location := range r.locations {
		add(location.Path)
	}
	add(r.field("path", "file_path", "filePath", "filepath"))
	return paths
}

// said is the call's outcome in the agent's words.
func (r report) said() string {
	var parts []string
	for _, content := range r.content {
		if content.Content != nil {
			parts = append(parts, textOf(content.Content.Content))
		}
	}
	return cmp.Or(strings.Join(parts, "\n"), session.ToolResult{Result: r.output}.Text())
}
