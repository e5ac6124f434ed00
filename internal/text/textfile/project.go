package textfile

import (
	"os"
	"path/filepath"
	"slices"
)

// ProjectDirs lists the folders from the repository's root down to dir, or dir alone outside a repository.
func ProjectDirs(dir string) []string {
	for dirs := []string{dir}; ; {
		top := dirs[len(dirs)-1]
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			slices.Reverse(dirs)
			return dirs
		}
		if filepath.Dir(top) == top {
			return []string{dir}
		}
		dirs = append(dirs, filepath.Dir(top))
	}
}
