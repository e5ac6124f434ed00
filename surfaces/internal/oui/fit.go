package oui

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Cut records one place where a value was shortened.
type Cut struct {
	Surface     string `json:"surface"`
	Observation string `json:"observation"`
	Path        string `json:"path"`
	Kind        string `json:"kind"` // list, text or value
	Total       int    `json:"total"`
	Kept        int    `json:"kept"`
}

// limits are the most rows that a list keeps, and the most units that a string keeps.
type limits struct{ rows, units int }

const (
	unlimited = math.MaxInt
	// stepRoom holds most steps of a path, so that adding one copies nothing.
	stepRoom = 64
)

var (
	protocolSteps = []limits{{200, unlimited}, {50, unlimited}, {20, unlimited}, {5, unlimited}, {0, unlimited}, {0, 2000}}
	gentleSteps   = []limits{{200, 8000}, {50, 4000}, {50, 2000}, {20, 1000}, {10, 500}, {5, 200}, {2, 100}, {0, 100}}
)

// Shrink shortens one value to the budget, or to nil. It is for budgets of a
// few kilobytes, where [Fit] would empty every list to spare one long string.
func Shrink(v Value, budget int) Value {
	for _, step := range gentleSteps {
		if v = step.shorten(v, nil, func([]byte, Cut) {}); Size(v) <= budget {
			return v
		}
	}
	return nil
}

// Fit shortens {surface: {observation: value}} to a budget in bytes, by the
// protocol's steps. It leaves its argument as it was.
func Fit(observations *Object, budget int) (*Object, []Cut) {
	f := fitting{all: observations, cuts: []Cut{}, seen: map[Cut]int{}}
	for _, step := range protocolSteps {
		if Size(f.all) <= budget {
			break
		}
		f.apply(step)
	}
	f.cuts = slices.DeleteFunc(f.cuts, func(cut Cut) bool {
		_, found, _ := At(f.all.Object(cut.Surface).Get(cut.Observation), cut.Path)
		return !found
	})
	f.dropLargest(budget)
	return f.all, f.cuts
}

type fitting struct {
	all  *Object
	cuts []Cut
	seen map[Cut]int // a place, to its position in cuts
}

func (f *fitting) apply(step limits) {
	all := &Object{}
	for surface, values := range f.all.All() {
		shortened := &Object{}
		for observation, v := range AsObject(values).All() {
			shortened.Set(observation, step.shorten(v, nil, func(path []byte, cut Cut) {
				cut.Surface, cut.Observation, cut.Path = surface, observation, string(path)
				f.record(cut)
			}))
		}
		all.Set(surface, shortened)
	}
	f.all = all
}

func (f *fitting) record(cut Cut) {
	place := Cut{Surface: cut.Surface, Observation: cut.Observation, Path: cut.Path}
	if i, ok := f.seen[place]; ok {
		f.cuts[i].Kept = cut.Kept
		return
	}
	f.seen[place] = len(f.cuts)
	f.cuts = append(f.cuts, cut)
}

func (f *fitting) dropLargest(budget int) {
	var values []Cut
	for surface, observations := range f.all.All() {
		for observation, v := range AsObject(observations).All() {
			values = append(values, Cut{Surface: surface, Observation: observation, Kind: "value", Total: Size(v)})
		}
	}
	slices.SortFunc(values, func(a, b Cut) int {
		return cmp.Or(b.Total-a.Total, strings.Compare(a.Surface, b.Surface), strings.Compare(a.Observation, b.Observation))
	})
	for _, value := range values {
		if Size(f.all) <= budget {
			return
		}
		f.all.Object(value.Surface).Set(value.Observation, nil)
		f.cuts = append(slices.DeleteFunc(f.cuts, func(cut Cut) bool {
			return cut.Surface == value.Surface && cut.Observation == value.Observation
		}), value)
	}
}

// shorten returns a copy of v within the limits. Siblings write over each
// other's path, since a string for each would cost the square of the depth.
func (l limits) shorten(v Value, path []byte, record func(path []byte, cut Cut)) Value {
	switch v := v.(type) {
	case string:
		if len(v) > l.units && length(v) > l.units {
			record(path, Cut{Kind: "text", Total: length(v), Kept: l.units})
			return head(v, l.units)
		}
	case []Value:
		if len(v) > l.rows {
			record(path, Cut{Kind: "list", Total: len(v), Kept: l.rows})
		}
		path = slices.Grow(path, stepRoom)
		rows := make([]Value, min(len(v), l.rows))
		for i := range rows {
			rows[i] = l.shorten(v[i], strconv.AppendInt(append(path, '/'), int64(i), 10), record)
		}
		return rows
	case *Object:
		path = slices.Grow(path, stepRoom)
		members := &Object{}
		for key, member := range v.All() {
			members.Set(key, l.shorten(member, append(path, pointerStep(key)...), record))
		}
		return members
	}
	return v
}
