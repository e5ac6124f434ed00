// Package appsview draws the Apps pane: what is connected, and below that the chosen row in full.
package appsview

import (
	"fmt"
	"strconv"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// leastSplit is the least height that has room for details.
const leastSplit = 6

// A view is the list and its details.
type view struct {
	host  pane.Host
	state *apps.Pane
	allow func(rules []string, project bool) error

	version uint64
	rows    []row
	opened  map[*apps.App]bool // where the user has chosen
	list    pane.List
	filter  *field.Field // nil with no filter
	typing  bool
	runs    map[key]*run

	banner            string
	details           details
	listTop, listRows int // as last drawn
}

// title counts the connections and marks a failure. It is empty while there are none.
func (v *view) title() string {
	connections, _ := v.state.Connections()
	if len(connections) == 0 {
		return ""
	}
	title := "Apps " + strconv.Itoa(len(connections))
	for _, c := range connections {
		if c.Failed {
			return title + " ✗"
		}
	}
	return title
}

// Draw lays out the filter, the list, a rule and the details.
func (v *view) Draw(width, height int, focused bool) pane.Frame {
	var frame pane.Frame
	chosen, ok := v.chosen()
	if v.banner != "" {
		frame.Rows = []string{termtext.Truncate(v.banner, width)}
	}
	if v.filter != nil {
		line, caret := v.filter.Draw(theme.Accent.Paint("/ "), width)
		if frame.Rows = append(frame.Rows, line); v.typing && focused && len(frame.Rows) <= height {
			frame.Cursor = &pane.Point{X: caret, Y: len(frame.Rows) - 1}
		}
	}
	v.listTop = len(frame.Rows)
	room := max(height-v.listTop, 0)
	if v.listRows = room; room >= leastSplit {
		v.listRows = min(len(v.rows), room/2)
	}
	draw := func(i int) string { return v.rows[i].draw(width) }
	frame.Rows = append(frame.Rows, v.list.Draw(len(v.rows), width, v.listRows, focused, draw)...)
	switch {
	case !ok && v.filter != nil:
		frame.Rows = append(frame.Rows, theme.Muted.Paint("Nothing matches."))
	case !ok:
		frame.Rows = termtext.Wrap(theme.Muted.Paint("Nothing is connected.\n\nList MCP servers under mcpServers in the settings. "+
			"Applications that connect show here too."), width)
	case room >= leastSplit:
		body, below := v.details.draw(chosen.key(), v.describe(chosen), width, room-v.listRows-1)
		frame.Rows = append(append(frame.Rows, v.rule(width, below)), body...)
	}
	frame.Rows = frame.Rows[:min(len(frame.Rows), height)]
	return frame
}

func (v *view) rule(width, below int) string {
	var notes []string
	if len(v.rows) > v.listRows {
		notes = append(notes, fmt.Sprintf("%d of %d", v.list.Cursor+1, len(v.rows)))
	}
	if below > 0 {
		notes = append(notes, fmt.Sprintf("%s scrolls %d more", v.host.KeyOf("apps.details_down"), below))
	}
	return pane.Rule(notes, width)
}
