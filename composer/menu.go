package composer

import (
	"strings"

	"github.com/copane/copane/composer/internal/buffer"
)

// menuRows is the most rows that a search puts in a menu.
const menuRows = 50

func (c *Composer) menuOpen() bool { return c.mention != nil || c.slash != nil || c.search != nil }

func (c *Composer) closeMenu() {
	if c.mention != nil {
		c.mention.end()
	}
	c.mention, c.slash, c.search = nil, nil, nil
}

// followCaret opens, updates or closes the menu after the user has typed or deleted.
func (c *Composer) followCaret() {
	c.followMention()
	c.slash = c.listCommands()
}

// menuDo carries out an action that is the open menu's, and reports whether it was.
func (c *Composer) menuDo(action Action) bool {
	switch {
	case !c.menuOpen():
		return false
	case action == Escape:
		c.closeMenu()
	case action == Up:
		c.selectRow(c.menu().Selected - 1)
	case action == Down:
		c.selectRow(c.menu().Selected + 1)
	case c.search != nil:
		return c.searchDo(action)
	case action != Enter && action != Complete:
		return false
	case c.mention != nil:
		c.mention.held = action
		c.resolveHeld()
	default:
		c.pickCommand(action == Enter)
	}
	return true
}

func (c *Composer) selectRow(row int) {
	row = max(min(row, len(c.menu().Rows)-1), 0)
	switch {
	case c.search != nil:
		c.search.selected = row
	case c.slash != nil:
		c.slash.selected = row
	case len(c.mention.rows) > 0:
		c.mention.selected, c.mention.chosen = row, true
		c.preview()
	}
}

// pickCommand fills in the selected command, and runs it if it needs no arguments.
func (c *Composer) pickCommand(run bool) {
	cmd := c.slash.commands[c.slash.selected]
	c.closeMenu()
	if !run || strings.HasPrefix(cmd.Args, "<") {
		c.edit(buffer.New("/"+cmd.Name+" ", buffer.Typed), alone)
		return
	}
	c.edit(buffer.New("/"+cmd.Name, buffer.Typed), alone)
	c.submit(false)
}

func (c *Composer) menu() *Menu {
	switch {
	case c.mention != nil:
		return c.mention.view()
	case c.slash != nil:
		return &Menu{Rows: c.slash.rows, Selected: c.slash.selected}
	case c.search != nil:
		menu := &Menu{Rows: c.search.rows, Selected: c.search.selected}
		if len(menu.Rows) == 0 {
			menu.Notes = []string{"No earlier message matches."}
		}
		return menu
	}
	return nil
}
