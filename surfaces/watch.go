package surfaces

import (
	"sync/atomic"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/syncmap"
)

// Changed tells the watchers that an observation may have a new value. Call it
// after a change that no action made, such as a key press. It never blocks.
func (g *Gate) Changed() { g.watchers.signal() }

// Watch returns a channel that receives after a surface is mounted or
// unmounted, an action or job ends, or [Gate.Changed] is called. Changes that
// come before the last was received count as one.
func (g *Gate) Watch() (changes <-chan struct{}, stop func()) {
	own := make(chan struct{}, 1)
	g.watchers.all.Add(own, own)
	return own, func() { g.watchers.all.Take(own) }
}

type watchers struct {
	follower atomic.Pointer[watchers] // those of a gate that follows this one
	all      syncmap.Map[chan struct{}, chan struct{}]
}

func (w *watchers) signal() {
	if follower := w.follower.Load(); follower != nil {
		follower.signal()
	}
	for _, watcher := range w.all.Values() {
		channel.Signal(watcher)
	}
}
