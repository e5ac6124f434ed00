// Package ignore lists and walks folders as git would see them, without
// starting git. It honours .gitignore and .ignore at every level up to the
// repository's root, .git/info/exclude and the user's global ignore file.
package ignore

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

const gitDir = ".git"

// An Entry is one name in a folder. A link to a folder has both Dir and Link.
type Entry struct {
	Name               string
	Dir, Link, Ignored bool
}

// List returns the entries of the folder rel, which is slash-separated and
// relative to root ("." or "" for root itself). Folders come first, then names
// in order whatever their case. Ignored entries are included and flagged, as
// is everything in an ignored folder; .git is left out.
func List(root, rel string) ([]Entry, error) {
	dir, ignored, err := locate(root, rel)
	if err != nil {
		return nil, err
	}
	entries, _, err := dir.read()
	if ignored {
		for i := range entries {
			entries[i].Ignored = true
		}
	}
	sortEntries(entries)
	return entries, err
}

// sortEntries lowers each name once, as a folder may hold very many.
func sortEntries(entries []Entry) {
	type keyed struct {
		Entry
		lower string
	}
	all := make([]keyed, len(entries))
	for i, entry := range entries {
		all[i] = keyed{entry, strings.ToLower(entry.Name)}
	}
	slices.SortFunc(all, func(a, b keyed) int {
		switch {
		case a.Dir == b.Dir:
			return cmp.Or(strings.Compare(a.lower, b.lower), strings.Compare(a.Name, b.Name))
		case a.Dir:
			return -1
		}
		return 1
	})
	for i, k := range all {
		entries[i] = k.Entry
	}
}

// A folder is a place to read, with the rules that it inherits.
type folder struct {
	abs, rel string
	rules    *rules
}

// locate gathers the rules from the repository's root down to rel, and reports
// whether a folder between root and rel is ignored. Rules that ignore a folder
// on the way are dropped there: whoever names a folder wants to see into it.
func locate(root, rel string) (dir folder, ignored bool, err error) {
	if root, err = filepath.Abs(root); err != nil {
		return folder{}, false, err
	}
	target := filepath.Join(root, filepath.FromSlash(rel))
	start := root
	if _, inside := fspath.Within(root, target); !inside {
		start = target
	}
	global, at := globalPatterns(), fspath.ProjectDirs(start)[0]
	inherited := newRules(nil, at, global)
	for name := range strings.SplitSeq(target[len(at):], string(filepath.Separator)) {
		if name == "" {
			continue
		}
		inherited = inherited.enter(at, func(name string) bool { return fspath.Exists(join(at, name)) })
		at = join(at, name)
		if inherited.ignores(at, true) {
			ignored = ignored || len(at) > len(start)
			inherited = newRules(nil, at, global)
		}
	}
	return folder{abs: target, rel: path.Clean(rel), rules: inherited}, ignored, nil
}

// read returns the entries in byte order, and the rules that hold among them.
func (f folder) read() ([]Entry, *rules, error) {
	found, err := os.ReadDir(f.abs)
	if err != nil {
		return nil, nil, err
	}
	here := f.rules.enter(f.abs, func(name string) bool {
		_, ok := slices.BinarySearchFunc(found, name, func(e fs.DirEntry, name string) int { return cmp.Compare(e.Name(), name) })
		return ok
	})
	entries := make([]Entry, 0, len(found))
	for _, e := range found {
		if e.Name() == gitDir || isPlaceholder(f.abs, e) {
			continue
		}
		entry := Entry{Name: e.Name(), Dir: e.IsDir(), Link: e.Type()&fs.ModeSymlink != 0}
		entry.Ignored = !here.empty && here.ignores(join(f.abs, entry.Name), entry.Dir)
		if entry.Link {
			info, err := os.Stat(join(f.abs, entry.Name))
			entry.Dir = err == nil && info.IsDir()
		}
		entries = append(entries, entry)
	}
	return entries, here, nil
}

// join is filepath.Join without the cost of cleaning what is already clean.
func join(dir, name string) string {
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + name
}
