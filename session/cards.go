package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/copane/copane/surfaces"
)

type waiting struct {
	card    surfaces.Card
	decided chan surfaces.Decision
}

// Ask shows a card until the user decides it or ctx ends, which withdraws it.
// It is meant for [surfaces.Options].
func (s *Session) Ask(ctx context.Context, card surfaces.Card) surfaces.Decision {
	w := &waiting{card, make(chan surfaces.Decision, 1)}
	s.change(func() { s.waiting = append(s.waiting, w) })
	select {
	case decision := <-w.decided:
		return decision
	case <-ctx.Done():
		s.Decide(card.ID, surfaces.Decision{})
		return surfaces.Decision{}
	}
}

// Cards returns the cards that wait for the user, oldest first.
func (s *Session) Cards() []surfaces.Card {
	s.mu.Lock()
	defer s.mu.Unlock()
	var cards []surfaces.Card
	for _, w := range s.waiting {
		cards = append(cards, w.card)
	}
	return cards
}

// Decide answers a card. A card that no longer waits is ignored.
func (s *Session) Decide(cardID string, decision surfaces.Decision) {
	s.change(func() {
		if i := slices.IndexFunc(s.waiting, func(w *waiting) bool { return w.card.ID == cardID }); i >= 0 {
			s.waiting[i].decided <- decision
			s.waiting = slices.Delete(s.waiting, i, i+1)
		}
	})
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
