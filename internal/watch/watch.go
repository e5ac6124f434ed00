// Package watch reports changes to the entries of folders, in batches.
package watch

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/copane/copane/internal/crash"
)

const (
	// gatherFor is how long a batch stays open after its first event.
	gatherFor = 50 * time.Millisecond
	// restFor is the pause between batches while changes keep coming. No event
	// is read during it, which lets the kernel merge those that repeat.
	restFor = 150 * time.Millisecond
)

// A Watcher follows a set of folders, without their subfolders. It holds no
// system resource until it has a folder, and ignores one that it cannot watch.
type Watcher struct {
	onChange func(paths []string)
	closed   chan struct{}

	mu     sync.Mutex
	notify *fsnotify.Watcher
	wanted map[string]bool
}

// New returns a watcher of no folders. onChange gets the sorted paths that
// changed, one batch at a time, on the watcher's goroutine; it may call Set.
// The path of a watched folder itself means that anything in it may have changed.
func New(onChange func(paths []string)) *Watcher {
	return &Watcher{onChange: onChange, closed: make(chan struct{})}
}

// Set names the folders to watch from now on. One that is missing, or is
// deleted later, is picked up when it appears.
func (w *Watcher) Set(dirs []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed() || w.notify == nil && len(dirs) == 0 {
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
	w.wanted = make(map[string]bool, len(dirs))
	for _, dir := range dirs {
		w.wanted[filepath.Clean(dir)] = true
	}
	w.align()
}

// Close ends the watching. It does not wait for a call of onChange that has begun.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed() {
		return
	}
	close(w.closed)
	if w.notify != nil {
		_ = w.notify.Close() // nothing is left to do about a failure
	}
}

func (w *Watcher) isClosed() bool {
	select {
	case <-w.closed:
		return true
	default:
		return false
	}
}

// align makes the system's watches match the wanted folders, and returns those
// that it began to watch. The nearest ancestor stands in for a missing folder.
func (w *Watcher) align() (begun []string) {
	needed := map[string]bool{} // holds every watch that exists
	for _, dir := range w.notify.WatchList() {
		needed[dir] = false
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
	return begun
}

// watchNearest reports whether dir itself is now watched.
func (w *Watcher) watchNearest(dir string, needed map[string]bool) bool {
	add := func() error {
		if _, watched := needed[dir]; watched {
			return nil
		}
		return w.notify.Add(dir)
	}
	err := add()
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir && w.watchNearest(parent, needed) {
		err = add() // it may have appeared before its parent was watched
	}
	if err == nil {
		needed[dir] = true
	}
	return err == nil
}

func (w *Watcher) run(notify *fsnotify.Watcher) {
	var delivered time.Time
	for {
		changed, lost := gather(notify)
		paths := w.relevant(changed, lost)
		if w.isClosed() {
			return
		}
		if len(paths) > 0 {
			w.onChange(paths)
		}
		if time.Since(delivered) < 2*gatherFor {
			select {
			case <-time.After(restFor):
			case <-w.closed:
			}
		}
		delivered = time.Now()
	}
}

// gather waits for one batch of events. lost says that some may be missing.
func gather(notify *fsnotify.Watcher) (changed map[string]bool, lost bool) {
	changed = map[string]bool{}
	var due <-chan time.Time
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-notify.Events:
			changed[event.Name] = true
		case _, open = <-notify.Errors:
			lost = true
		case <-due:
			open = false
		}
		if due == nil {
			due = time.After(gatherFor)
		}
	}
	return changed, lost
}

// relevant drops what only a stand-in saw, and adds the folders that need a fresh look.
func (w *Watcher) relevant(changed map[string]bool, lost bool) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isClosed() {
		return nil
	}
	maps.DeleteFunc(changed, func(path string, _ bool) bool { return !w.wanted[path] && !w.wanted[filepath.Dir(path)] })
	for _, dir := range w.align() {
		changed[dir] = true
	}
	if lost {
		maps.Copy(changed, w.wanted)
	}
	return slices.Sorted(maps.Keys(changed))
}
