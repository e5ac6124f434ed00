package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/session"
)

const (
	// longTurn is how long a turn must take for its end to be worth a notification.
	longTurn = 10 * time.Second
	// awayAfter stands in for a lost focus in a terminal that reports none.
	awayAfter = 30 * time.Second
)

// attention is what is known of whether the user is looking.
type attention struct {
	reported, blurred bool
	lastInput         time.Time
	turnsEnded        int
}

func (a attention) away() bool {
	return a.blurred || !a.reported && !a.lastInput.IsZero() && time.Since(a.lastInput) > awayAfter
}

// notify rings, and raises a desktop notification where the terminal can. The
// text is always ours, never a model's.
func (m *model) notify(text string) {
	if m.options.Settings.Notify && m.attention.away() {
		m.queued = append(m.queued, tea.Raw(ansi.Notify("copane: "+text)+"\a"))
	}
}

func (m *model) noticeTurnEnd(status session.Status) {
	if status.Ended == m.attention.turnsEnded {
		return
	}
	m.attention.turnsEnded = status.Ended
	if status.Last != session.Stopped && time.Since(status.Started) >= longTurn {
		m.notify("The turn has ended")
	}
}
