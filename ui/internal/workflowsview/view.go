// Package workflowsview draws the Workflows pane: runs, their stages and agents,
// and below them the chosen row in full. An agent's transcript takes the list's place.
package workflowsview

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
	"github.com/copane/copane/ui/internal/transcript"
)

// leastSplit is the least height that has room for details.
const leastSplit = 8

// Host is what the pane needs of the root.
type Host interface {
	transcript.Host
	Open(dialog.Dialog)
	// Consent is Confirm for text that must be read to its end, and that nothing typed accepts.
	Consent(title string, body func(width int) []string, yes func())
}

// A View is the Workflows pane.
type View struct {
	pane.NoText
	host  Host
	state *workflows.Workflows
	cards func() []surfaces.Card

	version uint64
	rows    []row
	opened  map[string]bool // by a row's id, where the user has chosen
	list    pane.List
	shown   int // rows of the list, as last drawn
	details details
	reader  *reader // nil while the list shows
	ticker  pane.Ticker
}

// New returns the view of state. cards lists the approvals that wait.
func New(host Host, state *workflows.Workflows, cards func() []surfaces.Card) *View {
	return &View{host: host, state: state, cards: cards, opened: map[string]bool{}}
}

// Title counts the live runs, and marks one that waits for the user. It is empty until there is a run.
func (v *View) Title() string {
	runs, _ := v.state.Runs()
	if len(runs) == 0 {
		return ""
	}
	title := "Workflows"
	if live := v.state.Live(); live > 0 {
		title += " " + strconv.Itoa(live)
	}
	if v.Asks() {
		title += " ?"
	}
	return title
}

// Asks reports whether a run of this process waits for a signal or a reply.
func (v *View) Asks() bool {
	runs, _ := v.state.Runs()
	return slices.ContainsFunc(runs, func(run workflows.Run) bool { return run.Here && run.Asks() })
}

// Draw lays out the list, a rule and the details.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	chosen, ok := v.chosen()
	v.tick()
	var rows []string
	switch {
	case v.reader != nil:
		rows = append([]string{v.readerHeading(width)}, v.reader.Draw(width, max(height-1, 1), focused).Rows...)
	case !ok:
		rows = termtext.Wrap(theme.Muted.Paint("No workflow has run yet. /workflow starts one from .copane/workflows."), width)
	default:
		rows = v.drawList(width, height, focused)
		if room := height - len(rows) - 1; height >= leastSplit {
			body, more := v.details.draw(chosen, v.version, width, room)
			rows = append(append(rows, v.rule(width, more)), body...)
		}
	}
	return pane.Frame{Rows: rows[:min(len(rows), height)]}
}

func (v *View) drawList(width, height int, focused bool) (rows []string) {
	if height >= leastSplit {
		height = min(len(v.rows), height*2/3)
	}
	asking := v.asking()
	rows = v.list.Draw(len(v.rows), width, height, focused, func(i int) string { return v.rows[i].draw(width, asking) })
	v.shown = len(rows)
	return rows
}

// asking is the callers whose cards wait.
func (v *View) asking() map[string]bool {
	callers := map[string]bool{}
	for _, card := range v.cards() {
		if card.Identity != surfaces.Peer { // a peer may call itself anything
			callers[card.Caller] = true
		}
	}
	return callers
}

func (v *View) rule(width int, more bool) string {
	var notes []string
	if len(v.rows) > v.shown {
		notes = append(notes, fmt.Sprintf("%d of %d", v.list.Cursor+1, len(v.rows)))
	}
	if more {
		notes = append(notes, v.host.KeyOf("workflows.view")+" shows all")
	}
	return pane.Rule(notes, width)
}

// tick keeps the clocks going, only while they are drawn and a run is live.
func (v *View) tick() {
	gap := time.Second
	if v.reader != nil {
		gap = dialog.SpinInterval
	}
	if v.state.Live() > 0 {
		v.ticker.After(gap, v.host)
	}
}
