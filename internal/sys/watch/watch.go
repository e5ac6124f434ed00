// Package watch reports changes to the entries of folders, in batches.
package watch

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

const (
	// batchWindow is how long a batch stays open after its first event.
	batchWindow = 50 * time.Millisecond
	// batchPause is the pause between batches while changes keep coming. No event
	// is read during it, which lets the kernel merge those that repeat.
	batchPause = 150 * time.Millisecond
)

// A Watcher follows a set of folders, without their subfolders. It holds no
// system resource until it has a folder, and ignores one that it cannot watch.
type Watcher struct {
	onChange func(paths []string)
	closed   chan struct{}
	// replaced says that Set found another folder in the place of a watched one.
	replaced chan struct{}

	mu     sync.Mutex
	notify *fsnotify.Watcher
	wanted map[string]bool
	// watched holds each folder as it was when its watch began. The system does
	// not report that a folder is deleted while some process is still in it.
	watched map[string]fs.FileInfo
}

// New returns a watcher of no folders. onChange gets the sorted paths that
// changed, one batch at a time, on the watcher's goroutine; it may call Set.
// The path of a watched folder itself means that anything in it may have changed.
func New(onChange func(paths []string)) *Watcher {
	return &Watcher{
		onChange: onChange, closed: make(chan struct{}), replaced: make(chan struct{}, 1),
		watched: map[string]fs.FileInfo{},
	}
}

// Set names the folders to watch from now on. One that is missing, or is
// deleted later, is picked up when it appears.
func (w *Watcher) Set(dirs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if channel.Closed(w.closed) || w.notify == nil && len(dirs) == 0 {
		return
	}
	if w.notify == nil {
		notify, err := fsnotify.NewWatcher()
		if err != nil {
			return
		}
		w.notify = notify
		crash.Go(func() { w.run(notify) })
	}
	before := w.wanted
	w.wanted = make(map[string]bool, len(dirs))
	for _, dir := range dirs {
		w.wanted[filepath.Clean(dir)] = true
	}
	if slices.ContainsFunc(w.syncWatches(), func(dir string) bool { return before[dir] }) {
		channel.Signal(w.replaced)
	}
}

// Close ends the watching. It does not wait for a call of onChange that has begun.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if channel.Closed(w.closed) {
		return
	}
	close(w.closed)
	if w.notify != nil {
		_ = w.notify.Close() // nothing is left to do about a failure
	}
}

// syncWatches makes the system's watches match the wanted folders, and returns those
// that it began to watch. The nearest ancestor stands in for a missing folder.
func (w *Watcher) syncWatches() (begun []string) {
	needed := map[string]bool{} // holds every watch that exists
	for _, dir := range w.notify.WatchList() {
		if w.isSame(dir) {
			needed[dir] = false
		} else {
			_ = w.notify.Remove(dir) // it fails only if the folder took the watch with it
		}
	}
	for dir := range w.wanted {
		_, watched := needed[dir]
		if w.watchNearest(dir, needed) && !watched {
			begun = append(begun, dir)
		}
	}
	for dir, keep := range needed {
		if !keep {
			_ = w.notify.Remove(dir) // it fails only if the folder took the watch with it
		}
	}
	maps.DeleteFunc(w.watched, func(dir string, _ fs.FileInfo) bool { return !needed[dir] })
	return begun
}

func (w *Watcher) isSame(dir string) bool {
	now, err := os.Stat(dir)
	return err == nil && os.SameFile(now, w.watched[dir])
}

func isEmpty(dir string) bool {
	folder, err := os.Open(dir)
	if err != nil {
		return true
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) == 0
}

// watchNearest reports whether dir itself is now watched. Only an empty folder
// can be deleted, so only then is its parent watched too, to hear of that.
func (w *Watcher) watchNearest(dir string, needed map[string]bool) bool {
	err := w.add(dir, needed)
	parent := filepath.Dir(dir)
	mayGo := errors.Is(err, fs.ErrNotExist) || err == nil && isEmpty(dir)
	if mayGo && parent != dir {
		w.watchNearest(parent, needed)
		if err == nil && !w.isSame(dir) {
			_ = w.notify.Remove(dir) // it went before its parent was watched
			delete(needed, dir)
		}
		err = w.add(dir, needed) // it may have appeared before its parent was watched
	}
	return err == nil
}

func (w *Watcher) add(dir string, needed map[string]bool) error {
	if _, watched := needed[dir]; !watched {
		info, err := os.Stat(dir)
		if err == nil {
			err = w.notify.Add(dir)
		}
		if err != nil {
			return err
		}
		w.watched[dir] = info
	}
	needed[dir] = true
	return nil
}

func (w *Watcher) run(notify *fsnotify.Watcher) {
	var delivered time.Time
	for {
		changed, lost := w.gather(notify)
		paths := w.relevant(changed, lost)
		if channel.Closed(w.closed) {
			return
		}
		if len(paths) > 0 {
			w.onChange(paths)
		}
		if time.Since(delivered) < 2*batchWindow {
			channel.WaitFor(w.closed, batchPause)
		}
		delivered = time.Now()
	}
}

// gather waits for one batch of events. lost says that some may be missing.
func (w *Watcher) gather(notify *fsnotify.Watcher) (changed map[string]bool, lost bool) {
	changed = map[string]bool{}
	var due <-chan time.Time
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-notify.Events:
			changed[event.Name] = true
		case _, open = <-notify.Errors:
			lost = true
		case <-w.replaced:
			lost = true
		case <-due:
			open = false
		}
		if due == nil {
			due = time.After(batchWindow)
		}
	}
	return changed, lost
}

// relevant drops changes seen only in the ancestor of a missing folder, and adds the folders to list again.
func (w *Watcher) relevant(changed map[string]bool, lost bool) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if channel.Closed(w.closed) {
		return nil
	}
	maps.DeleteFunc(changed, func(path string, _ bool) bool { return !w.wanted[path] && !w.wanted[filepath.Dir(path)] })
	for _, dir := range w.syncWatches() {
		changed[dir] = true
	}
	if lost {
		maps.Copy(changed, w.wanted)
	}
	return slices.Sorted(maps.Keys(changed))
}
