package session

import (
	"context"

	"github.com/copane/copane/surfaces"
)

// A Persona is who the model is in a conversation. Other callers, through
// [Session.Do], are not bound by it.
type Persona struct {
	// Gate is the session's own, or one narrowed from it.
	Gate         *surfaces.Gate
	Instructions string
	// Ready, if set, must pass before a turn asks the model anything. It may wait.
	Ready func(context.Context) error
}

// SetPersona replaces the gate and the instructions of [Options], and nil
// brings them back. Call it between conversations, so that prompt caches hold.
func (s *Session) SetPersona(persona *Persona) { s.persona.Store(persona) }

func (s *Session) playing() Persona {
	if persona := s.persona.Load(); persona != nil {
		return *persona
	}
	return Persona{Gate: s.options.Gate, Instructions: s.options.Instructions}
}

// AddUsage adds to the conversation's total what was used on its behalf elsewhere.
func (s *Session) AddUsage(usage Usage) { s.change(func() { s.status.Total.add(&usage) }) }
