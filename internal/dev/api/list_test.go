package api

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// A listing is the exported API of one package: a line for each thing that a
// program could depend on. It leaves out what none can, such as parameter names.
type listing struct {
	pkg   *types.Package
	lines []string
	// unstable holds the types that the API mentions and that are not promised themselves.
	unstable []string
}

func list(pkg *types.Package) *listing {
	l := &listing{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		switch object := object.(type) {
		case *types.Const:
			value := " = " + object.Val().ExactString()
			if strings.HasPrefix(name, "Max") { // a limit may be raised
				value = ""
			}
			l.add("const %s %s%s", name, l.spell(object.Type()), value)
		case *types.Var:
			l.add("var %s %s", name, l.spell(object.Type()))
		case *types.Func:
			l.add("func %s%s", name, l.signature(object.Signature()))
		case *types.TypeName:
			l.declare(name, object.Type())
		}
	}
	return l
}

func (l *listing) add(format string, args ...any) {
	l.lines = append(l.lines, strings.TrimPrefix(l.pkg.Path(), module)+": "+fmt.Sprintf(format, args...))
}

// declare lists an alias as the type that it stands for.
func (l *listing) declare(name string, t types.Type) {
	switch under := t.Underlying().(type) {
	case *types.Interface:
		// All on one line: a method more would break whoever implements it.
		l.add("type %s %s", name, l.spell(under))
		return
	case *types.Struct:
		l.add("type %s struct", name)
		l.fields(name, under)
	default:
		l.add("type %s %s", name, l.spell(under))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		fn, receiver := method.Obj().(*types.Func), name
		if onValue.Lookup(fn.Pkg(), fn.Name()) == nil {
			receiver = "*" + name
		}
		if fn.Exported() {
			l.add("method (%s) %s%s", receiver, fn.Name(), l.signature(fn.Signature()))
		}
	}
}

func (l *listing) fields(owner string, s *types.Struct) {
	for i := range s.NumFields() {
		field, kind := s.Field(i), "field"
		if field.Embedded() {
			kind = "embedded"
		}
		if field.Exported() {
			l.add("%s", strings.TrimSpace(fmt.Sprintf("%s %s.%s %s %s", kind, owner, field.Name(), l.spell(field.Type()), s.Tag(i))))
		} else if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			l.fields(owner, inner)
		}
	}
}

func (l *listing) signature(s *types.Signature) string {
	tuple := func(vars *types.Tuple) (spelled []string) {
		for v := range vars.Variables() {
			spelled = append(spelled, l.spell(v.Type()))
		}
		return spelled
	}
	params, results := tuple(s.Params()), tuple(s.Results())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	if len(results) > 1 {
		return text + " (" + strings.Join(results, ", ") + ")"
	}
	return strings.TrimSpace(text + " " + strings.Join(results, ""))
}

func (l *listing) spell(t types.Type) string {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }: // named, or an alias
		if from := t.Obj().Pkg(); from != nil && (!t.Obj().Exported() || mayChange(from.Path())) {
			l.unstable = append(l.unstable, from.Path()+"."+t.Obj().Name())
		}
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.spell(t.Elem())
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Interface:
		var methods []string
		for method := range t.Methods() {
			if method.Exported() {
				methods = append(methods, method.Name()+l.signature(method.Signature()))
			} else {
				methods = append(methods, "unexported")
			}
		}
		return "interface{ " + strings.Join(slices.Compact(methods), "; ") + " }"
	}
	return types.TypeString(t, func(other *types.Package) string {
		if other == l.pkg {
			return ""
		}
		return other.Name()
	})
}

func mayChange(path string) bool {
	return strings.HasPrefix(path, module) && !slices.Contains(stable, path)
}
