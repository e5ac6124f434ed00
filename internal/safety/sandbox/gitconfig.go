package sandbox

import (
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/text/textfile"
)

func globalGitConfig(home string) []string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(home, ".config")
	}
	return []string{filepath.Join(base, "git", "config"), filepath.Join(home, ".gitconfig")}
}

// gitSettings yields a config file's keys in lower case, without subsections.
// Every include is followed once, whatever its condition, and is itself yielded
// as "include.path" with an absolute path.
func gitSettings(file, home string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		seen := map[string]bool{}
		for files := []string{file}; len(files) > 0; files = files[1:] {
			dir := filepath.Dir(files[0])
			// A link to a file counts by itself, as its includes start at its own folder.
			name := filepath.Join(resolved(dir), filepath.Base(files[0]))
			if seen[name] {
				continue
			}
			seen[name] = true
			for key, value := range gitSettingsOf(name) {
				if key == "include.path" || key == "includeif.path" {
					key, value = "include.path", includedPath(value, dir, home)
					files = append(files, value)
				}
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

func includedPath(name, dir, home string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		return filepath.Join(dir, name)
	}
	return name
}

func gitSettingsOf(file string) iter.Seq2[string, string] {
	text, _ := textfile.Read(file, maxGitFile) // git would find nothing either
	return parseGitConfig(text)
}

func parseGitConfig(text string) iter.Seq2[string, string] {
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
			if ok && !yield(strings.ToLower(section+"."+strings.TrimSpace(name)), gitValue(value)) {
				return
			}
		}
	}
}

// gitValue drops quotes, escapes and a comment.
func gitValue(text string) string {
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
