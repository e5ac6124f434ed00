package workflow

import (
	"path/filepath"
	"strings"

	"go.starlark.net/syntax"
)

// writtenMeta reads the name and the description where the file gives them as plain strings. A name that is computed
// is taken from the file's, and such a description is left empty.
func writtenMeta(file *syntax.File) Meta {
	meta := Meta{Name: strings.TrimSuffix(filepath.Base(file.Path), extension)}
	constants := map[string]string{}
	for _, statement := range file.Stmts {
		assignment, ok := statement.(*syntax.AssignStmt)
		if !ok || assignment.Op != syntax.EQ {
			continue
		}
		switch target, _ := assignment.LHS.(*syntax.Ident); {
		case target == nil:
		case target.Name != "meta":
			constants[target.Name] = writtenString(assignment.RHS, constants)
		default:
			fields := writtenFields(assignment.RHS, constants)
			meta.Description = fields["description"]
			if checkName("", fields["name"]) == nil {
				meta.Name = fields["name"]
			}
		}
	}
	return meta
}

// writtenFields reads {"a": "b"} or dict(a = "b").
func writtenFields(expr syntax.Expr, constants map[string]string) map[string]string {
	fields := map[string]string{}
	switch expr := expr.(type) {
	case *syntax.DictExpr:
		for _, item := range expr.List {
			if entry, ok := item.(*syntax.DictEntry); ok {
				fields[writtenString(entry.Key, constants)] = writtenString(entry.Value, constants)
			}
		}
	case *syntax.CallExpr:
		for _, argument := range expr.Args {
			named, _ := argument.(*syntax.BinaryExpr)
			if named == nil || named.Op != syntax.EQ {
				continue
			}
			if key, ok := named.X.(*syntax.Ident); ok {
				fields[key.Name] = writtenString(named.Y, constants)
			}
		}
	}
	return fields
}

// writtenString reads a string, a constant or a short sum of those. It returns "" for anything else.
func writtenString(expr syntax.Expr, constants map[string]string) string {
	const longestSum = 2000
	switch expr := expr.(type) {
	case *syntax.Literal:
		text, _ := expr.Value.(string)
		return text
	case *syntax.Ident:
		return constants[expr.Name]
	case *syntax.ParenExpr:
		return writtenString(expr.X, constants)
	case *syntax.BinaryExpr:
		left, right := writtenString(expr.X, constants), writtenString(expr.Y, constants)
		if expr.Op == syntax.PLUS && left != "" && right != "" && len(left)+len(right) <= longestSum {
			return left + right
		}
	}
	return ""
}
