package widgetset

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/surfaces/widget"
)

// Normalize corrects unambiguous mistakes of shape: "type" for "name", props beside the name, children among the props, a
// null for either, and bare text for a child. Each would otherwise hide the faults under it, or silently lose a prop.
// No widget changes its path, and no value is converted but a long id in a cell, which as a number would be rounded.
func Normalize(tree []byte) []byte {
	return rewrite(tree, func(m *normalizer, raw any) any { return m.widget(raw, 1) })
}

// NormalizeDeltas normalizes the widgets in a list of deltas.
func NormalizeDeltas(deltas []byte) []byte {
	return rewrite(deltas, func(m *normalizer, raw any) any {
		list, _ := raw.([]any)
		for _, item := range list {
			delta, _ := item.(map[string]any)
			if prop, _ := delta["prop"].(string); slices.Contains(cellProps, prop) && delta["value"] != nil {
				delta["value"] = m.cells(delta["value"])
			}
			for _, field := range []string{"widget", "child"} {
				if delta[field] != nil {
					delta[field] = m.widget(delta[field], 1)
				}
			}
		}
		return raw
	})
}

// rewrite leaves what it cannot read for the parser to refuse.
func rewrite(data []byte, normalize func(*normalizer, any) any) []byte {
	var raw any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if len(data) > widget.MaxBytes || !json.Valid(data) || decoder.Decode(&raw) != nil {
		return data
	}
	var m normalizer
	raw = normalize(&m, raw)
	if !m.changed {
		return data
	}
	return jsonfmt.Raw(raw)
}

type normalizer struct{ changed bool }

func (m *normalizer) widget(raw any, depth int) any {
	if text, ok := raw.(string); ok && depth > 1 {
		m.changed = true
		return map[string]any{"name": Text, "props": map[string]any{"body": text}}
	}
	fields, ok := raw.(map[string]any)
	if !ok || depth > widget.MaxDepth {
		return raw
	}
	for _, field := range []string{"props", "children"} {
		if value, present := fields[field]; present && value == nil {
			delete(fields, field)
			m.changed = true
		}
	}
	if props, ok := fields["props"].(map[string]any); ok || fields["props"] == nil {
		all := map[string]any{}
		maps.Copy(all, props)
		m.name(fields, all)
		m.sort(fields, all)
		for _, prop := range cellProps {
			if all[prop] != nil {
				all[prop] = m.cells(all[prop])
			}
		}
		fields["props"] = all
	}
	children, _ := fields["children"].([]any)
	for i, child := range children {
		children[i] = m.widget(child, depth+1)
	}
	return fields
}

// cellProps hold values that are shown as text.
var cellProps = []string{"rows", "items", "options"}

// cells turns each whole number with more digits than a float64 keeps into text.
func (m *normalizer) cells(raw any) any {
	const exactDigits = 15
	switch value := raw.(type) {
	case json.Number:
		digits := strings.TrimPrefix(string(value), "-")
		if len(digits) > exactDigits && !strings.ContainsAny(digits, ".eE") {
			m.changed = true
			return string(value)
		}
	case []any:
		for i := range value {
			value[i] = m.cells(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = m.cells(value[key])
		}
		if _, isText := value["value"].(string); isText && value["type"] == string(widget.TypeNumber) && len(value) == 2 {
			return value["value"] // its tag no longer fits
		}
	}
	return raw
}

// name gives a widget with none an empty one, so that it is listed among the other faults.
func (m *normalizer) name(fields, props map[string]any) {
	name, named := fields["name"].(string)
	kind, _ := fields["type"].(string)
	_, known := registry().Widgets[name]
	if _, typeKnown := registry().Widgets[kind]; known || named && !typeKnown {
		return
	}
	if named && props["name"] == nil {
		props["name"] = name
	}
	fields["name"], m.changed = kind, true
}

// sort moves the children out of the props, and the props in. Any other stray
// list is content too, so it goes where it will be reported.
func (m *normalizer) sort(fields, props map[string]any) {
	if children, ok := props["children"].([]any); ok && fields["children"] == nil {
		fields["children"], m.changed = children, true
		delete(props, "children")
	}
	name, _ := fields["name"].(string)
	for field, value := range fields {
		_, declared := registry().Widgets[name].Props[field]
		_, isList := value.([]any)
		if (declared || isList) && field != "name" && field != "children" && props[field] == nil && value != nil {
			props[field], m.changed = value, true
		}
	}
}
