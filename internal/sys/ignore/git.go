package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/gitconfig"
)

// excludeFile finds info/exclude. In a submodule or linked work tree, .git is
// a file that names the real folder.
func excludeFile(repository string) string {
	dir := join(repository, gitDir)
	if target, ok := strings.CutPrefix(readText(dir), "gitdir:"); ok {
		dir = fspath.From(repository, strings.TrimSpace(target))
		if common := readText(join(dir, "commondir")); common != "" {
			dir = fspath.From(dir, strings.TrimSpace(common))
		}
	}
	return filepath.Join(dir, "info", "exclude")
}

// globalPatterns reads the file that core.excludesFile names in the user's git
// configuration, or the one that git reads by default.
func globalPatterns() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	configs := []string{join(dir, "config"), join(home, ".gitconfig")}
	if only := os.Getenv("GIT_CONFIG_GLOBAL"); only != "" {
		configs = []string{only}
	}
	file := join(dir, "ignore")
	for _, config := range configs {
		file = cmp.Or(excludesIn(config, home, 0), file)
	}
	return readPatterns(gitconfig.Path(file, home, home))
}

// maxIncludes bounds how deep configurations include each other. It also ends a cycle.
const maxIncludes = 4

func excludesIn(config, home string, depth int) string {
	if depth > maxIncludes {
		return ""
	}
	return excludesSetting(readText(config), func(path string) string {
		return excludesIn(gitconfig.Path(path, filepath.Dir(config), home), home, depth+1)
	})
}

// excludesSetting returns the last core.excludesFile of a git configuration.
// included returns that of a file which it includes.
func excludesSetting(config string, included func(path string) string) (file string) {
	for key, value := range gitconfig.Parse(config) {
		switch key {
		case "core.excludesfile":
			file = value
		case "include.path":
			file = cmp.Or(included(value), file)
		}
	}
	return file
}
