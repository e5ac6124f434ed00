package files

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/sys/channel"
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

func (f *Files) staleAll() {
	for dir := range f.listings {
		f.stale[dir] = true
	}
}

func (f *Files) followDisk() {
	for channel.Wait(f.ctx, f.loadDue) {
		f.load()
	}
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

	f.mu.Lock()
	changed := false
	for dir, now := range fresh {
		before, had := f.listings[dir]
		changed = changed || !had || (before.err == nil) != (now.err == nil) || !slices.Equal(before.rows, now.rows)
		f.listings[dir] = now
	}
	if changed {
		f.flatten()
		channel.Signal(f.loadDue) // open folders may have come into view
	}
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
	channel.Signal(f.loadDue)
	// A log that grows in an ignored file must not keep git busy.
	if len(paths) > 1 || !slices.ContainsFunc(paths, f.isIgnored) {
		channel.Signal(f.gitDue)
	}
}

func (f *Files) isIgnored(abs string) bool {
	name := f.ws.At(abs).Name
	return slices.ContainsFunc(f.listings[path.Dir(name)].rows, func(row Row) bool { return row.Ignored && row.Path == name })
}

// followGit makes sure that each signal is followed by a status which begins after it.
func (f *Files) followGit() {
	delay := gitDelay
	for channel.Wait(f.ctx, f.gitDue) && channel.Sleep(f.ctx, delay) {
		select {
		case <-f.gitDue: // this status also serves a signal that came during the delay
		default:
		}
		began := time.Now()
		f.readGit()
		delay = min(max(gitDelay, gitBackoff*time.Since(began)), gitMaxWait)
	}
}

func (f *Files) readGit() {
	ctx, cancel := context.WithTimeout(f.ctx, gitTimeout)
	defer cancel()
	status, _ := git.Read(ctx, f.ws.Dir) // the tree is of use without marks

	f.mu.Lock()
	if status.GitDir != f.tree.status.GitDir {
		channel.Signal(f.loadDue) // to watch it
	}
	f.tree.status = status
	f.mu.Unlock()
	f.ws.Changed()
}
