package session

import (
	"context"
	"slices"
)

// Steering is a message on its way into a running turn.
type Steering struct {
	session   *Session
	message   Message
	delivered bool
}

// Steer hands a message to the running turn, which reads it at its next step.
// If the turn ends first, or none runs, it is never delivered.
func (s *Session) Steer(message Message) *Steering {
	if message.Role = User; s.options.Caller == "" {
		message.Screen = s.Screen()
	}
	steering := &Steering{session: s, message: message}
	s.change(func() {
		if s.status.Running {
			s.steering = append(s.steering, steering)
		}
	})
	return steering
}

// Delivered reports whether the message is in the transcript.
func (st *Steering) Delivered() bool {
	st.session.mu.Lock()
	defer st.session.mu.Unlock()
	return st.delivered
}

// Withdraw takes the message back. It reports false if that is too late.
func (st *Steering) Withdraw() bool {
	s := st.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steering = slices.DeleteFunc(s.steering, func(other *Steering) bool { return other == st })
	return !st.delivered
}

// steered reports whether a message waits. A finished reply then gets another step.
func (t *turn) steered() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.steering) > 0
}

func (t *turn) deliverSteering(ctx context.Context) (delivered bool) {
	t.change(func() {
		if ctx.Err() != nil {
			return
		}
		for _, steering := range t.steering {
			t.transcript.add(steering.message)
			steering.delivered, t.asked = true, -1
		}
		delivered, t.steering = len(t.steering) > 0, nil
	})
	return delivered
}
