package appsview

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// Commands is the pane's key table.
func (v *view) Commands() []pane.Command {
	on := func(id, title, hint string, applies func(row) bool, do func(row), keys ...string) pane.Command {
		chosen := pane.Subject[row](func() (row, bool) {
			r, ok := v.chosen()
			return r, ok && applies(r)
		})
		return pane.Command{
			ID: "apps." + id, Title: title, Hint: hint, Keys: keys, Enabled: chosen.Exists, Run: chosen.Do(do),
		}
	}
	motion := func(c pane.Command) pane.Command { c.Motion = true; return c }
	always := func(row) bool { return true }
	isThing := func(r row) bool { return r.thing != nil }
	scroll := func(pages int) func(row) { return func(row) { v.details.list.Scroll(pages * v.details.list.Page()) } }
	return slices.Concat([]pane.Command{
		on("run", "Run this action", "run", v.runnable, v.activate, "enter"),
		on("read", "Read this", "read", isThing, v.activate, "enter"),
		motion(on("toggle", "Open or close this connection", "open", folds, v.activate, "enter", "space")),
		on("edit", "Write all the params in your editor, and run", "params", v.runnable, v.edit, "e"),
		on("stop", "Stop this action", "stop", v.running, func(r row) { v.runs[r.key()].stop() }, "s"),
		on("point", "Point at this", "point", isThing, func(r row) { v.host.Point(r.thing.Pointer) }, "@"),
		on("reconnect", "Connect to this again", "reconnect", func(r row) bool { return r.Reconnect != nil }, v.reconnect, "r"),
		on("copy", "Copy the answer, the rule or the address", "copy", always, func(r row) { v.host.Copy(v.copyable(r)) }, "y"),
		on("allow", "Allow all actions of this connection in this project", "allow all", hasSurfaces, v.allowAll, "A"),
		on("filter", "Filter what is connected", "filter", always, func(row) { v.startFilter() }, "/"),
		motion(on("close", "Close this connection's list", "", always, func(r row) { v.fold(r, false) }, "left", "h")),
		motion(on("open", "Open this connection's list", "", folds, func(r row) { v.fold(r, true) }, "right", "l")),
		motion(on("details_down", "Scroll the details down", "", always, scroll(1), "J", "shift+down")),
		motion(on("details_up", "Scroll the details up", "", always, scroll(-1), "K", "shift+up")),
	}, pane.Motions(v.move, v.list.Page))
}

func folds(r row) bool       { return r.isHeading() && !r.empty }
func hasSurfaces(r row) bool { return r.isHeading() && len(r.Surfaces) > 0 }

func (v *view) runnable(r row) bool { return r.action != nil && r.action.Fault == nil && !v.running(r) }

func (v *view) activate(r row) {
	switch {
	case folds(r):
		v.fold(r, !r.open)
	case v.runnable(r):
		v.ask(r)
	case r.thing != nil && !v.running(r):
		v.start(r, &run{}, r.thing.Read)
	}
}

func (v *view) fold(r row, open bool) {
	v.opened[r.Key] = open
	v.rebuild()
}

func (v *view) move(rows int) {
	v.chosen()
	v.list.Move(rows)
}

// reconnect asks first where it would end something that works.
func (v *view) reconnect(r row) {
	if r.Failed {
		r.Reconnect()
		return
	}
	v.host.Confirm("Reconnect "+termtext.Line(r.Name), "reconnect", pane.Paragraph("This ends the calls that it is working on."), r.Reconnect)
}

func (v *view) allowAll(r row) {
	var rules []string
	for _, surface := range r.Surfaces {
		rules = append(rules, "action "+surface.ID+".*")
	}
	body := func(width int) []string {
		return termtext.Wrap(strings.Join(rules, "\n")+"\n\n"+theme.Muted.Paint("In this project the agent will not ask before any of "+
			"these actions, nor those added later. /permissions lists and revokes the rules."), width)
	}
	v.host.Confirm("Allow all of "+termtext.Line(r.Name), "allow", body, func() {
		save := func() error { return v.allow(rules, true) }
		pane.Try(v.host, save, func() { v.host.Say("Allowed: " + strings.Join(rules, ", ")) })
	})
}

func (v *view) startFilter() {
	v.typing = true
	if v.filter == nil {
		v.filter = field.New("")
	}
}

// filtered puts the cursor on the first match.
func (v *view) filtered() {
	v.rebuild()
	v.list.Top = 0
	v.list.Select(slices.IndexFunc(v.rows, func(r row) bool { return !r.isHeading() }))
}

// Key types into the filter, which Enter keeps.
func (v *view) Key(key tea.KeyPressMsg) bool {
	switch {
	case !v.typing:
		return false
	case key.String() == "enter":
		v.typing = len(v.rows) == 0
	case v.filter.Key(key):
		v.filtered()
	default:
		return false
	}
	return true
}

// Paste adds to the filter.
func (v *view) Paste(text string) bool {
	if v.typing {
		v.filter.Paste(text)
		v.filtered()
	}
	return v.typing
}

// Escape drops the filter, and stays on the row that it found.
func (v *view) Escape() bool {
	if v.filter == nil {
		return false
	}
	if r, ok := v.chosen(); ok && !r.isHeading() {
		v.opened[r.Key] = true
	}
	v.filter, v.typing = nil, false
	v.rebuild()
	return true
}

// Mouse picks a row, opens it on a double click, and scrolls what it is over.
func (v *view) Mouse(m pane.Mouse) {
	y, scrolled := m.Y-v.listTop, &v.list
	if y >= v.listRows {
		scrolled = &v.details.list
	}
	v.chosen()
	onRow := 0 <= y && y < v.listRows && v.list.Top+y < len(v.rows)
	switch {
	case m.Wheel() != 0:
		scrolled.Scroll(m.Wheel())
	case m.Kind == pane.Click && onRow:
		v.typing = false
		v.list.Select(v.list.Top + y)
		if r := v.rows[v.list.Cursor]; m.X < 2 && folds(r) {
			v.activate(r)
		}
	case m.Kind == pane.DoubleClick && onRow && m.X >= 2:
		v.activate(v.rows[v.list.Cursor])
	}
}
