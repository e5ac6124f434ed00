package provider

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
)

// maxSchemaDepth ends a schema that refers to itself.
const maxSchemaDepth = 6

// A fullSchema is the part of a JSON Schema that says what shape a value has.
type fullSchema struct {
	Type        json.RawMessage            `json:"type"` // a name, or a list of them
	Description string                     `json:"description"`
	Enum        []json.RawMessage          `json:"enum"`
	Properties  map[string]json.RawMessage `json:"properties"`
	Required    []string                   `json:"required"`
	Items       json.RawMessage            `json:"items"`
	AnyOf       []json.RawMessage          `json:"anyOf"`
	OneOf       []json.RawMessage          `json:"oneOf"`
	Ref         string                     `json:"$ref"`
	Defs        map[string]json.RawMessage `json:"$defs"`
	Definitions map[string]json.RawMessage `json:"definitions"`
}

// A simpleSchema has only what Gemini's strictest API takes. The gate still checks each call against the full one.
type simpleSchema struct {
	Type        string                   `json:"type"`
	Description string                   `json:"description,omitempty"`
	Enum        []string                 `json:"enum,omitempty"`
	Properties  map[string]*simpleSchema `json:"properties,omitempty"`
	Required    []string                 `json:"required,omitempty"`
	Items       *simpleSchema            `json:"items,omitempty"`

	asText bool // the value has no shape that can be told, so the model writes it as JSON in a string
}

func parseSchema(data json.RawMessage) (s fullSchema) {
	_ = json.Unmarshal(data, &s) // a keyword of another type is skipped
	return s
}

// simplify returns nil for parameters that name none, as Gemini refuses an object without properties.
func simplify(parameters json.RawMessage) *simpleSchema {
	root := parseSchema(parameters)
	if simple := root.simple(&root, 0); simple.Type == "object" {
		return simple
	}
	return nil
}

func (s fullSchema) simple(root *fullSchema, depth int) *simpleSchema {
	out := &simpleSchema{Type: s.typeName(), Description: s.Description}
	inner := func(data json.RawMessage) *simpleSchema { return parseSchema(data).simple(root, depth+1) }
	if depth > maxSchemaDepth {
		return out.text()
	}
	if same := s.sameAs(root); same != nil {
		target := inner(same)
		target.Description = strings.TrimSpace(s.Description + " " + target.Description)
		return target
	}
	switch out.Type {
	case "object":
		if len(s.Properties) == 0 {
			return out.text()
		}
		out.Properties = map[string]*simpleSchema{}
		for name, property := range s.Properties {
			out.Properties[name] = inner(property)
		}
		out.Required = slices.DeleteFunc(s.Required, func(name string) bool { return out.Properties[name] == nil })
	case "array":
		out.Items = inner(s.Items)
	case "string":
		for _, value := range s.Enum {
			if text := valueText(value); text != "" {
				out.Enum = append(out.Enum, text)
			}
		}
	case "number", "integer", "boolean":
	default:
		return out.text()
	}
	return out
}

// typeName is the schema's one type besides null, or "".
func (s fullSchema) typeName() string {
	var names []string
	switch {
	case !isSet(s.Type) && len(s.Properties) > 0:
		return "object"
	case !isSet(s.Type) && len(s.Enum) > 0 && s.Enum[0][0] == '"':
		return "string"
	case json.Unmarshal(s.Type, &names) != nil:
		return valueText(s.Type)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "null" })
	if len(names) == 1 {
		return names[0]
	}
	return ""
}

// sameAs returns the schema that this one only stands for: a definition, or its one alternative besides null.
func (s fullSchema) sameAs(root *fullSchema) json.RawMessage {
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		return root.Defs[name]
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		return root.Definitions[name]
	}
	others := slices.DeleteFunc(slices.Concat(s.AnyOf, s.OneOf), func(other json.RawMessage) bool {
		return parseSchema(other).typeName() == "null"
	})
	if len(others) == 1 && s.typeName() == "" {
		return others[0]
	}
	return nil
}

func (s *simpleSchema) text() *simpleSchema {
	description := strings.TrimSpace(s.Description + " Write it as JSON.")
	return &simpleSchema{Type: "string", Description: description, asText: true}
}

// restore turns what was asked for as text back into the values that the tool takes.
func (s *simpleSchema) restore(value json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case s == nil:
	case s.asText && json.Valid([]byte(valueText(value))):
		return json.RawMessage(valueText(value))
	case s.Properties != nil && json.Unmarshal(value, &fields) == nil:
		for name, field := range fields {
			fields[name] = s.Properties[name].restore(field)
		}
		value = jsonfmt.Raw(fields)
	case s.Items != nil && json.Unmarshal(value, &items) == nil:
		for i, item := range items {
			items[i] = s.Items.restore(item)
		}
		value = jsonfmt.Raw(items)
	}
	return value
}
