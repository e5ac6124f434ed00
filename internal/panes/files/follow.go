package files

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/sys/ignore"
	"github.com/copane/copane/internal/workspace"
)

// Git's status is read gitDelay after a change. Where git is slow, the delay is gitBackoff times its last run.
const (
	gitDelay   = 400 * time.Millisecond
	gitBackoff = 4
	gitMaxWait = 10 * time.Second
	gitTimeout = time.Minute
)

func (f *Files) following() bool { return f.watcher != nil && f.ctx.Err() == nil }

func (f *Files) staleAll() {
	for dir := range f.listings {
		f.stale[dir] = true
	}
}

// loadSoon makes sure that the loader runs once more. It needs f.mu.
func (f *Files) loadSoon() {
	f.reload = true
	if !f.loading && f.following() {
		f.loading = true
		crash.Go(func() {
			for f.takeReload() {
				f.load()
			}
		})
	}
}

func (f *Files) takeReload() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loading, f.reload = f.reload && f.following(), false
	return f.loading
}

// load lists the visible folders that are new or stale. Each is watched before
// it is read, so that no change falls between the two.
func (f *Files) load() {
	due, watched := f.dueFolders()
	f.watcher.Set(watched)
	fresh := map[string]listing{}
	for _, dir := range due {
		fresh[dir] = f.list(dir)
	}
	touched := f.touchedFolders()

	f.mu.Lock()
	changed := false
	for dir, now := range fresh {
		before, had := f.listings[dir]
		changed = changed || !had || (before.err == nil) != (now.err == nil) || !slices.Equal(before.rows, now.rows)
		f.listings[dir] = now
	}
	if changed {
		f.flatten()
		f.reload = true // open folders may have come into view
	}
	changed = changed || !maps.Equal(touched, f.tree.touched)
	f.tree.touched = touched
	f.mu.Unlock()
	if changed {
		f.ws.Changed()
	}
}

// dueFolders also forgets the listings that no longer show, as nothing keeps them fresh.
func (f *Files) dueFolders() (due, watched []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	kept := map[string]listing{}
	for _, dir := range f.visibleFolders() {
		known, ok := f.listings[dir]
		if ok {
			kept[dir] = known
		}
		if !ok || f.stale[dir] {
			due = append(due, dir)
		}
		watched = append(watched, filepath.Join(f.ws.Dir, filepath.FromSlash(dir)))
	}
	f.listings = kept
	clear(f.stale)
	if gitDir := f.tree.status.GitDir; gitDir != "" {
		watched = append(watched, gitDir)
	}
	return due, watched
}

func (f *Files) list(dir string) listing {
	entries, err := ignore.List(f.ws.Dir, dir)
	prefix := strings.TrimPrefix(dir+"/", "./")
	depth := strings.Count(prefix, "/")
	rows := make([]Row, len(entries))
	for i, entry := range entries {
		rows[i] = Row{Entry: entry, Path: prefix + entry.Name, Depth: depth}
	}
	return listing{rows, workspace.Cause(err)}
}

func (f *Files) touchedFolders() map[string]workspace.Touch {
	touched := map[string]workspace.Touch{}
	for _, name := range f.ws.TouchedNames() {
		for _, dir := range parents(name) {
			touched[dir] = max(touched[dir], f.ws.Touched(name))
		}
	}
	return touched
}

func (f *Files) changedOnDisk(paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, abs := range paths {
		rel, _ := filepath.Rel(f.ws.Dir, abs) // a path on another volume names no folder of ours
		name := filepath.ToSlash(rel)
		f.stale[name], f.stale[path.Dir(name)] = true, true
		if ignore.IsRuleFile(path.Base(name)) {
			f.staleAll()
		}
	}
	f.loadSoon()
	// A log that grows in an ignored file must not keep git busy.
	if len(paths) > 1 || !slices.ContainsFunc(paths, f.isIgnored) {
		f.gitSoon()
	}
}

func (f *Files) isIgnored(abs string) bool {
	name := f.ws.At(abs).Name
	return slices.ContainsFunc(f.listings[path.Dir(name)].rows, func(row Row) bool { return row.Ignored && row.Path == name })
}

// gitSoon makes sure that a status is read which begins after now. It needs f.mu.
func (f *Files) gitSoon() {
	f.gitAgain = true
	if f.gitTimer == nil && f.following() {
		f.gitTimer = crash.After(min(max(gitDelay, gitBackoff*f.gitTook), gitMaxWait), f.readGit)
	}
}

func (f *Files) readGit() {
	f.mu.Lock()
	f.gitAgain = false
	f.mu.Unlock()

	ctx, cancel := context.WithTimeout(f.ctx, gitTimeout)
	defer cancel()
	began := time.Now()
	status, _ := git.Read(ctx, f.ws.Dir) // the tree is of use without marks

	f.mu.Lock()
	if status.GitDir != f.tree.status.GitDir {
		f.loadSoon() // to watch it
	}
	f.tree.status, f.gitTook, f.gitTimer = status, time.Since(began), nil
	if f.gitAgain {
		f.gitSoon()
	}
	f.mu.Unlock()
	f.ws.Changed()
}
