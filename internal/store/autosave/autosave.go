// Package autosave writes in the background, so that whoever makes a change
// does not wait for the disk.
package autosave

import (
	"errors"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

// retryDelay is the least time between a failed write and the next.
const retryDelay = 2 * time.Second

// Options configure a saver. Only Write is required.
type Options struct {
	// Write stores all that is unsaved. It never runs twice at a time.
	Write func() error
	// Collect runs before a delayed write and outside the saver's locks, so it
	// may wait for something that is itself waiting in Flush.
	Collect func()
	// OnError hears that a write failed, or that one has worked again.
	OnError func()
}

// A Saver merges many changes into one write, and tries again after a failure.
// It is safe for concurrent use.
type Saver struct {
	options Options
	writing sync.Mutex // taken before mu

	mu     sync.Mutex
	timer  *time.Timer
	due    time.Time // zero while no write is due
	err    error
	closed bool
}

// New returns a saver with nothing due.
func New(options Options) *Saver { return &Saver{options: options} }

// Within has a write begin after delay at the latest, unless the last one failed.
func (s *Saver) Within(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		delay = max(delay, retryDelay)
	}
	due := time.Now().Add(delay)
	if s.closed || !s.due.IsZero() && s.due.Before(due) {
		return
	}
	s.due = due
	if s.timer == nil {
		s.timer = crash.After(delay, s.writeDue)
	} else {
		s.timer.Reset(delay)
	}
}

func (s *Saver) writeDue() {
	s.mu.Lock()
	s.due = time.Time{}
	s.mu.Unlock()
	if s.options.Collect != nil {
		s.options.Collect()
	}
	_ = s.Flush() // Err has the failure
}

// Flush writes now, without collecting. It fails after Close.
func (s *Saver) Flush() error { return s.write(false) }

// Close writes for the last time.
func (s *Saver) Close() error { return s.write(true) }

func (s *Saver) write(last bool) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.closed {
		return errors.New("the conversation is closed")
	}
	err := s.options.Write()
	s.mu.Lock()
	news := err != nil || s.err != nil
	s.err, s.closed = err, last
	if last && s.timer != nil {
		s.timer.Stop()
	}
	s.mu.Unlock()
	if err != nil {
		s.Within(retryDelay)
	}
	if news && s.options.OnError != nil {
		s.options.OnError()
	}
	return err
}

// Err is why the latest write failed, or nil.
func (s *Saver) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
