package ignore

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// excludeFile finds info/exclude. In a submodule or linked work tree, .git is
// a file that names the real folder.
func excludeFile(repository string) string {
	dir := join(repository, gitDir)
	if target, ok := strings.CutPrefix(readText(dir), "gitdir:"); ok {
		dir = resolvePath(repository, target)
		if common := readText(join(dir, "commondir")); common != "" {
			dir = resolvePath(dir, common)
		}
	}
	return filepath.Join(dir, "info", "exclude")
}

func resolvePath(dir, path string) string {
	path = strings.TrimSpace(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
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
	return readPatterns(resolvePath(home, strings.TrimPrefix(file, "~/")))
}

// maxIncludes bounds how deep configurations include each other. It also ends a cycle.
const maxIncludes = 4

func excludesIn(config, home string, depth int) string {
	if depth > maxIncludes {
		return ""
	}
	return excludesSetting(readText(config), func(path string) string {
		if inHome, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(home, inHome)
		}
		return excludesIn(resolvePath(filepath.Dir(config), path), home, depth+1)
	})
}

// excludesSetting returns the last core.excludesFile of a git configuration.
// included returns that of a file which it includes.
func excludesSetting(config string, included func(path string) string) (file string) {
	section := ""
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if header, ok := strings.CutPrefix(line, "["); ok {
			section, line, _ = strings.Cut(header, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		switch strings.ToLower(section + "." + strings.TrimSpace(key)) {
		case "core.excludesfile":
			file = settingValue(strings.TrimSpace(value))
		case "include.path":
			file = cmp.Or(included(settingValue(strings.TrimSpace(value))), file)
		}
	}
	return file
}

func settingValue(value string) string {
	if quoted, ok := strings.CutPrefix(value, `"`); ok {
		value, _, _ = strings.Cut(quoted, `"`)
	} else if comment := strings.IndexAny(value, "#;"); comment >= 0 {
		value = strings.TrimSpace(value[:comment])
	}
	return strings.ReplaceAll(value, `\\`, `\`)
}
