package provider

import (
	"slices"
	"strings"

	"github.com/copane/copane/surfaces"
)

// callMarkup is what models write before a tool's name. Ollama takes the first name that it finds anywhere in a call,
// so it would read every <tool_call> as one to the tool "call".
const callMarkup = `<tool_calls> <function_calls> functools begin start section {"id" {"type" {"name"`

// nameForOllama returns the tool under a name that Ollama cannot find in that markup.
func (a *attempt) nameForOllama(tool surfaces.Tool, all []surfaces.Tool) surfaces.Tool {
	if !a.has(isOllama) || !strings.Contains(callMarkup, tool.Name) {
		return tool
	}
	alias := tool.Name + "_tool"
	for slices.ContainsFunc(all, func(other surfaces.Tool) bool { return other.Name == alias }) {
		alias += "_"
	}
	a.aliases[tool.Name] = alias
	tool.Description += ` This is the tool "` + tool.Name + `".`
	tool.Name = alias
	return tool
}

// originalName is the name of the tool that was offered under this one.
func (a *attempt) originalName(offered string) string {
	for name, alias := range a.aliases {
		if alias == offered {
			return name
		}
	}
	return offered
}
