package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

const (
	maxValueBytes = 4 << 20
	maxValueDepth = 1000
	maxLineRunes  = 500
)

func errTooLarge() error {
	return fmt.Errorf("it is over %d MB as JSON: keep it in a file, and pass the path", maxValueBytes>>20)
}

// checkSize subtracts from room a lower bound of the value's size as JSON. The encoder cannot be interrupted, and a small
// value may hold the same list a great many times.
func checkSize(value starlark.Value, depth int, room *int) error {
	text, _ := value.(starlark.String)
	*room -= 1 + len(text)
	switch {
	case *room < 0:
		return errTooLarge()
	case depth > maxValueDepth:
		return fmt.Errorf("it holds itself, or is nested over %d deep", maxValueDepth)
	}
	items, ok := value.(starlark.Iterable)
	if !ok {
		return nil
	}
	dict, _ := value.(*starlark.Dict)
	for item := range starlark.Elements(items) {
		err := checkSize(item, depth+1, room)
		if dict != nil && err == nil {
			inner, _, _ := dict.Get(item) // it is one of its keys
			err = checkSize(inner, depth+1, room)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func toJSON(value starlark.Value) (json.RawMessage, error) {
	if err := checkSize(value, 1, new(maxValueBytes)); err != nil {
		return nil, err
	}
	encoded, err := starlark.Call(&starlark.Thread{}, starjson.Module.Members["encode"], starlark.Tuple{value}, nil)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json.encode: "))
	}
	text, _ := starlark.AsString(encoded)
	if len(text) > maxValueBytes {
		return nil, errTooLarge()
	}
	return json.RawMessage(text), nil
}

// fromJSON makes a value that shares nothing with any other. No data is None.
func fromJSON(data json.RawMessage) (starlark.Value, error) {
	if len(data) == 0 {
		return starlark.None, nil
	}
	return starlark.Call(&starlark.Thread{}, starjson.Module.Members["decode"], starlark.Tuple{starlark.String(data)}, nil)
}

func quote(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}

func newStruct(kind string, fields starlark.StringDict) starlark.Value {
	return starlarkstruct.FromStringDict(starlark.String(kind), fields)
}

// asText is a string itself, and any other value as JSON.
func asText(value starlark.Value) (string, error) {
	if text, ok := starlark.AsString(value); ok {
		return text, nil
	}
	data, err := toJSON(value)
	return string(data), err
}

func oneLine(text string) string {
	return fmt.Sprintf("%.*s", maxLineRunes, strings.Join(strings.Fields(fmt.Sprintf("%.*s", 4*maxLineRunes, text)), " "))
}

// opaque is what the values that only the engine makes have in common.
type opaque struct{}

func (opaque) Freeze()               {}
func (opaque) Truth() starlark.Bool  { return true }
func (opaque) Hash() (uint32, error) { return 0, nil }
