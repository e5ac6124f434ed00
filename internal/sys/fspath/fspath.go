// Package fspath resolves paths as users write them, and says what is there.
package fspath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Exists reports whether there is anything at path, if only a broken link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Real makes a path absolute and follows its links, as far as that succeeds.
func Real(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

// From returns an absolute path as it is, and any other as seen from dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// StartsAtHome reports whether path is "~", or starts with "~/".
func StartsAtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// ExpandHome fills in the home folder of a path that [StartsAtHome]. It does not clean the path, as "link/.." is the
// parent of the link's target.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && StartsAtHome(path) {
		return home + filepath.FromSlash(path[1:])
	}
	return path
}

// Within reports whether abs is dir or lies under it, and gives its path from
// there. It goes by the names alone, so resolve links first.
func Within(dir, abs string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, abs)
	return rel, err == nil && filepath.IsLocal(rel)
}

// ProjectDirs lists the folders from the repository's root down to dir, or dir alone outside a repository.
func ProjectDirs(dir string) []string {
	for dirs := []string{dir}; ; {
		top := dirs[len(dirs)-1]
		if Exists(filepath.Join(top, ".git")) {
			slices.Reverse(dirs)
			return dirs
		}
		if filepath.Dir(top) == top {
			return []string{dir}
		}
		dirs = append(dirs, filepath.Dir(top))
	}
}
