package reference

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/copane/copane/internal/sys/ignore"
)

// timestampResolution is the coarsest step in which file systems keep time.
const timestampResolution = 2 * time.Second

// A stamp is when a folder, or an ignore file in it, last changed.
type stamp struct {
	name     string // "" for the folder itself
	modified int64
	// unsure says that the change was so recent that another could share its time.
	unsure bool
}

func (x *index) stampOf(dir, name string) stamp {
	info, err := os.Stat(filepath.Join(x.root, dir, name))
	if err != nil {
		return stamp{name: name}
	}
	return stamp{name, info.ModTime().UnixNano(), time.Since(info.ModTime()).Abs() < timestampResolution}
}

// stamped packs a folder that has just been read.
func (x *index) stamped(dir string, entries []ignore.Entry) *folder {
	f := newFolder(dir, entries)
	f.stamps = []stamp{x.stampOf(dir, "")}
	for _, entry := range entries {
		if ignore.IsRuleFile(entry.Name) {
			f.stamps = append(f.stamps, x.stampOf(dir, entry.Name))
		}
	}
	return f
}

func (x *index) isStale(f *folder) bool {
	return slices.ContainsFunc(f.stamps, func(s stamp) bool { return s.unsure || s != x.stampOf(f.path, s.name) })
}

// A refresh is one pass over the folders of the index, parents first.
type refresh struct {
	*index
	kept    []*folder
	changed bool
	// below holds the folders in each folder that was read again, until they are met.
	below map[string]map[string]bool
	gone  map[string]bool
	// rulesChanged holds the folders in or above which an ignore file has changed.
	rulesChanged map[string]bool
}

// refresh costs a stat for each folder, and reads only those that have changed.
func (x *index) refresh(known []*folder) {
	r := refresh{index: x, below: map[string]map[string]bool{}, gone: map[string]bool{}, rulesChanged: map[string]bool{}}
	for _, f := range known {
		if x.ctx.Err() != nil {
			return
		}
		if now := r.check(f); now != nil {
			r.kept = append(r.kept, now)
		} else {
			r.gone[f.path], r.changed = true, true
		}
		runtime.Gosched()
	}
	if !r.changed || !x.replace(r.kept) {
		return
	}
	for _, unmet := range r.below {
		for dir := range unmet {
			_ = x.walk(dir) // a folder that cannot be read is left out
		}
	}
}

// check returns f as it is now, or nil if it no longer belongs in the index.
func (r *refresh) check(f *folder) *folder {
	if f.path != "" {
		parent, _ := splitPath(f.path)
		siblings, reread := r.below[parent]
		if r.gone[parent] || reread && !siblings[f.path] {
			return nil
		}
		delete(siblings, f.path)
		if r.rulesChanged[parent] {
			r.rulesChanged[f.path] = true
		}
	}
	if !r.rulesChanged[f.path] && !r.isStale(f) {
		return f
	}
	entries, err := ignore.List(r.root, f.path)
	if err != nil {
		return nil
	}
	entries = slices.DeleteFunc(entries, func(e ignore.Entry) bool { return e.Ignored })
	now := r.stamped(f.path, entries)
	if !slices.Equal(now.stamps[1:], f.stamps[1:]) {
		r.rulesChanged[f.path] = true
	}
	r.below[f.path], r.changed = map[string]bool{}, true
	for _, entry := range entries {
		if entry.Dir && !entry.Link {
			r.below[f.path][f.path+entryName(entry)] = true
		}
	}
	return now
}

// splitPath is path.Split, but a folder's trailing slash stays with its name.
func splitPath(name string) (dir, base string) {
	dir, _ = path.Split(name[:len(name)-1])
	return dir, name[len(dir):]
}
