package reference

import (
	"context"
	"sync"
	"time"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/ignore"
)

const (
	// An index is trusted for minTrust after an update, or for trustFactor
	// times what the update took, so typing in a huge tree does not keep a core busy.
	minTrust    = 500 * time.Millisecond
	trustFactor = 5
)

// An index holds the paths under a root. One goroutine at a time updates it,
// and only when asked: nothing runs while nobody searches.
type index struct {
	root    string
	limit   int
	ctx     context.Context
	cancel  context.CancelFunc
	updater sync.WaitGroup

	mu      sync.Mutex
	now     view
	paths   int
	started bool
	trusted time.Time // until when
}

// A view is the index at one moment. Within an edition folders are only ever
// appended, so a search reads each just once.
type view struct {
	folders []*folder
	edition int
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

func (x *index) start() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.started {
		x.launch()
	}
}

// freshen starts an update if one is due, or if forced.
func (x *index) freshen(force bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if force || !time.Now().Before(x.trusted) {
		x.launch()
	}
}

func (x *index) close() {
	x.mu.Lock()
	x.cancel()
	x.mu.Unlock()
	x.updater.Wait()
}

// launch is called with the lock held.
func (x *index) launch() {
	if x.now.updating != nil || x.ctx.Err() != nil {
		return
	}
	x.started, x.now.updating = true, make(chan struct{})
	known := x.now.folders
	crash.GoIn(&x.updater, func() {
		var err error
		trust := minTrust
		if began := time.Now(); len(known) == 0 {
			err = x.walk("")
		} else {
			x.refresh(known)
			trust = max(trust, trustFactor*time.Since(began))
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		close(x.now.updating)
		x.now.updating, x.now.err, x.trusted = nil, err, time.Now().Add(trust)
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
	if ctx.Err() != nil {
		return nil
	}
	return err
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

// replace starts a new edition, and reports whether it has room for more.
func (x *index) replace(folders []*folder) bool {
	paths := 0
	for _, f := range folders {
		paths += len(f.slots)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.now.folders, x.paths = folders, paths
	x.now.edition++
	return paths < x.limit
}

// folderPath spells a clean relative path as a folder's path is spelled.
func folderPath(dir string) string {
	if dir == "." || dir == "./" {
		return ""
	}
	return asFolder(dir)
}
