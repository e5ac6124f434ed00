package persona

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/agent/definition"
	"github.com/copane/copane/surfaces"
)

// voicePrompt is the part of the prompt that only a voice agent has.
func (a *agent) voicePrompt() string {
	if !a.Spoken() {
		return ""
	}
	var b strings.Builder
	b.WriteString("\nYour replies are read aloud: keep to short, plain sentences. Code and tables are shown, but not spoken.\n")
	if a.Voice.Language != "" {
		fmt.Fprintf(&b, "Speak the language whose code is %s.\n", a.Voice.Language)
	}
	if a.Voice.FirstMessage != "" {
		fmt.Fprintf(&b, "You opened the conversation with: %q\n", a.Voice.FirstMessage)
	}
	if len(a.Voice.Procedures) > 0 {
		fmt.Fprintf(&b, "Procedures (when one applies, get it with %s first, and follow it):\n", definition.ProcedureTool)
	}
	for _, p := range a.Voice.Procedures {
		if when := strings.Join(strings.Fields(p.ActivationDescription), " "); when != "" {
			fmt.Fprintf(&b, "- %s: %s\n", p.Key, when)
		}
	}
	return b.String()
}

func (a *agent) procedureSurface() surfaces.Surface {
	if !a.Spoken() || len(a.Voice.Procedures) == 0 {
		return surfaces.Surface{}
	}
	var keys []string
	for _, p := range a.Voice.Procedures {
		keys = append(keys, p.Key)
	}
	choices, _ := json.Marshal(keys) // strings always encode
	return surfaces.Surface{ID: "procedures", Actions: []surfaces.Action{{
		ID: definition.ProcedureTool, Effect: surfaces.EffectView, Tool: true, Description: "Get the instructions of a procedure.",
		Input: fmt.Appendf(nil, `{"type":"object","properties":{"key":{"type":"string","enum":%s},"page":{"type":"integer","minimum":1,"maximum":999}},
			"required":["key"],"additionalProperties":false}`, choices),
		Run: func(_ context.Context, call *surfaces.Call) (any, error) {
			var params struct {
				Key  string
				Page int
			}
			if err := call.Decode(&params); err != nil {
				return nil, err
			}
			call.Summarize(params.Key)
			text := procedureText(a.Voice.Procedures[slices.Index(keys, params.Key)])
			return page(call.Mask(text), max(params.Page, 1)), nil
		},
	}}}
}

func procedureText(p config.Procedure) string {
	text := "# " + p.Name + "\n\n" + p.Instructions
	if len(p.ToolAliases) > 0 {
		text += "\n\nIts tools: " + strings.Join(p.ToolAliases, ", ")
	}
	if len(p.Subprocedures) > 0 {
		text += "\n\nLoad these procedures when it calls for them: " + strings.Join(p.Subprocedures, ", ")
	}
	return text
}

// aliased returns a voice agent's functions under their aliases, and anyone else's as they are.
func (a *agent) aliased(functions surfaces.Surface) surfaces.Surface {
	if !a.Spoken() {
		return functions
	}
	own := functions.Actions
	functions.Actions = nil
	for _, alias := range a.Voice.Tools {
		if i := slices.IndexFunc(own, func(f surfaces.Action) bool { return f.ID == config.FunctionTool(alias.Function) }); i >= 0 {
			functions.Actions = append(functions.Actions, a.alias(alias, own[i]))
		}
	}
	return functions
}

func (a *agent) alias(alias config.Alias, action surfaces.Action) surfaces.Action {
	input, output := alias.Renames()
	back := map[string]string{}
	for parameter, argument := range input {
		back[argument] = parameter
	}
	action.ID, action.AliasOf, action.Input = alias.Alias, action.ID, renameSchema(action.Input, input)
	f := a.Functions[alias.Function]
	action.Plan = planFunction(f, func(ctx context.Context, call *surfaces.Call) (any, error) {
		var given map[string]json.RawMessage
		_ = json.Unmarshal(call.Params, &given) // the gate has checked it
		for name := range given {
			if argument, hidden := input[name]; hidden && back[name] == "" { // it would reach the function unchecked
				return nil, fmt.Errorf("there is no argument %q; use %q", name, argument)
			}
		}
		answer, err := a.invoke(ctx, f, rename(call.Params, back))
		if err != nil {
			return nil, err
		}
		return rename(answer, output), nil
	})
	return action
}

// rename changes the top-level keys of an object. Any other value stays as it is.
func rename(object json.RawMessage, names map[string]string) json.RawMessage {
	var fields map[string]json.RawMessage
	if len(names) == 0 || json.Unmarshal(object, &fields) != nil || fields == nil {
		return object
	}
	renamed := map[string]json.RawMessage{}
	for name, value := range fields {
		if to, ok := names[name]; ok {
			renamed[to] = value
		} else if renamed[name] == nil {
			renamed[name] = value
		}
	}
	data, _ := json.Marshal(renamed) // each value was decoded just now
	return data
}

// renameSchema takes a schema that loading the function has checked.
func renameSchema(schema json.RawMessage, names map[string]string) json.RawMessage {
	var keywords map[string]json.RawMessage
	if len(names) == 0 || json.Unmarshal(schema, &keywords) != nil {
		return schema
	}
	keywords["properties"] = rename(keywords["properties"], names)
	var required []string
	if json.Unmarshal(keywords["required"], &required) == nil {
		for i, name := range required {
			if to, ok := names[name]; ok {
				required[i] = to
			}
		}
		keywords["required"], _ = json.Marshal(required)
	}
	data, _ := json.Marshal(keywords)
	return data
}
