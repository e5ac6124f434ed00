package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.starlark.net/starlark"
)

// A schema is a JSON Schema, given as a dict. The zero schema passes anything.
type schema struct {
	source   json.RawMessage
	resolved *jsonschema.Resolved
}

func (s *schema) Unpack(value starlark.Value) error {
	if _, ok := value.(*starlark.Dict); !ok {
		return fmt.Errorf(`got %s, want a JSON Schema such as {"type": "array"}`, value.Type())
	}
	source, err := toJSON(value)
	if err == nil {
		*s, err = parseSchema(source)
	}
	return err
}

func parseSchema(source json.RawMessage) (schema, error) {
	if source == nil {
		return schema{}, nil
	}
	var tree jsonschema.Schema
	if err := json.Unmarshal(source, &tree); err != nil {
		return schema{}, fmt.Errorf("not a JSON Schema: %w", err)
	}
	switch tree.Type {
	case "", "null", "boolean", "object", "array", "number", "integer", "string":
	default:
		return schema{}, fmt.Errorf("%q is not a JSON type: use object, array, string, number, integer, boolean or null", tree.Type)
	}
	resolved, err := tree.Resolve(nil)
	if err != nil {
		return schema{}, fmt.Errorf("not a JSON Schema: %w", err)
	}
	return schema{source, resolved}, nil
}

func (s schema) given() bool { return s.source != nil }

func (s schema) check(data json.RawMessage) error {
	if !s.given() {
		return nil
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return errors.New("it is not JSON")
	}
	if err := s.resolved.Validate(value); err != nil {
		// The validator quotes the whole value, and says what is wrong after it.
		problem := []rune(strings.NewReplacer("validating root: ", "", "<invalid reflect.Value>", "null").Replace(err.Error()))
		if half := maxLineRunes / 2; len(problem) > maxLineRunes {
			return errors.New(string(problem[:half]) + " … " + string(problem[len(problem)-half:]))
		}
		return errors.New(string(problem))
	}
	return nil
}

// read takes typed text as JSON if it then fits, and otherwise as a string.
func (s schema) read(text string) (json.RawMessage, error) {
	if !s.given() || !json.Valid([]byte(text)) {
		return quote(text), s.check(quote(text))
	}
	err := s.check(json.RawMessage(text))
	if err != nil && s.check(quote(text)) == nil {
		return quote(text), nil
	}
	return json.RawMessage(text), err
}
