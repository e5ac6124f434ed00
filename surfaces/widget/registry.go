package widget

import (
	"cmp"
	"slices"
)

// A Registry holds the widgets that a host can draw, by name. The zero
// value is empty. As JSON it has the form in which the protocol publishes one.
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
	Kind  ChildrenKind `json:"kind"`
	Names []string     `json:"value,omitzero"` // for OnlyOf
}

// A ChildrenKind is a rule for children.
type ChildrenKind string

// The rules.
const (
	NoChildren  ChildrenKind = "none"
	AnyChildren ChildrenKind = "any"
	OnlyOf      ChildrenKind = "only_of"
)

func (c Children) allows(name string) bool {
	return c.Kind == AnyChildren || c.Kind == OnlyOf && slices.Contains(c.Names, name)
}

// Add registers a schema under its name, in place of any that had it.
func (r *Registry) Add(s Schema) {
	if r.Widgets == nil {
		r.Widgets = map[string]Schema{}
	}
	s.Children.Kind = cmp.Or(s.Children.Kind, NoChildren)
	r.Widgets[s.Name] = s
}
