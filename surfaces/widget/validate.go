package widget

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An ErrorKind is one of the five ways in which a tree can be invalid.
type ErrorKind string

// Each kind sets Path, and the fields of an [Error] named beside it.
const (
	UnknownWidget   ErrorKind = "unknown_widget"   // Name
	MissingProp     ErrorKind = "missing_prop"     // Widget, Prop
	WrongPropType   ErrorKind = "wrong_prop_type"  // Widget, Prop, Expected, Got
	ExtraProp       ErrorKind = "extra_prop"       // Widget, Prop
	DisallowedChild ErrorKind = "disallowed_child" // Parent, Child; Path is the child's
)

// An Error is one fault in a tree.
type Error struct {
	Kind     ErrorKind `json:"kind"`
	Name     string    `json:"name,omitempty"`
	Widget   string    `json:"widget,omitempty"`
	Prop     string    `json:"prop,omitempty"`
	Expected Type      `json:"expected,omitempty"`
	Got      Type      `json:"got,omitempty"`
	Parent   string    `json:"parent,omitempty"`
	Child    string    `json:"child,omitempty"`
	Path     Path      `json:"path"`
}

// Error gives the kind, the place and the fault, on one line.
func (e Error) Error() string {
	var what string
	switch e.Kind {
	case UnknownWidget:
		what = fmt.Sprintf("there is no widget %.60q", e.Name)
	case MissingProp:
		what = fmt.Sprintf("%s needs the prop %q", e.Widget, e.Prop)
	case WrongPropType:
		what = fmt.Sprintf("%q of %s must be %s, not %s", e.Prop, e.Widget, e.Expected, e.Got)
	case ExtraProp:
		what = fmt.Sprintf("%s has no prop %.60q", e.Widget, e.Prop)
	case DisallowedChild:
		what = fmt.Sprintf("%s cannot hold %.60q", e.Parent, e.Child)
	}
	return fmt.Sprintf("%s at %s: %s", e.Kind, e.Path, what)
}

// Errors is all that is wrong with a tree.
type Errors []Error

// Error gives a line for each.
func (errs Errors) Error() string {
	lines := make([]string, len(errs))
	for i, e := range errs {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// Validate returns every fault, depth first and parent first, or none for a
// valid tree. It looks neither under an unknown widget nor inside a value.
func (r *Registry) Validate(w Widget) Errors { return r.validate(nil, w, Root) }

func (r *Registry) validate(errs Errors, w Widget, at Path) Errors {
	schema, known := r.Widgets[w.Name]
	if !known {
		return append(errs, Error{Kind: UnknownWidget, Name: w.Name, Path: at})
	}
	errs = schema.validateProps(errs, w, at)
	for i, child := range w.Children {
		if !schema.Children.allows(child.Name) {
			errs = append(errs, Error{Kind: DisallowedChild, Parent: w.Name, Child: child.Name, Path: at.Child(i)})
		}
		errs = r.validate(errs, child, at.Child(i))
	}
	return errs
}

func (s Schema) validateProps(errs Errors, w Widget, at Path) Errors {
	for _, name := range slices.Sorted(maps.Keys(s.Props)) {
		if _, present := w.Props[name]; s.Props[name].Required && !present {
			errs = append(errs, Error{Kind: MissingProp, Widget: w.Name, Prop: name, Path: at})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.Props)) {
		prop, declared := s.Props[name]
		switch got := typeOf(w.Props[name]); {
		case !declared && !s.AllowExtraProps:
			errs = append(errs, Error{Kind: ExtraProp, Widget: w.Name, Prop: name, Path: at})
		case declared && prop.Type != TypeAny && prop.Type != got:
			errs = append(errs, Error{Kind: WrongPropType, Widget: w.Name, Prop: name, Expected: prop.Type, Got: got, Path: at})
		}
	}
	return errs
}
