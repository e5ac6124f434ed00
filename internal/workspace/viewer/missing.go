package viewer

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/workspace"
)

const (
	maxSuggestions = 3
	// maxLooked bounds the search for near names in a large tree.
	maxLooked = 20_000
)

// missing explains that a file is not there, and names some that might be meant.
func (v *Viewer) missing(p workspace.Path) error {
	if near := v.nearNames(p); len(near) > 0 {
		return fmt.Errorf("%s does not exist. Near names: %s", p.Name, strings.Join(near, ", "))
	}
	return fmt.Errorf("%s does not exist; list_files or search_files can find the right path", p.Name)
}

// nearNames looks in the file's own folder, then through the workspace from the top down.
func (v *Viewer) nearNames(p workspace.Path) []string {
	if !p.Inside {
		return nil
	}
	distances := map[string]int{}
	var names []string
	folders, looked := []string{filepath.Dir(p.Abs), v.ws.Dir}, 0
	for i := 0; i < len(folders) && looked < maxLooked; i++ {
		entries, _ := os.ReadDir(folders[i]) // a folder that cannot be read has nothing to suggest
		looked += len(entries)
		for _, entry := range entries {
			abs := filepath.Join(folders[i], entry.Name())
			if entry.IsDir() {
				if i > 0 && entry.Name()[0] != '.' && entry.Name() != "node_modules" {
					folders = append(folders, abs)
				}
			} else if isNear(path.Base(p.Name), entry.Name()) {
				if found := v.ws.At(abs); distances[found.Name] == 0 && !v.ws.Guarded(found) {
					names, distances[found.Name] = append(names, found.Name), editDistance(p.Name, found.Name)
				}
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return names[:min(len(names), maxSuggestions)]
}

// isNear reports whether two file names differ only in case, extension or a slip or two.
func isNear(wanted, name string) bool {
	wanted, name = strings.ToLower(wanted), strings.ToLower(name)
	stem := strings.TrimSuffix(wanted, path.Ext(wanted))
	if stem != "" && stem == strings.TrimSuffix(name, path.Ext(name)) {
		return true
	}
	slips := min(len(stem)/2, 2)
	return max(len(wanted)-len(name), len(name)-len(wanted)) <= slips && editDistance(wanted, name) <= slips
}

// editDistance is the number of bytes to add, drop or replace to turn a into b.
func editDistance(a, b string) int {
	costs := make([]int, len(b)+1)
	for j := range costs {
		costs[j] = j
	}
	for i := range len(a) {
		replace := costs[0]
		costs[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				replace++
			}
			replace, costs[j+1] = costs[j+1], min(replace, costs[j]+1, costs[j+1]+1)
		}
	}
	return costs[len(b)]
}
