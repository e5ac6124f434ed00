package canvasview

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/panes/canvas/widgetdraw"
	"github.com/copane/copane/internal/panes/canvas/widgetset"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
)

// Commands is the pane's key table.
func (v *View) Commands() []pane.Command {
	open := pane.Subject[*page](v.current)
	// While an Input has the keys, a command on a letter is off, and so is its hint.
	idle := func(test func(*page) bool) func() bool {
		return open.Is(func(p *page) bool { return !isTyping(p) && test(p) })
	}
	on := func(kinds ...widgetset.Kind) func() bool {
		return idle(func(p *page) bool { _, ok := p.on(kinds...); return ok })
	}
	always := idle(func(*page) bool { return true })
	onRow := idle(func(p *page) bool { _, _, ok := p.row(); return ok })
	several := idle(func(*page) bool { widgets, _ := v.canvas.Widgets(); return len(widgets) > 1 })
	hasNext := open.Is(func(p *page) bool { _, ok := p.neighbour(1); return ok })
	return slices.Concat([]pane.Command{
		{ID: "canvas.press", Title: "Send this button's action to the agent", Keys: []string{"enter"}, Hint: "send", Enabled: on(widgetset.Button, widgetset.Form), Run: open.Do(v.activate)},
		{ID: "canvas.follow", Title: "Open the linked file", Keys: []string{"enter"}, Hint: "open", Enabled: on(widgetset.FileLink), Run: open.Do(v.activate)},
		{ID: "canvas.edit", Title: "Type in this field", Keys: []string{"enter"}, Hint: "type", Enabled: on(widgetset.Input), Run: open.Do(func(p *page) { p.commandMode = false })},
		{ID: "canvas.next_tab", Title: "Show the widget's next tab", Keys: []string{"right", "space", "enter"}, Hint: "next tab", Enabled: on(widgetset.Tabs), Run: open.Do(func(p *page) { v.sideways(p, 1) })},
		{ID: "canvas.select", Title: "Select this, or clear it", Keys: []string{"space", "enter"}, Hint: "select", Enabled: on(choosable...), Run: open.Do(v.activate)},
		{ID: "canvas.next_control", Title: "To the next control", Keys: []string{"tab"}, Hint: "move on", Motion: true, Enabled: hasNext, Run: open.Do(nextControl)},
		{ID: "canvas.leave_field", Title: "On from this field", Keys: []string{"enter"}, Motion: true, Enabled: open.Is(isTyping), Run: open.Do(nextControl)},
		{ID: "canvas.sort", Title: "Sort by the next column", Keys: []string{"s"}, Hint: "sort", Enabled: on(widgetset.Table), Run: open.Do(v.sorting(nextColumn))},
		{ID: "canvas.reverse", Title: "Reverse the sort", Keys: []string{"r"}, Hint: "reverse", Enabled: on(widgetset.Table), Run: open.Do(v.sorting(reversed))},
		{ID: "canvas.point", Title: "Point at this row, or the widget", Keys: []string{"@"}, Hint: "point", Enabled: always, Run: open.Do(v.point)},
		{ID: "canvas.point_all", Title: "Point at the whole widget", Keys: []string{"A"}, Enabled: always, Run: open.Do(func(p *page) { v.host.Point(p.widget.Pointer()) })},
		{ID: "canvas.pin", Title: "Pin the widget in view", Keys: []string{"p"}, Hint: "pin", Enabled: idle(func(p *page) bool { return !p.widget.Pinned }), Run: open.Do(v.togglePin)},
		{ID: "canvas.unpin", Title: "Unpin the widget", Keys: []string{"p"}, Hint: "unpin", Enabled: idle(func(p *page) bool { return p.widget.Pinned }), Run: open.Do(v.togglePin)},
		{ID: "canvas.copy", Title: "Copy the selected rows, or the widget", Keys: []string{"y"}, Hint: "copy", Enabled: always, Run: open.Do(v.copyRows)},
		{ID: "canvas.copy_row", Title: "Copy this row", Keys: []string{"Y"}, Enabled: onRow, Run: open.Do(v.copyRow)},
		{ID: "canvas.previous", Title: "Open the previous widget", Keys: []string{"["}, Hint: "older", Enabled: several, Run: func() { v.openNeighbour(-1) }},
		{ID: "canvas.next", Title: "Open the next widget", Keys: []string{"]"}, Hint: "newer", Enabled: several, Run: func() { v.openNeighbour(1) }},
		{ID: "canvas.left", Title: "To the tab or control before", Keys: []string{"left", "h"}, Motion: true, Run: open.Do(func(p *page) { v.sideways(p, -1) })},
		{ID: "canvas.right", Title: "To the tab or control after", Keys: []string{"right", "l"}, Motion: true, Run: open.Do(func(p *page) { v.sideways(p, 1) })},
	}, pane.Motions(func(rows int) { open.Do(func(p *page) { p.move(rows) })() }, v.pageRows))
}

func isTyping(p *page) bool {
	f, _ := p.typing()
	return f != nil
}

func (v *View) pageRows() int {
	if p, ok := v.current(); ok {
		return max(p.height-1, 2)
	}
	return 2
}

func (v *View) activate(p *page) {
	if spot, ok := p.spot(); ok {
		v.activateItem(p.widget, spot, p.focus.Item)
	}
}

func (v *View) togglePin(p *page) { v.canvas.Pin(p.widget.ID, !p.widget.Pinned) }

func (v *View) copyRow(p *page) {
	if n, item, ok := p.row(); ok {
		v.host.Copy(rowText(n, item))
	}
}

func nextControl(p *page) {
	if spot, ok := p.neighbour(1); ok {
		p.goTo(p.entryFocus(spot, 1))
	} else {
		p.commandMode = true
	}
}

func (v *View) sideways(p *page, direction int) {
	if spot, ok := p.on(widgetset.Tabs); ok {
		count := len(spot.Node.Items)
		p.focus.Item = (p.focus.Item + direction + count) % count
		v.activateItem(p.widget, spot, p.focus.Item)
	} else if spot, ok := p.neighbour(direction); ok {
		p.goTo(p.entryFocus(spot, 1))
	}
}

func nextColumn(sort, columns int) int { return (max(sort, -sort) + 1) % (columns + 1) }

func reversed(sort, _ int) int {
	if sort == 0 {
		return -1
	}
	return -sort
}

func (v *View) sorting(next func(sort, columns int) int) func(*page) {
	return func(p *page) {
		if spot, ok := p.on(widgetset.Table); ok {
			entry := p.widget.State.Of(spot.Node)
			entry.Sort = next(entry.Sort, len(spot.Node.Columns))
			v.canvas.Enter(p.widget, spot.Node, entry)
			v.goTo(widgetdraw.Focus{Key: spot.Node.Key})
		}
	}
}

func (v *View) openNeighbour(by int) {
	if widgets, current := v.canvas.Widgets(); current+by >= 0 && current+by < len(widgets) {
		v.canvas.Open(widgets[current+by].ID)
		if p, ok := v.current(); ok {
			p.commandMode = true // so that the same key goes on, past a form
		}
	}
}

// edit changes the Input that has the keys, and reports whether change took its input.
func (v *View) edit(change func(*field.Field) bool) bool {
	p, ok := v.current()
	if !ok || !isTyping(p) {
		return false
	}
	f, n := p.typing()
	before := f.Text()
	if !change(f) {
		return false
	}
	if text := f.Text(); text != before {
		p.typed[1] = text
		v.canvas.Enter(p.widget, n, widgetset.Entry{Text: text})
	}
	return true
}

// Key types into the Input under the cursor.
func (v *View) Key(key tea.KeyPressMsg) bool {
	return v.edit(func(f *field.Field) bool { return f.Key(key) })
}

// Paste pastes into the Input under the cursor.
func (v *View) Paste(text string) bool {
	return v.edit(func(f *field.Field) bool {
		f.Paste(text)
		return true
	})
}

// Escape stops typing, so that letters are commands again. The text stays.
func (v *View) Escape() bool {
	p, ok := v.current()
	if !ok || !isTyping(p) {
		return false
	}
	p.commandMode = true
	return true
}

// Mouse scrolls the widget under the pointer, or opens it and uses what was clicked.
func (v *View) Mouse(m pane.Mouse) {
	i := slices.IndexFunc(v.sections, func(s section) bool { return m.Y >= s.y && m.Y < s.y+s.height })
	if i < 0 {
		return
	}
	switch s := v.sections[i]; m.Kind {
	case pane.WheelUp, pane.WheelDown:
		s.page.scroll(m.Wheel())
	case pane.Click:
		v.canvas.Open(s.page.widget.ID)
		if m.Y > s.y {
			v.click(s.page, m.X, s.page.sheetRow(m.Y-s.y-1))
		}
	}
}

func (v *View) click(p *page, x, y int) {
	spot, ok := p.sheet.At(x, y)
	if !ok {
		return
	}
	if !spot.Heading {
		p.focus, p.commandMode, p.moved = widgetdraw.Focus{Key: spot.Node.Key, Item: spot.Near(y)}, false, true
	}
	v.activateItem(p.widget, spot, spot.Near(y))
}
