// Package gitconfig reads git's configuration files without starting git.
package gitconfig

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

// Path resolves a value that names a file, in a configuration file that is in dir.
func Path(value, dir, home string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return fspath.From(dir, value)
}

// Parse yields each setting, with its key in lower case and without its subsection.
func Parse(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		section := ""
		for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", "")) {
			if header, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
				section = header[:strings.IndexAny(header+"]", " \t.]")]
				if rest := header[len(section):]; strings.HasPrefix(strings.TrimSpace(rest), `"`) {
					_, line, _ = strings.Cut(rest, `"]`)
				} else {
					_, line, _ = strings.Cut(rest, "]")
				}
			}
			name, value, ok := strings.Cut(line, "=")
			if ok && !yield(strings.ToLower(section+"."+strings.TrimSpace(name)), unquote(value)) {
				return
			}
		}
	}
}

// unquote drops quotes, escapes and a comment.
func unquote(text string) string {
	var value strings.Builder
	quoted, escaped := false, false
	for _, c := range []byte(text) {
		switch {
		case escaped:
			value.WriteByte(c)
			escaped = false
		case c == '\\':
			escaped = true
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '#' || c == ';'):
			return strings.TrimSpace(value.String())
		default:
			value.WriteByte(c)
		}
	}
	return strings.TrimSpace(value.String())
}
