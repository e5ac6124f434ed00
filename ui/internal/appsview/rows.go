package appsview

import (
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/ui/internal/theme"
)

// openUpTo is how many rows a connection may have and still start out open.
const openUpTo = 12

// A row is a connection, or one action, thing or prompt of it.
type row struct {
	*apps.Connection
	name, about string
	action      *apps.Action
	thing       *apps.Thing
	prompt      *apps.Prompt
	// id tells the row from the connection's others, and is empty on its heading.
	id          string
	open, empty bool // of a heading
}

// A key finds a row again after the list has changed.
type key struct {
	app *apps.App
	id  string
}

func (r row) key() key        { return key{r.Key, r.id} }
func (r row) isHeading() bool { return r.id == "" }

// chosen catches up with the state, and returns the row under the cursor.
func (v *view) chosen() (row, bool) {
	if _, version := v.state.Connections(); version != v.version {
		v.rebuild()
	}
	if len(v.rows) == 0 {
		return row{}, false
	}
	return v.rows[v.list.Cursor], true
}

// rebuild keeps the cursor on its row, or else on that row's heading.
func (v *view) rebuild() {
	var was key
	if len(v.rows) > 0 {
		was = v.rows[v.list.Cursor].key()
	}
	connections, version := v.state.Connections()
	v.rows, v.version = nil, version
	for i := range connections {
		v.rows = append(v.rows, v.section(&connections[i])...)
	}
	v.list.Resize(len(v.rows))
	for _, wanted := range []key{was, {app: was.app}} {
		if i := slices.IndexFunc(v.rows, func(r row) bool { return r.key() == wanted }); i >= 0 {
			if i != v.list.Cursor {
				v.list.Select(i)
			}
			break
		}
	}
	gone := func(app *apps.App) bool {
		return !slices.ContainsFunc(connections, func(c apps.Connection) bool { return c.Key == app })
	}
	maps.DeleteFunc(v.opened, func(app *apps.App, _ bool) bool { return gone(app) })
	maps.DeleteFunc(v.runs, func(k key, _ *run) bool { return gone(k.app) })
}

func (v *view) section(c *apps.Connection) []row {
	inside := members(c)
	heading := row{Connection: c, name: c.Name, about: c.Status, empty: len(inside) == 0}
	open, chosen := v.opened[c.Key]
	heading.open = open || !chosen && len(inside) <= openUpTo
	if v.filter != nil && strings.TrimSpace(v.filter.Text()) != "" {
		words := strings.Fields(strings.ToLower(v.filter.Text()))
		heading.open, inside = true, slices.DeleteFunc(inside, func(r row) bool { return !r.matches(words) })
		if len(inside) == 0 && !heading.matches(words) {
			return nil
		}
	}
	if !heading.open {
		inside = nil
	}
	return append([]row{heading}, inside...)
}

func members(c *apps.Connection) (rows []row) {
	for _, surface := range c.Surfaces {
		for _, a := range surface.Actions {
			r := row{Connection: c, id: surface.ID + "." + a.ID, name: a.ID, about: a.Description, action: a}
			if len(c.Surfaces) > 1 {
				r.name = r.id
			}
			rows = append(rows, r)
		}
	}
	for _, thing := range c.Things() {
		rows = append(rows, row{Connection: c, id: "@" + thing.ID, name: "@" + thing.Label, about: thing.Detail, thing: &thing})
	}
	for _, prompt := range c.Prompts {
		rows = append(rows, row{Connection: c, id: "/" + prompt.Name, name: "/" + prompt.Name, about: prompt.Description, prompt: &prompt})
	}
	return rows
}

func (r row) matches(words []string) bool {
	text := strings.ToLower(r.Name + " " + r.name + " " + r.about)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (r row) draw(width int) string {
	about, _ := truncate.Runes(strings.TrimSpace(r.about), width)
	about, _, _ = strings.Cut(about, "\n")
	name, about := termtext.Line(r.name), termtext.Line(about)
	switch {
	case r.isHeading():
		return termtext.Truncate(r.heading(name, about), width)
	case r.action == nil:
		name = theme.Chip.Paint(name)
	case r.action.Fault != nil:
		name = theme.Bad.Paint("✗ ") + name
	}
	return termtext.Truncate("    "+name+"  "+theme.Muted.Paint(about), width)
}

func (r row) heading(name, status string) string {
	fold, sign, style := "▸ ", theme.Good.Paint("● "), theme.Muted
	if r.empty {
		fold = "  "
	} else if r.open {
		fold = "▾ "
	}
	if r.Failed {
		sign, style = theme.Bad.Paint("✗ "), theme.Bad
	} else if r.Kind == apps.KindMCP && len(r.Surfaces) == 0 {
		sign = theme.Warn.Paint("◌ ")
	}
	return fold + sign + theme.Bold.Paint(name) + "  " + style.Paint(status)
}
