package widget

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A Registry holds the widgets that a host can draw, by name. The zero value is empty.
type Registry struct {
	Widgets map[string]Schema `json:"widgets"`
}

// A Schema says what a widget takes.
type Schema struct {
	Name        string          `json:"name"`
	Description string          `json:"description"` // for the agent
	Props       map[string]Prop `json:"props,omitempty"`
	Children    Children        `json:"children"`
	// AllowExtraProps lets props that are not declared through unchecked.
	AllowExtraProps bool `json:"allow_extra_props"`
}

// A Prop declares one prop.
type Prop struct {
	Type     Type `json:"ty"`
	Required bool `json:"required"`
}

// Children says which widgets may be children. The zero value allows none.
type Children struct {
	Any  bool
	Only []string // used unless Any is set
}

func (c Children) allows(name string) bool { return c.Any || slices.Contains(c.Only, name) }

// Add registers a schema under its name, in place of any that had it.
func (r *Registry) Add(s Schema) {
	if r.Widgets == nil {
		r.Widgets = map[string]Schema{}
	}
	r.Widgets[s.Name] = s
}

// UnmarshalJSON refuses a registry without "widgets".
func (r *Registry) UnmarshalJSON(data []byte) error {
	type fields Registry
	return unmarshalWith(data, (*fields)(r), "widgets")
}

// UnmarshalJSON refuses a schema that lacks a required field or has an unknown type.
func (s *Schema) UnmarshalJSON(data []byte) error {
	type fields Schema
	err := unmarshalWith(data, (*fields)(s), "name", "description", "children")
	for name, prop := range s.Props {
		if !prop.Type.isTag() && prop.Type != TypeAny {
			err = cmp.Or(err, fmt.Errorf("prop %q of %s: there is no type %q", name, s.Name, prop.Type))
		}
	}
	return err
}

func unmarshalWith(data []byte, into any, required ...string) error {
	var present map[string]json.RawMessage
	if err := json.Unmarshal(data, &present); err != nil {
		return err
	}
	for _, name := range required {
		if value := present[name]; value == nil || string(value) == "null" {
			return fmt.Errorf("the field %q is missing", name)
		}
	}
	return json.Unmarshal(data, into)
}

type wireChildren struct {
	Kind  string   `json:"kind"`
	Value []string `json:"value,omitzero"`
}

// MarshalJSON writes the kind "none", "any" or "only_of".
func (c Children) MarshalJSON() ([]byte, error) {
	switch {
	case c.Any:
		return json.Marshal(wireChildren{Kind: "any"})
	case c.Only != nil:
		return json.Marshal(wireChildren{"only_of", c.Only})
	}
	return json.Marshal(wireChildren{Kind: "none"})
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Children) UnmarshalJSON(data []byte) error {
	var wire wireChildren
	switch err := json.Unmarshal(data, &wire); {
	case err != nil:
		return err
	case wire.Kind == "none", wire.Kind == "any":
		*c = Children{Any: wire.Kind == "any"}
	case wire.Kind == "only_of" && wire.Value != nil:
		*c = Children{Only: wire.Value}
	default:
		return errors.New(`children are of the kind "none", "any", or "only_of" with a list of names`)
	}
	return nil
}
