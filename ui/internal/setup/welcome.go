package setup

import (
	"slices"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// Welcome is the agent panel while there is no model.
type Welcome struct {
	items   []dialog.Item
	list    pane.List
	listTop int
}

// NewWelcome returns the list of servers, with the tour at its end.
func NewWelcome(f Flow, tour func()) *Welcome {
	w := &Welcome{items: append(f.items(), dialog.Item{Text: "Take the tour", Detail: "two minutes, no model needed", Pick: tour})}
	w.list.Resize(len(w.items))
	return w
}

// Draw returns the panel's rows. active says that the keys reach the list.
func (w *Welcome) Draw(width, height int, active bool) []string {
	rows := []string{"", " " + theme.Bold.Paint("Choose a model")}
	for _, row := range termtext.Wrap("The panes work without one. Nothing is contacted until you pick it.", width-2) {
		rows = append(rows, " "+theme.Muted.Paint(row))
	}
	rows = append(rows, "")
	w.listTop = len(rows)
	widest := slices.MaxFunc(w.items, func(a, b dialog.Item) int { return termtext.Width(a.Text) - termtext.Width(b.Text) })
	from, to := w.list.Window(len(w.items), max(height-len(rows), 1))
	for i := from; i < to; i++ {
		item := w.items[i]
		row := termtext.Fit(termtext.Line(item.Text), termtext.Width(widest.Text)+2) + theme.Muted.Paint(termtext.Line(item.Detail))
		if row = termtext.Truncate(row, width-4); i == w.list.Cursor {
			rows = append(rows, " "+theme.Row("▸ "+row, width-2, active))
		} else {
			rows = append(rows, "   "+row)
		}
	}
	return rows
}

// Commands returns the list's keys, which apply while enabled says so.
func (w *Welcome) Commands(enabled func() bool) []pane.Command {
	return []pane.Command{
		{ID: "dialog.up", Keys: []string{"up"}, Enabled: enabled, Run: func() { w.list.Move(-1) }},
		{ID: "dialog.down", Keys: []string{"down"}, Hint: "next", Enabled: enabled, Run: func() { w.list.Move(1) }},
		{ID: "dialog.accept", Keys: []string{"enter"}, Hint: "pick", Enabled: enabled, Run: func() { w.items[w.list.Cursor].Pick() }},
	}
}

// Click picks the row at y.
func (w *Welcome) Click(y int) {
	if w.list.Click(y - w.listTop) {
		w.items[w.list.Cursor].Pick()
	}
}
