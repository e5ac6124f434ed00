package session

// Flush writes what is not yet saved. After a failure that is still to be saved.
func (s *Session) Flush() error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	if s.options.Store == nil || len(s.transcript.unsaved) == 0 && !s.transcript.cut {
		s.mu.Unlock()
		return nil
	}
	t := &s.transcript
	batch, length := map[int]Message{}, len(t.messages)
	for i := range t.unsaved {
		if i < length {
			batch[i] = t.messages[i]
		}
	}
	t.unsaved, t.cut = map[int]bool{}, false
	s.mu.Unlock()

	err := s.options.Store.Save(batch, length)

	s.mu.Lock()
	if err != nil {
		for i := range batch {
			t.unsaved[i] = true
		}
		t.cut = true
	}
	news := err != nil || s.status.SaveError != nil
	s.status.SaveError = err
	s.mu.Unlock()
	if news {
		s.tell(Event{})
	}
	return err
}
