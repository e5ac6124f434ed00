// Package files is the Files pane: the tree of the workspace, and searching in it.
package files

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/sys/watch"
	"github.com/copane/copane/internal/workspace"
)

// Options connects the pane to the others.
type Options struct {
	// Open shows a file in the Viewer, at a line if that is above 0. The path
	// is relative to the workspace. It is not called on the interface's goroutine.
	Open func(path string, line int) error
}

// Files holds the tree and the last search. Files and folders are named as in
// workspace.Path.Name, with "." for the workspace itself.
type Files struct {
	Options
	ws      *workspace.Workspace
	ctx     context.Context
	cancel  context.CancelFunc
	watcher *watch.Watcher
	started sync.Once
	// loadDue and gitDue wake the two goroutines that Start begins.
	loadDue, gitDue chan struct{}

	mu          sync.Mutex
	open        map[string]bool
	selected    string
	listings    map[string]listing
	stale       map[string]bool // folders to list again
	tree        Tree
	results     *Results
	showResults bool
}

// New returns a pane that does nothing in the background until Start.
func New(ws *workspace.Workspace, options Options) *Files {
	ctx, cancel := context.WithCancel(context.Background())
	f := &Files{
		Options: options, ws: ws, ctx: ctx, cancel: cancel,
		loadDue: make(chan struct{}, 1), gitDue: make(chan struct{}, 1),
		open: map[string]bool{}, listings: map[string]listing{}, stale: map[string]bool{},
		tree: Tree{Loading: true},
	}
	f.watcher = watch.New(f.changedOnDisk)
	return f
}

// Inherit begins with the listings and git marks of the pane that this one replaces, so that the
// tree does not go blank. Start reads them again.
func (f *Files) Inherit(old *Files) {
	old.mu.Lock()
	defer old.mu.Unlock()
	f.rearrange(func() {
		f.listings, f.tree.status, f.tree.ShowsIgnored = maps.Clone(old.listings), old.tree.status, old.tree.ShowsIgnored
	})
}

// Start lists the folder, and from then on follows the disk and git. It returns at once.
func (f *Files) Start() {
	f.Refresh()
	f.started.Do(func() {
		crash.Go(f.followDisk)
		crash.Go(f.followGit)
	})
}

// Refresh looks again, in the background, for what watching cannot see: only
// open folders are watched.
func (f *Files) Refresh() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.staleAll()
	channel.Signal(f.loadDue)
	channel.Signal(f.gitDue)
}

// Close ends the work in the background.
func (f *Files) Close() {
	f.cancel()
	f.watcher.Close()
}

// Workspace returns the workspace that the tree is of.
func (f *Files) Workspace() *workspace.Workspace { return f.ws }

type saved struct {
	Open     []string `json:"open,omitempty"`
	Selected string   `json:"selected,omitempty"`
}

// Save returns the open folders and the selection, or nil if there are none.
func (f *Files) Save() json.RawMessage {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.open) == 0 && f.selected == "" {
		return nil
	}
	data, _ := json.Marshal(saved{slices.Sorted(maps.Keys(f.open)), f.selected}) // strings always encode
	return data
}

// Load takes in what Save returned.
func (f *Files) Load(data json.RawMessage) error {
	var state saved
	if err := json.Unmarshal(data, &state); err != nil {
		return fmt.Errorf("the saved file tree cannot be read: %w", err)
	}
	f.rearrange(func() {
		for _, dir := range state.Open {
			if fs.ValidPath(dir) {
				f.open[dir] = true
			}
		}
		f.selected = state.Selected
	})
	return nil
}

// Git returns how a file, or anything in a folder, differs from the last commit.
func (t Tree) Git(row Row) git.Mark {
	if row.Ignored {
		return git.Clean // though it may lie in an untracked folder
	}
	return t.status.Of(row.Path)
}

// Touched returns what the agent did to a file, or to anything in a closed folder.
func (f *Files) Touched(row Row) workspace.Touch {
	switch {
	case !row.Dir:
		return f.ws.Touched(row.Path)
	case row.Open:
		return workspace.Untouched
	}
	return f.ws.Touched(row.Path + "/")
}
