package sandbox

import (
	"iter"
	"os"
	"path/filepath"

	"github.com/copane/copane/internal/text/gitconfig"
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
					key, value = "include.path", gitconfig.Path(value, dir, home)
					files = append(files, value)
				}
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

func gitSettingsOf(file string) iter.Seq2[string, string] {
	text, _ := textfile.Read(file, maxGitFile) // git would find nothing either
	return gitconfig.Parse(text)
}
