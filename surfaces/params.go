package surfaces

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces/internal/oui"
)

// problemRunes bounds a validator's message, which quotes the whole value.
const problemRunes = 300

type schema struct {
	tree     *oui.Object
	resolved *jsonschema.Resolved
}

func compile(a Action) (*schema, error) {
	tree, err := oui.Parse(a.Input)
	if err != nil {
		return nil, err
	}
	resolved, err := resolve(a.Input)
	if err != nil && a.ChecksParams {
		resolved, err = resolve(json.RawMessage("{}"))
	}
	return &schema{oui.AsObject(tree), resolved}, err
}

func resolve(input json.RawMessage) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(input, &s); err != nil {
		return nil, err
	}
	return s.Resolve(nil)
}

// validate returns the params as the handler will get them. If lenient, an
// optional param that is null counts as absent.
func (a *action) validate(raw json.RawMessage, lenient bool) (*oui.Object, error) {
	s, err := a.schema()
	if err != nil {
		return nil, failure(CodeExecution, "%s cannot be used, as its input schema is faulty: %v", a.ID, err)
	}
	params, err := parseParams(raw)
	if err == nil {
		params, err = tidyObject(params, s.tree, lenient)
	}
	if err == nil && a.strict {
		err = checkListed(params, s.tree)
	}
	if err == nil {
		err = s.resolved.Validate(oui.Plain(params))
	}
	if err != nil {
		return nil, failure(CodeInvalidParams, "Invalid params for %s: %s. It takes: %s.", a.ID, problem(err), oui.SummarizeInput(s.tree))
	}
	return params, nil
}

// checkListed names each param that the schema does not list.
func checkListed(params, schema *oui.Object) error {
	if names := unlisted(params, schema, ""); len(names) > 0 {
		return fmt.Errorf("unknown param %s, so nothing was done", listOf(names, strconv.Quote))
	}
	return nil
}

// unlisted returns the paths of the members that have no place in the schema, such as "actions[0].id".
func unlisted(value oui.Value, schema *oui.Object, at string) (paths []string) {
	switch value := value.(type) {
	case *oui.Object:
		properties := schema.Object("properties")
		if properties == nil {
			return nil
		}
		for name, member := range value.All() {
			path := strings.TrimPrefix(at+".", ".") + oui.Clip(name, 80)
			if !properties.Has(name) {
				paths = append(paths, path)
			}
			paths = append(paths, unlisted(member, properties.Object(name), path)...)
		}
	case []oui.Value:
		for i := 0; i < len(value) && schema.Has("items"); i++ {
			paths = append(paths, unlisted(value[i], schema.Object("items"), fmt.Sprintf("%s[%d]", at, i))...)
		}
	}
	return paths
}

func parseParams(raw json.RawMessage) (*oui.Object, error) {
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		return &oui.Object{}, nil
	}
	value, err := oui.ParseExact(raw)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON (%w)", err)
	}
	if oui.AsObject(value) == nil {
		return nil, errors.New("they must be one JSON object")
	}
	return oui.AsObject(value), nil
}

// tidyObject drops optional nulls. It also refuses a name that differs from a
// declared one only in case: the schema would pass it unchecked, and
// encoding/json would then take it for the declared one.
func tidyObject(object, schema *oui.Object, lenient bool) (*oui.Object, error) {
	properties, tidied := schema.Object("properties"), &oui.Object{}
	for name, value := range object.All() {
		if declared := misspelling(name, properties); declared != "" {
			return nil, fmt.Errorf("%q must be spelled %q", name, declared)
		}
		if value == nil && lenient && !oui.Requires(schema, name) && refusesNull(properties.Object(name)) {
			continue
		}
		value, err := tidy(value, properties.Object(name), lenient)
		if err != nil {
			return nil, err
		}
		tidied.Set(name, value)
	}
	return tidied, nil
}

// misspelling returns the declared name that differs from name only in case, or "".
func misspelling(name string, properties *oui.Object) string {
	if properties.Has(name) {
		return ""
	}
	for declared := range properties.All() {
		if strings.EqualFold(name, declared) {
			return declared
		}
	}
	return ""
}

// unquoted reads an object or a list that came as a string of JSON, as some servers send them.
func unquoted(text string, schema *oui.Object) oui.Value {
	if wanted := schema.Text("type"); wanted == "object" || wanted == "array" {
		if value, err := oui.Parse([]byte(text)); err == nil && value != nil {
			return value
		}
	}
	return text
}

func tidy(value oui.Value, schema *oui.Object, lenient bool) (_ oui.Value, err error) {
	if schema == nil {
		return value, nil
	}
	if text, ok := value.(string); ok && lenient {
		value = unquoted(text, schema)
	}
	switch value := value.(type) {
	case *oui.Object:
		return tidyObject(value, schema, lenient)
	case []oui.Value:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = tidy(value[i], schema.Object("items"), lenient)
		}
	}
	return value, err
}

func refusesNull(schema *oui.Object) bool {
	shapes := slices.Concat(schema.List("anyOf"), schema.List("oneOf"))
	switch {
	case schema.Has("enum"):
		return !slices.Contains(schema.List("enum"), nil)
	case schema.Has("type"):
		return schema.Text("type") != "null" && !slices.Contains(schema.List("type"), "null")
	case len(shapes) > 0:
		return !slices.ContainsFunc(shapes, func(shape oui.Value) bool { return !refusesNull(oui.AsObject(shape)) })
	}
	return schema.Has("$ref") || schema.Get("const") != nil
}

// problem rewrites "validating root: validating /properties/a: type: …" as "a: type: …".
func problem(err error) string {
	text, place := err.Error(), ""
	for {
		rest, ok := strings.CutPrefix(text, "validating ")
		if !ok {
			break
		}
		place, text, _ = strings.Cut(rest, ": ")
	}
	text = strings.NewReplacer("required: missing properties:", "missing", "<invalid reflect.Value>", "null").Replace(text)
	if head, tail, cut := truncate.Ends(text, problemRunes, 2); cut {
		text = head + truncate.Ellipsis + tail
	}
	if name, ok := strings.CutPrefix(place, "/properties/"); ok {
		return strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(name) + ": " + text
	}
	return text
}
