// Package oui holds the pure functions of the OUI protocol. Its peers are
// written in JavaScript, so lengths count UTF-16 units, objects keep
// JavaScript's key order, and numbers print as JavaScript prints them.
package oui

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Value is JSON: nil, bool, Number, string, []Value or *Object.
type Value = any

// A Number is a JSON number as it was written.
type Number string

// Float is the nearest float64, which is infinite if the number overflows.
func (n Number) Float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64)
	return f
}

// An Object is a JSON object that keeps its order. A nil one reads as empty.
type Object struct {
	keys   []string
	values map[string]Value
}

// AsObject returns v if it is an object, else nil.
func AsObject(v Value) *Object {
	o, _ := v.(*Object)
	return o
}

// Set adds a member, or replaces its value in place.
func (o *Object) Set(key string, v Value) {
	if o.values == nil {
		o.values = map[string]Value{}
	}
	if !o.Has(key) {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
}

// Has reports whether the member is there, even if it is null.
func (o *Object) Has(key string) bool {
	if o == nil {
		return false
	}
	_, ok := o.values[key]
	return ok
}

// Get returns a member, or nil.
func (o *Object) Get(key string) Value {
	if o == nil {
		return nil
	}
	return o.values[key]
}

// Object returns a member that is an object, or nil.
func (o *Object) Object(key string) *Object { return AsObject(o.Get(key)) }

// List returns a member that is a list, or nil.
func (o *Object) List(key string) []Value {
	list, _ := o.Get(key).([]Value)
	return list
}

// Text returns a member that is a string, or "".
func (o *Object) Text(key string) string {
	text, _ := o.Get(key).(string)
	return text
}

// Len counts the members.
func (o *Object) Len() int {
	if o == nil {
		return 0
	}
	return len(o.keys)
}

// All yields array indices in numeric order, then the other keys as they were added.
func (o *Object) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, key := range o.sorted(indicesFirst) {
			if !yield(key, o.values[key]) {
				return
			}
		}
	}
}

func (o *Object) sorted(order func(a, b string) int) []string {
	if o == nil {
		return nil
	}
	if slices.IsSortedFunc(o.keys, order) {
		return o.keys
	}
	return slices.SortedStableFunc(slices.Values(o.keys), order)
}

const notAnIndex = math.MaxUint32

func indicesFirst(a, b string) int { return cmp.Compare(arrayIndex(a), arrayIndex(b)) }

func arrayIndex(key string) uint64 {
	if key == "" || key[0] < '0' || key[0] > '9' || key != "0" && strings.HasPrefix(key, "0") {
		return notAnIndex
	}
	n, err := strconv.ParseUint(key, 10, 32)
	if err != nil {
		return notAnIndex
	}
	return n
}

// Plain converts v to what encoding/json would have decoded.
func Plain(v Value) any {
	switch v := v.(type) {
	case Number:
		return v.Float()
	case []Value:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Plain(item)
		}
		return list
	case *Object:
		members := make(map[string]any, v.Len())
		for key, member := range v.values {
			members[key] = Plain(member)
		}
		return members
	}
	return v
}

// At returns the part of v that an RFC 6901 pointer names.
func At(v Value, pointer string) (part Value, found bool, err error) {
	if pointer == "" {
		return v, true, nil
	}
	if pointer[0] != '/' {
		return nil, false, errors.New(`a JSON Pointer is empty or starts with "/"`)
	}
	for step := range strings.SplitSeq(pointer[1:], "/") {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		if list, ok := v.([]Value); ok && arrayIndex(step) < uint64(len(list)) {
			v = list[arrayIndex(step)]
		} else if AsObject(v).Has(step) {
			v = AsObject(v).Get(step)
		} else {
			return nil, false, nil
		}
	}
	return v, true, nil
}

func pointerStep(key string) string {
	return "/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}
