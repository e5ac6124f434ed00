package keeper

import (
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

// A Debounce runs work once for many requests, and never twice at a time.
type Debounce struct {
	running sync.Mutex

	mu    sync.Mutex
	timer *time.Timer
}

// After has work run after the delay, unless it is already due.
func (d *Debounce) After(delay time.Duration, work func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.timer == nil {
		d.timer = crash.After(delay, func() { d.Hold(work) })
	}
}

// Hold runs work now, in place of any that is due.
func (d *Debounce) Hold(work func()) {
	d.running.Lock()
	defer d.running.Unlock()
	d.mu.Lock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
	d.mu.Unlock()
	work()
}
