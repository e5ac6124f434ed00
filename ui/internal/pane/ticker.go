package pane

import (
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

// A Ticker keeps a clock on screen going. Only a frame asks for the next, so a hidden view has none.
type Ticker struct{ due atomic.Bool }

// After asks for a frame in a while, unless one is asked for already.
func (t *Ticker) After(wait time.Duration, host Host) {
	if t.due.CompareAndSwap(false, true) {
		crash.After(wait, func() {
			t.due.Store(false)
			host.Redraw()
		})
	}
}
