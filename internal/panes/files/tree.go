package files

import (
	"path"
	"slices"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/sys/ignore"
)

// A Row is one file or folder of the tree.
type Row struct {
	ignore.Entry
	Path  string
	Depth int
	Open  bool
	// Unreadable marks an open folder that could not be listed.
	Unreadable bool
}

// A Tree is what shows, at one moment. Its rows are never written to again.
type Tree struct {
	Rows   []Row
	Cursor int
	// Loading holds until the workspace has been listed, and Err says why it could not be.
	Loading      bool
	Err          error
	ShowsIgnored bool

	status git.Status
}

type listing struct {
	rows []Row
	err  error
}

// Tree returns the tree as it is now.
func (f *Files) Tree() Tree {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tree
}

// Move moves the selection by a number of rows.
func (f *Files) Move(rows int) {
	f.mu.Lock()
	if count := len(f.tree.Rows); count > 0 {
		f.tree.Cursor = max(min(f.tree.Cursor+rows, count-1), 0)
		f.selected = f.tree.Rows[f.tree.Cursor].Path
	}
	f.mu.Unlock()
	f.ws.Changed()
}

// Reveal selects a file or folder, and opens the folders on the way to it.
func (f *Files) Reveal(name string) {
	f.rearrange(func() { f.reveal(name) })
}

// SetOpen reveals a folder, and opens or closes it.
func (f *Files) SetOpen(dir string, open bool) {
	f.rearrange(func() {
		f.reveal(dir)
		if open {
			f.open[dir] = true
		} else {
			delete(f.open, dir)
		}
	})
}

// CloseAll closes every folder.
func (f *Files) CloseAll() {
	f.rearrange(func() { clear(f.open) })
}

// ToggleIgnored shows or hides what the ignore files name.
func (f *Files) ToggleIgnored() {
	f.rearrange(func() { f.tree.ShowsIgnored = !f.tree.ShowsIgnored })
}

func (f *Files) reveal(name string) {
	f.selected = name
	for _, dir := range parents(name) {
		f.open[dir] = true
	}
}

// parents lists the folders around a name, innermost first, without the workspace itself.
func parents(name string) []string {
	var dirs []string
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

// rearrange applies a change at once, and has the folders that it uncovers listed.
func (f *Files) rearrange(change func()) {
	f.mu.Lock()
	change()
	f.flatten()
	channel.Signal(f.loadDue)
	f.mu.Unlock()
	f.ws.Changed()
}

func (f *Files) flatten() {
	root, listed := f.listings["."]
	rows := f.appendRows(make([]Row, 0, len(f.tree.Rows)), root.rows)
	f.tree.Cursor = f.cursorIn(rows)
	f.tree.Rows, f.tree.Loading, f.tree.Err = rows, !listed, root.err
}

func (f *Files) appendRows(rows, folder []Row) []Row {
	for _, row := range folder {
		if !f.shows(row) {
			continue
		}
		var inside listing
		row.Open = row.Dir && f.open[row.Path]
		if row.Open {
			inside = f.listings[row.Path]
			row.Unreadable = inside.err != nil
		}
		rows = f.appendRows(append(rows, row), inside.rows)
	}
	return rows
}

func (f *Files) shows(row Row) bool { return f.tree.ShowsIgnored || !row.Ignored }

// cursorIn finds the selection, else the closed folder that hides it. If it is
// simply gone, the cursor stays where it was.
func (f *Files) cursorIn(rows []Row) int {
	for _, name := range append([]string{f.selected}, parents(f.selected)...) {
		i := slices.IndexFunc(rows, func(row Row) bool { return row.Path == name })
		if i >= 0 && (name == f.selected || !rows[i].Open) {
			return i
		}
	}
	return max(min(f.tree.Cursor, len(rows)-1), 0)
}

// visibleFolders lists the workspace and the open folders that show, as far as is known.
func (f *Files) visibleFolders() []string {
	dirs := []string{"."}
	for i := 0; i < len(dirs); i++ {
		for _, row := range f.listings[dirs[i]].rows {
			if !row.Dir {
				break // folders come first
			}
			if f.open[row.Path] && f.shows(row) {
				dirs = append(dirs, row.Path)
			}
		}
	}
	return dirs
}

// maxObservedFolders keeps the observation small however much is open.
const maxObservedFolders = 12

type observedTree struct {
	Open     []string `json:"open,omitempty"`
	More     int      `json:"moreOpen,omitempty"`
	Selected string   `json:"selected,omitempty"`
}

func (f *Files) observe() any {
	f.mu.Lock()
	defer f.mu.Unlock()
	open := f.visibleFolders()[1:]
	shown := min(len(open), maxObservedFolders)
	seen := observedTree{Open: open[:shown], More: len(open) - shown}
	if f.selected != "" && len(f.tree.Rows) > 0 {
		seen.Selected = f.tree.Rows[f.tree.Cursor].Path
	}
	if shown == 0 && seen.Selected == "" {
		return nil
	}
	return seen
}
