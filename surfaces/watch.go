package surfaces

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Changed tells the watchers that an observation may have a new value. Call it
// after a change that no action made, such as a key press. It never blocks.
func (g *Gate) Changed() { g.watchers.signal() }

// Watch returns a channel that receives after a surface is mounted or
// unmounted, an action or job ends, or [Gate.Changed] is called. Changes that
// come before the last was received count as one.
func (g *Gate) Watch() (changes <-chan struct{}, stop func()) { return g.watchers.add() }

type watchers struct {
	follower atomic.Pointer[watchers] // those of a gate that follows this one

	mu   sync.Mutex
	list []chan struct{}
}

func (w *watchers) add() (changes <-chan struct{}, stop func()) {
	own := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, own)
	return own, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.list = slices.DeleteFunc(w.list, func(other chan struct{}) bool { return other == own })
	}
}

func (w *watchers) signal() {
	if follower := w.follower.Load(); follower != nil {
		follower.signal()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, watcher := range w.list {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}
