package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	starjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
)

const (
	maxValueBytes = 4 << 20
	maxLineRunes  = 500
)

func toJSON(value starlark.Value) (json.RawMessage, error) {
	encoded, err := starlark.Call(&starlark.Thread{}, starjson.Module.Members["encode"], starlark.Tuple{value}, nil)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "json.encode: "))
	}
	text, _ := starlark.AsString(encoded)
	if len(text) > maxValueBytes {
		return nil, fmt.Errorf("it is over %d MB as JSON: keep it in a file, and pass the path", maxValueBytes>>20)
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

// A span is a number of seconds, or text such as "5m".
type span time.Duration

func (s *span) Unpack(value starlark.Value) error {
	d := time.Duration(-1)
	if text, ok := starlark.AsString(value); ok {
		if parsed, err := time.ParseDuration(text); err == nil {
			d = parsed
		}
	} else if seconds, ok := starlark.AsFloat(value); ok && seconds >= 0 {
		d = time.Duration(math.Min(seconds, 1e9) * float64(time.Second))
	}
	if d < 0 {
		return fmt.Errorf(`got %s, want seconds or text such as "5m"`, value)
	}
	*s = span(max(d, 1)) // zero stands for none
	return nil
}

// An instant is a deadline in Unix milliseconds.
type instant time.Time

func (i *instant) Unpack(value starlark.Value) error {
	var milliseconds int64
	if starlark.AsInt(value, &milliseconds) != nil || milliseconds < 0 {
		return fmt.Errorf("got %s, want Unix milliseconds such as ctx.deadline - 60000", value)
	}
	*i = instant(time.UnixMilli(milliseconds))
	return nil
}

// A limit is the timeout and deadline that every wait takes.
type limit struct {
	timeout  span
	deadline instant
}

// with adds the limit's parameters to those for [starlark.UnpackArgs].
func (l *limit) with(pairs ...any) []any {
	return append(pairs, "timeout??", &l.timeout, "deadline??", &l.deadline)
}

// end is the earlier of the two, or zero.
func (l limit) end() time.Time {
	end := time.Time(l.deadline)
	if soon := time.Now().Add(time.Duration(l.timeout)); l.timeout > 0 && (end.IsZero() || soon.Before(end)) {
		return soon
	}
	return end
}

// opaque is what the values that only the engine makes have in common.
type opaque struct{}

func (opaque) Freeze()               {}
func (opaque) Truth() starlark.Bool  { return true }
func (opaque) Hash() (uint32, error) { return 0, nil }
