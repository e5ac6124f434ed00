package reference

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/ignore"
)

const (
	// An index counts as fresh for minFreshTime after an update, or for freshFactor
	// times what the update took, so typing in a huge tree does not keep a core busy.
	minFreshTime = 500 * time.Millisecond
	freshFactor  = 5
	// progressEvery is how often a search looks at an index that is being updated.
	progressEvery = 8 * time.Millisecond
)

// An index holds the paths under a root. One goroutine at a time updates it,
// and only when asked: nothing runs while nobody searches.
type index struct {
	root    string
	limit   int
	ctx     context.Context
	cancel  context.CancelFunc
	updater sync.WaitGroup

	mu         sync.Mutex
	now        view
	paths      int
	started    bool
	freshUntil time.Time
}

// A view is the index at one moment. Within a generation folders are only ever
// appended, so a search reads each just once.
type view struct {
	folders    []*folder
	generation int
	// updating is closed when the update under way ends, and nil if there is none.
	updating chan struct{}
	err      error // why the root could not be read
}

func newIndex(root string, limit int) *index {
	ctx, cancel := context.WithCancel(context.Background())
	return &index{root: root, limit: limit, ctx: ctx, cancel: cancel}
}

func (x *index) view() view {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.now
}

func (x *index) full() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.paths >= x.limit
}

func (x *index) has(dir string) bool {
	return slices.ContainsFunc(x.view().folders, func(f *folder) bool { return f.path == dir })
}

// follow offers the best hits at once, and again as the index changes, until
// the update under way has ended.
func (x *index) follow(ctx context.Context, p pattern, offer func([]hit)) error {
	var s scan
	for done, generation := 0, -1; ; {
		now := x.view()
		changed := now.generation != generation || done < len(now.folders)
		if now.generation != generation {
			s, done, generation = scan{pattern: p}, 0, now.generation
		}
		for ; done < len(now.folders) && ctx.Err() == nil; done++ {
			s.folder(ctx, now.folders[done])
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if changed {
			offer(s.best())
		}
		if now.updating == nil {
			return now.err
		}
		select {
		case <-ctx.Done():
		case <-now.updating:
		case <-time.After(progressEvery):
		}
	}
}

func (x *index) start() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.started {
		x.startUpdateLocked()
	}
}

// updateIfDue starts an update if one is due, or if forced.
func (x *index) updateIfDue(force bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if force || !time.Now().Before(x.freshUntil) {
		x.startUpdateLocked()
	}
}

func (x *index) close() {
	x.mu.Lock()
	x.cancel()
	x.mu.Unlock()
	x.updater.Wait()
}

func (x *index) startUpdateLocked() {
	if x.now.updating != nil || x.ctx.Err() != nil {
		return
	}
	x.started, x.now.updating = true, make(chan struct{})
	known := x.now.folders
	crash.GoIn(&x.updater, func() {
		var err error
		freshFor := minFreshTime
		if began := time.Now(); len(known) == 0 {
			err = x.walk("")
		} else {
			x.refresh(known)
			freshFor = max(freshFor, freshFactor*time.Since(began))
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		close(x.now.updating)
		x.now.updating, x.now.err, x.freshUntil = nil, err, time.Now().Add(freshFor)
	})
}

// walk adds a folder and all below it, nearest first, until the index is full.
func (x *index) walk(path string) error {
	ctx, stop := context.WithCancel(x.ctx)
	defer stop()
	err := ignore.Walk(ctx, x.root, path, func(dir string, entries []ignore.Entry) {
		if !x.add(x.stamped(folderPath(dir), entries)) {
			stop()
		}
	})
	if err == nil || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("cannot list %s: %w", filepath.Join(x.root, path), cause(err))
}

// add reports whether there was room.
func (x *index) add(f *folder) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.paths >= x.limit {
		return false
	}
	x.paths += len(f.slots)
	x.now.folders = append(x.now.folders, f)
	return true
}

// replace starts a new generation, and reports whether it has room for more.
func (x *index) replace(folders []*folder) bool {
	paths := 0
	for _, f := range folders {
		paths += len(f.slots)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.now.folders, x.paths = folders, paths
	x.now.generation++
	return paths < x.limit
}

// folderPath spells a clean relative path as a folder's path is spelled.
func folderPath(dir string) string {
	if dir == "." || dir == "./" {
		return ""
	}
	return asFolder(dir)
}
