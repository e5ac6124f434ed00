package appsview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A param is a property of an action's schema.
type param struct {
	name, kind, about string
	required          bool
	initial           json.RawMessage
}

// paramsOf lists the required params first. It skips what it cannot read, as the gate checks the params anyway.
func paramsOf(input json.RawMessage) []param {
	var schema struct {
		Required   []string
		Properties map[string]struct {
			Type, Description string
			Enum              []json.RawMessage
			Default           json.RawMessage
		}
	}
	_ = json.Unmarshal(input, &schema)
	var required, optional []param
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		p := param{name, property.Type, property.Description, slices.Contains(schema.Required, name), property.Default}
		if len(property.Enum) > 0 {
			p.about = strings.TrimSpace(fmt.Sprintf("%s %s", p.about, property.Enum))
		}
		if p.required {
			required = append(required, p)
		} else {
			optional = append(optional, p)
		}
	}
	return append(required, optional...)
}

func (p param) label() string {
	if !p.required {
		return p.name + "?: " + cmp.Or(p.kind, "any")
	}
	return p.name + ": " + cmp.Or(p.kind, "any")
}

func paramLines(params []param) string {
	var lines []string
	for _, p := range params {
		lines = append(lines, p.label()+"  "+p.about)
	}
	return strings.Join(lines, "\n")
}

// value types an answer as the schema says. What does not parse goes as text, for the gate to refuse.
func (p param) value(answer string) json.RawMessage {
	if p.kind != "string" && json.Valid([]byte(answer)) {
		return json.RawMessage(answer)
	}
	text, _ := json.Marshal(answer) // a string always encodes
	return text
}

// skeleton is the params as the editor first gets them.
func skeleton(params []param) string {
	values := map[string]json.RawMessage{}
	for _, p := range params {
		values[p.name] = p.initial
		if p.initial == nil && p.required {
			values[p.name] = p.value("")
		}
	}
	text, _ := json.MarshalIndent(values, "", "  ") // each value is valid JSON, or nil for null
	return string(text) + "\n"
}
