package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

type level int

const (
	hidden level = iota
	readable
	writable
)

// A reach gives resolved paths a level. The deepest one above a path decides
// for it, and with none it is hidden.
type reach map[string]level

func (r reach) at(path string) level {
	for {
		if l, ok := r[path]; ok {
			return l
		}
		parent := filepath.Dir(path)
		if parent == path {
			return hidden
		}
		path = parent
	}
}

func (r reach) above(path string) level { return r.at(filepath.Dir(path)) }

// paths puts each folder before what it holds.
func (r reach) paths() []string { return slices.Sorted(maps.Keys(r)) }

// roots returns the paths at which a level begins.
func (r reach) roots(l level) []string {
	return slices.DeleteFunc(r.paths(), func(path string) bool { return r[path] != l || r.above(path) == l })
}

// within returns the lower of the two levels everywhere.
func (r reach) within(outer reach) reach {
	both := reach{}
	for _, path := range slices.Concat(r.paths(), outer.paths()) {
		both[path] = min(r.at(path), outer.at(path))
	}
	return both
}

// grant raises a path to a level.
func (r reach) grant(path string, l level) {
	if r.at(path) < l {
		r[path] = l
	}
}

// limit lowers a path, and all below it, to a level.
func (r reach) limit(path string, l level) {
	for other := range r {
		if contains(path, other) {
			r[other] = min(r[other], l)
		}
	}
	if r.at(path) > l {
		r[path] = l
	}
}

func (r reach) narrowsBelow(folder string) bool {
	return slices.ContainsFunc(r.paths(), func(path string) bool { return r[path] < writable && contains(folder, path) })
}

// pin lists the writable folders above each path. That makes them mount points,
// which cannot be renamed to put something else in the path's place.
func (r reach) pin() {
	for _, path := range r.paths() {
		for dir := filepath.Dir(path); r.at(dir) == writable; dir = filepath.Dir(dir) {
			r[dir] = writable
		}
	}
}

// contains reports whether path is folder or lies below it.
func contains(folder, path string) bool {
	const separator = string(filepath.Separator)
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, separator))
	return ok && (rest == "" || strings.HasPrefix(rest, separator))
}

// resolved follows the links in as much of an absolute path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
