package widget

import (
	"encoding/json"
	"strings"
)

// A Type is the tag of a value.
type Type string

// TypeAny is for schemas only, where it matches every value.
const (
	TypeNull   Type = "null"
	TypeBool   Type = "bool"
	TypeNumber Type = "number"
	TypeText   Type = "text"
	TypeList   Type = "list"
	TypeObject Type = "object"
	TypeAction Type = "action"
	TypeAny    Type = "any"
)

func (t Type) isTag() bool {
	switch t {
	case TypeNull, TypeBool, TypeNumber, TypeText, TypeList, TypeObject, TypeAction:
		return true
	}
	return false
}

// A Value is a [Bool], [Number], [Text], [List], [Object] or [Action], or nil
// for null. On its own it encodes as plain JSON.
type Value interface{ tag() Type }

type (
	// Bool is true or false.
	Bool bool
	// Number is any number: there is no integer type.
	Number float64
	// Text is a string.
	Text string
	// List holds values of any types.
	List []Value
	// Object holds values by name.
	Object map[string]Value
	// Action is what a control hands back when it is used. It is data: the
	// host gives the id its meaning.
	Action struct {
		ID      string `json:"id"`
		Payload Value  `json:"payload,omitempty"`
	}
)

func (Bool) tag() Type   { return TypeBool }
func (Number) tag() Type { return TypeNumber }
func (Text) tag() Type   { return TypeText }
func (List) tag() Type   { return TypeList }
func (Object) tag() Type { return TypeObject }
func (Action) tag() Type { return TypeAction }

func typeOf(v Value) Type {
	if v == nil {
		return TypeNull
	}
	return v.tag()
}

type taggedValue struct {
	Type  Type `json:"type"`
	Value any  `json:"value,omitempty"`
}

func tagged(v Value) any {
	out := taggedValue{Type: typeOf(v), Value: v}
	switch v := v.(type) {
	case Number:
		if digits, err := json.Marshal(v); err == nil && !strings.ContainsAny(string(digits), ".e") {
			out.Value = json.Number(string(digits) + ".0")
		}
	case List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = tagged(item)
		}
		out.Value = items
	case Object:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = tagged(member)
		}
		out.Value = members
	case Action:
		members := map[string]any{"id": v.ID, "payload": nil}
		if v.Payload != nil {
			members["payload"] = tagged(v.Payload)
		}
		out.Value = members
	}
	return out
}

// compact returns a prop as it is, unless its plain form would be misread.
func compact(v Value) any {
	data := v
	switch v := v.(type) {
	case Action:
		data = v.Payload
	case Object:
		tag, _ := v["type"].(Text)
		if _, hasID := v["id"]; hasID || Type(tag).isTag() {
			return tagged(v)
		}
	}
	if isPlain(data) {
		return v
	}
	return tagged(v)
}

func isPlain(v Value) bool {
	switch v := v.(type) {
	case List:
		for _, item := range v {
			if !isPlain(item) {
				return false
			}
		}
		return v != nil
	case Object:
		for _, member := range v {
			if !isPlain(member) {
				return false
			}
		}
		return v != nil
	}
	return typeOf(v) != TypeAction
}
