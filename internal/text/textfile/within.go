package textfile

import "path/filepath"

// Within reports whether abs is dir or lies under it, and gives its path from
// there. It goes by the names alone, so resolve links first.
func Within(dir, abs string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, abs)
	return rel, err == nil && filepath.IsLocal(rel)
}
