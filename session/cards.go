package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/copane/copane/surfaces"
)

// A waiting card is decided once.
type waiting struct {
	card    surfaces.Card
	decided func(surfaces.Decision)
	// posted says that no call waits for the decision.
	posted bool
}

// Ask shows a card until the user decides it, or ctx or the session ends. It is meant for [surfaces.Options].
func (s *Session) Ask(ctx context.Context, card surfaces.Card) surfaces.Decision {
	decided := make(chan surfaces.Decision, 1)
	s.add(waiting{card: card, decided: func(decision surfaces.Decision) { decided <- decision }})
	select {
	case decision := <-decided:
		return decision
	case <-ctx.Done():
	case <-s.closed:
	}
	s.Decide(card.ID, surfaces.Decision{})
	return surfaces.Decision{}
}

// Post shows a card that holds up no call. decided hears the user's answer.
func (s *Session) Post(card surfaces.Card, decided func(surfaces.Decision)) {
	s.add(waiting{card, decided, true})
}

func (s *Session) add(w waiting) { s.change(func() { s.waiting = append(s.waiting, w) }) }

// Cards returns the cards that wait for the user, oldest first. Posted ones
// come behind all that holds up a call, so they are left out while a question waits.
func (s *Session) Cards() []surfaces.Card {
	s.mu.Lock()
	defer s.mu.Unlock()
	var asked, posted []surfaces.Card
	for _, w := range s.waiting {
		if !w.posted {
			asked = append(asked, w.card)
		} else if len(s.asking) == 0 {
			posted = append(posted, w.card)
		}
	}
	return append(asked, posted...)
}

// Posted reports whether a waiting card holds up no call.
func (s *Session) Posted(cardID string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.waiting, func(w waiting) bool { return w.posted && w.card.ID == cardID })
}

// Decide answers a card. A card that no longer waits is ignored.
func (s *Session) Decide(cardID string, decision surfaces.Decision) {
	var decided func(surfaces.Decision)
	s.change(func() {
		if i := slices.IndexFunc(s.waiting, func(w waiting) bool { return w.card.ID == cardID }); i >= 0 {
			decided = s.waiting[i].decided
			s.waiting = slices.Delete(s.waiting, i, i+1)
		}
	})
	if decided != nil {
		decided(decision)
	}
}

// mayGoOn asks for another budget of steps: only the user can tell a long job
// from a runaway. Declining is a stop.
func (t *turn) mayGoOn(ctx context.Context, steps int) bool {
	if t.options.Unattended || ctx.Err() != nil {
		return false
	}
	decision := t.Ask(ctx, surfaces.Card{
		ID: fmt.Sprintf("%s-continue-%d", t.id, steps),
		Intent: surfaces.Intent{Title: "Keep going?", Proposal: surfaces.Proposal{
			Text: fmt.Sprintf("The agent has taken %d steps. Approve to allow %d more.", steps, t.options.MaxSteps),
		}},
	})
	if !decision.Approve {
		t.Stop()
	}
	return decision.Approve
}
