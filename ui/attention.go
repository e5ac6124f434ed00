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
}

func (a attention) away() bool {
	return a.blurred || !a.reported && !a.lastInput.IsZero() && time.Since(a.lastInput) > awayAfter
}

// notify rings, and raises a desktop notification where the terminal can. The
// text is always ours, never a model's.
func (w *window) notify(text string) {
	if w.options.Settings.Notify && w.attention.away() {
		w.queued = append(w.queued, tea.Raw(ansi.Notify("copane: "+text)+"\a"))
	}
}

func (v *chatView) noticeTurnEnd(status session.Status) {
	if status.Ended == v.turnsEnded {
		return
	}
	v.turnsEnded = status.Ended
	if status.Last != session.Stopped && time.Since(status.Started) >= longTurn {
		v.notify("The turn has ended")
	}
}
