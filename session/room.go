package session

// Room returns how many bytes of text a message can hold and still leave the model room to answer, if its window is
// known. The history does not count, as it can be compacted.
func (s *Session) Room() (bytes int, known bool) {
	// Prose takes about four bytes a token, but code and figures take fewer.
	const bytesPerToken = 3
	overhead := s.overhead()
	s.mu.Lock()
	defer s.mu.Unlock()
	window := s.status.Window
	return max(window-min(window/4, reserve)-overhead, 0) * bytesPerToken, window > 0
}
