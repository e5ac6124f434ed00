// Package channel names the selects that would otherwise be written out in many places.
package channel

import (
	"context"
	"time"
)

// Signal wakes the receiver of a channel with room for one. It never blocks: a signal that is waiting counts for both.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Replace puts value in a channel with room for one, in place of any that is unread.
func Replace[T any](c chan T, value T) {
	for {
		select {
		case c <- value:
			return
		case <-c:
		}
	}
}

// Closed reports whether a channel on which nothing is sent has been closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Wait receives from c, unless ctx ends first. It reports whether it did.
func Wait[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

// Send puts value in c, unless ctx ends first. It reports whether it did.
func Send[T any](ctx context.Context, c chan<- T, value T) bool {
	select {
	case c <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

// WaitFor receives from c, unless the time runs out first. It reports whether it did.
func WaitFor(c <-chan struct{}, limit time.Duration) bool {
	select {
	case <-c:
		return true
	case <-time.After(limit):
		return false
	}
}

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool { return Wait(ctx, time.After(d)) }
