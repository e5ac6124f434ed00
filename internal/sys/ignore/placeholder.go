package ignore

import (
	"io/fs"
	"os"
	"slices"
)

// PlaceholderTime is the time of change, in Unix seconds, that marks the empty
// folders which stand in for missing paths while a sandboxed command runs.
const PlaceholderTime = 481_516_234

// isPlaceholder looks inside too, so that the time alone hides no file.
func isPlaceholder(dir string, entry fs.DirEntry) bool {
	if !entry.IsDir() || entry.Name()[0] != '.' {
		return false
	}
	info, err := entry.Info()
	return err == nil && info.ModTime().Unix() == PlaceholderTime && holdsNoFile(join(dir, entry.Name()))
}

func holdsNoFile(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() || !holdsNoFile(join(dir, e.Name())) })
}
