package widget

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/copane/copane/internal/text/jsonfmt"
)

// Parse reads a tree, within the limits. Unknown fields are ignored.
//
// A prop is tagged if it is an object of a known "type" and at most a "value";
// the values in it may be tagged or not. A prop with a text "id" and at most a
// "payload" is an [Action]. Any other is plain JSON, and so is all that it holds.
func Parse(data []byte) (Widget, error) {
	raw, err := decode(data)
	if err != nil {
		return Widget{}, err
	}
	w, err := readWidget(raw, Root, 1, new(int))
	if err == nil {
		err = w.checkLimits()
	}
	if err != nil {
		return Widget{}, err
	}
	return w, nil
}

// maxNesting is more JSON nesting than a tree within MaxDepth can have.
const maxNesting = 5 * MaxDepth

func decode(data []byte) (raw any, err error) {
	switch {
	case len(data) > MaxBytes:
		return nil, &LimitError{"bytes", MaxBytes}
	case jsonfmt.Depth(data) > maxNesting:
		return nil, &LimitError{"depth", MaxDepth}
	}
	if err := json.Unmarshal(data, &raw); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	return raw, nil
}

func readWidget(raw any, at Path, depth int, nodes *int) (Widget, error) {
	if err := countNode(depth, nodes); err != nil {
		return Widget{}, err
	}
	fields, _ := raw.(map[string]any)
	name, named := fields["name"].(string)
	props, propsOK := optional[map[string]any](fields, "props")
	children, childrenOK := optional[[]any](fields, "children")
	switch {
	case !named:
		return Widget{}, fmt.Errorf(`%s: a widget is an object with a "name" that is text`, at)
	case !propsOK:
		return Widget{}, fmt.Errorf(`%s: "props" must be an object, or left out`, at)
	case !childrenOK:
		return Widget{}, fmt.Errorf(`%s: "children" must be a list, or left out`, at)
	}
	w := Widget{Name: name, Props: make(map[string]Value, len(props))}
	for _, prop := range slices.Sorted(maps.Keys(props)) {
		value, err := readProp(props[prop])
		if err != nil {
			return Widget{}, fmt.Errorf("%s: prop %.60q: %w", at, prop, err)
		}
		w.Props[prop] = value
	}
	for i, raw := range children {
		child, err := readWidget(raw, at.Child(i), depth+1, nodes)
		if err != nil {
			return Widget{}, err
		}
		w.Children = append(w.Children, child)
	}
	return w, nil
}

// optional returns a field, and whether it is either absent or a T.
func optional[T any](fields map[string]any, name string) (T, bool) {
	raw, present := fields[name]
	value, ok := raw.(T)
	return value, ok || !present
}

// hasOnly reports whether fields has a text under key, and nothing else but other.
func hasOnly(fields map[string]any, key, other string) (string, bool) {
	text, ok := fields[key].(string)
	_, hasOther := fields[other]
	return text, ok && (len(fields) == 1 || len(fields) == 2 && hasOther)
}

func readProp(raw any) (Value, error) {
	fields, _ := raw.(map[string]any)
	if id, ok := hasOnly(fields, "id", "payload"); ok {
		payload, err := readPlain(fields["payload"], 2)
		return Action{id, payload}, err
	}
	if tag, ok := hasOnly(fields, "type", "value"); ok && Type(tag).isTag() {
		return readTagged(raw, 1)
	}
	return readPlain(raw, 1)
}

func readPlain(raw any, depth int) (Value, error) { return convert(raw, depth, readPlain) }

func readTagged(raw any, depth int) (Value, error) {
	fields, _ := raw.(map[string]any)
	tag, ok := hasOnly(fields, "type", "value")
	switch {
	case !ok:
		return readPlain(raw, depth)
	case !Type(tag).isTag():
		return nil, fmt.Errorf("there is no type %.60q", tag)
	case Type(tag) == TypeAction && depth <= MaxDepth:
		action, _ := fields["value"].(map[string]any)
		id, ok := action["id"].(string)
		if !ok {
			return nil, errors.New(`an action needs an "id" that is text`)
		}
		payload, err := readTagged(action["payload"], depth+1)
		return Action{id, payload}, err
	}
	value, err := convert(fields["value"], depth, readTagged)
	if got := typeOf(value); err == nil && got != Type(tag) {
		return nil, fmt.Errorf("a value tagged %s holds %s", tag, got)
	}
	return value, err
}

// convert makes a value of decoded JSON, and has inner read what that holds.
func convert(raw any, depth int, inner func(any, int) (Value, error)) (_ Value, err error) {
	if depth > MaxDepth {
		return nil, &LimitError{"depth", MaxDepth}
	}
	switch raw := raw.(type) {
	case bool:
		return Bool(raw), nil
	case float64:
		return Number(raw), nil
	case string:
		return Text(raw), nil
	case []any:
		list := make(List, len(raw))
		for i := 0; i < len(raw) && err == nil; i++ {
			list[i], err = inner(raw[i], depth+1)
		}
		return list, err
	case map[string]any:
		object := make(Object, len(raw))
		for name, member := range raw {
			if object[name], err = inner(member, depth+1); err != nil {
				break
			}
		}
		return object, err
	}
	return nil, nil
}
