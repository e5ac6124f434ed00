package viewer

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/suggest"
	"github.com/copane/copane/internal/workspace"
)

const (
	maxSuggestions = 3
	// maxEntriesSearched bounds the search for near names in a large tree.
	maxEntriesSearched = 20_000
)

// missing explains that a file is not there, and names some that might be meant, or else adds advice.
func (v *Viewer) missing(p workspace.Path, advice string) error {
	if near := v.nearNames(p); len(near) > 0 {
		return fmt.Errorf("%s does not exist. Near names: %s", p.Name, strings.Join(near, ", "))
	}
	return fmt.Errorf("%s does not exist%s", p.Name, advice)
}

// nearNames looks in the file's own folder, then through the workspace from the top down.
func (v *Viewer) nearNames(p workspace.Path) []string {
	if !p.Inside {
		return nil
	}
	var names []string
	folders, looked := []string{filepath.Dir(p.Abs), v.ws.Dir}, 0
	for i := 0; i < len(folders) && looked < maxEntriesSearched; i++ {
		entries, _ := os.ReadDir(folders[i]) // a folder that cannot be read has nothing to suggest
		looked += len(entries)
		for _, entry := range entries {
			abs := filepath.Join(folders[i], entry.Name())
			if entry.IsDir() {
				if i > 0 && entry.Name()[0] != '.' && entry.Name() != "node_modules" {
					folders = append(folders, abs)
				}
			} else if again := i > 0 && folders[i] == folders[0]; !again && isNear(path.Base(p.Name), entry.Name()) {
				if found := v.ws.At(abs); !v.ws.Guarded(found) {
					names = append(names, found.Name)
				}
			}
		}
	}
	// What was only looked for in the wrong folder is the likeliest, and another extension the least.
	rank := func(name string) int {
		return slices.Index([]bool{path.Base(name) == path.Base(p.Name), path.Ext(name) == path.Ext(p.Name), true}, true)
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return names[:min(len(names), maxSuggestions)]
}

// isNear reports whether two file names differ only in case, extension or a typo or two.
func isNear(wanted, name string) bool {
	stem := func(name string) string { return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name) }
	return strings.EqualFold(stem(wanted), stem(name)) ||
		len(stem(wanted)) > 1 && path.Ext(wanted) == path.Ext(name) && suggest.Closest(stem(wanted), []string{stem(name)}) != ""
}
