package workflow

import (
	"context"
	"sync"
)

// A monitor is a lock under which a goroutine can wait for a condition. Unlike with sync.Cond, a context ends the wait.
type monitor struct {
	mu      sync.Mutex
	changed chan struct{} // nil while nothing waits
}

// change takes the lock, and returns a function that releases it and wakes all waiters.
func (m *monitor) change() (done func()) {
	m.mu.Lock()
	return func() {
		defer m.mu.Unlock()
		if m.changed != nil {
			close(m.changed)
			m.changed = nil
		}
	}
}

// until waits for ready, which is tried under the lock, now and after each change.
func (m *monitor) until(ctx context.Context, ready func() bool) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for err == nil && !ready() {
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.mu.Unlock()
		err = receive(ctx, changed)
		m.mu.Lock()
	}
	return err
}

// notify wakes all waiters, for a change that the lock does not guard.
func (m *monitor) notify() { m.change()() }

func receive[T any](ctx context.Context, from <-chan T) error {
	select {
	case <-from:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
