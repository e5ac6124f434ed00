package workflow

import (
	"path/filepath"
	"slices"

	"go.starlark.net/syntax"
)

// WithCallees returns the script, and each workflow that ctx.call would find by
// a string written in it or in one of those. A name that is computed is missed.
func (s *Script) WithCallees(dir string) []*Script {
	scripts := []*Script{s}
	for i := 0; i < len(scripts); i++ {
		for _, name := range scripts[i].namesWritten() {
			for _, place := range []string{filepath.Dir(scripts[i].Path), folder(dir)} {
				callee, err := Load(filepath.Join(place, name+extension))
				if err != nil {
					continue
				}
				if !slices.ContainsFunc(scripts, func(known *Script) bool { return known.Path == callee.Path }) {
					scripts = append(scripts, callee)
				}
				break
			}
		}
	}
	return scripts
}

// namesWritten returns the strings that could name a workflow, if the script calls any.
func (s *Script) namesWritten() (names []string) {
	file, err := new(syntax.FileOptions).Parse(s.Path, s.Source, 0)
	if err != nil {
		return nil
	}
	calls := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.DotExpr:
			calls = calls || node.Name.Name == "call"
		case *syntax.Literal:
			if name, ok := node.Value.(string); ok && checkName("", name) == nil {
				names = append(names, name)
			}
		}
		return true
	})
	if !calls {
		return nil
	}
	slices.Sort(names)
	return slices.Compact(names)
}
