package workflow

import (
	"context"
	"sync"
)

// A broadcast wakes everything that waits for a change.
type broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

// changed returns a channel that the next notify closes. Call it before reading the state, or a change may be missed.
func (b *broadcast) changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) notify() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}

// until waits for ready, which is tried now and after each notify.
func (b *broadcast) until(ctx context.Context, ready func() bool) error {
	for {
		changed := b.changed()
		if ready() {
			return nil
		}
		if err := receive(ctx, changed); err != nil {
			return err
		}
	}
}

func receive[T any](ctx context.Context, from <-chan T) error {
	select {
	case <-from:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
