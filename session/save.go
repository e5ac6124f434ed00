package session

import (
	"time"

	"github.com/copane/copane/internal/sys/crash"
)

const (
	// saveDelay bounds what a kill can lose, and keeps writes off the path of a delta.
	saveDelay  = 250 * time.Millisecond
	retryDelay = 2 * time.Second
)

// Flush writes what is not yet saved.
func (s *Session) Flush() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	return s.save()
}

// saveSoon starts the timer if there is something to save. The caller holds mu.
func (s *Session) saveSoon(delay time.Duration) {
	if s.saveTimer == nil && s.needsSaving() {
		s.saveTimer = crash.After(delay, func() { _ = s.Flush() }) // the status carries the error
	}
}

func (s *Session) needsSaving() bool {
	return s.store != nil && (len(s.transcript.unsaved) > 0 || s.transcript.cut)
}

// save is Flush for a caller that holds the saving lock.
func (s *Session) save() error {
	s.mu.Lock()
	if s.saveTimer != nil {
		s.saveTimer.Stop()
		s.saveTimer = nil
	}
	if !s.needsSaving() {
		s.mu.Unlock()
		return nil
	}
	t, store := &s.transcript, s.store
	batch, length := map[int]Message{}, len(t.messages)
	for i := range t.unsaved {
		if i < length {
			batch[i] = t.messages[i]
		}
	}
	t.unsaved, t.cut = map[int]bool{}, false
	s.mu.Unlock()

	err := store.Save(batch, length)

	s.mu.Lock()
	if err != nil {
		for i := range batch {
			t.unsaved[i] = true
		}
		t.cut = true
		s.saveSoon(retryDelay)
	}
	news := err != nil || s.status.SaveError != nil
	s.status.SaveError = err
	s.mu.Unlock()
	if news {
		s.tell(Event{})
	}
	return err
}
