package channel

import "sync"

// Tasks passes functions to the one goroutine that runs them. Posting never blocks.
type Tasks struct {
	// Ready receives after a Post or a [Signal]. Those that come before it is read count as one.
	Ready chan struct{}

	mu     sync.Mutex
	posted []func()
}

// NewTasks returns an empty list.
func NewTasks() *Tasks { return &Tasks{Ready: make(chan struct{}, 1)} }

// Post adds a function, and wakes the goroutine.
func (t *Tasks) Post(fn func()) {
	t.mu.Lock()
	t.posted = append(t.posted, fn)
	t.mu.Unlock()
	Signal(t.Ready)
}

// Take returns what was posted since the last call, in order.
func (t *Tasks) Take() []func() {
	t.mu.Lock()
	defer t.mu.Unlock()
	posted := t.posted
	t.posted = nil
	return posted
}
