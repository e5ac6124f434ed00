package worker

import (
	"maps"
	"sync"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

// streamDelay is how much of a streaming reply a kill can take from an agent's
// transcript. A continue starts that agent afresh anyway.
const streamDelay = 3 * time.Second

// A spacedStore spaces the writes of a reply that still streams: dozens of
// agents would otherwise keep the database from the user's own chat.
type spacedStore struct {
	*store.Conversation

	mu      sync.Mutex
	unsaved map[int]session.Message
	length  int
	saved   time.Time
}

func (s *spacedStore) Save(messages map[int]session.Message, length int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.unsaved, messages)
	maps.DeleteFunc(s.unsaved, func(i int, _ session.Message) bool { return i >= length })
	if s.length = length; len(s.unsaved) == 1 && s.unsaved[length-1].Partial && time.Since(s.saved) < streamDelay {
		return nil
	}
	return s.write()
}

func (s *spacedStore) write() error {
	err := s.Conversation.Save(s.unsaved, s.length)
	if err == nil {
		s.unsaved, s.saved = map[int]session.Message{}, time.Now()
	}
	return err
}

// flush writes what was held back, as of a reply that was stopped.
func (s *spacedStore) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unsaved) == 0 {
		return nil
	}
	return s.write()
}
