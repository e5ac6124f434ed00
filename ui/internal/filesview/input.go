package filesview

import (
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
)

// Commands is the pane's key table.
func (v *View) Commands() []pane.Command {
	// While the filter is open, letters are typed into it.
	browsing := func() bool { return v.mode() != mode(v.filter) }
	inTree := func() bool { return v.mode() == mode(&v.tree) }
	chosen := pane.Subject[target](func() (target, bool) { return v.mode().target() })
	onItem := func() bool { return chosen.Exists() && browsing() }
	onFile := chosen.Is(func(t target) bool { return browsing() && !t.dir })
	onRow := func() bool { return inTree() && onItem() }
	hasSearch := func() bool { return inTree() && v.hits.results != nil }
	return slices.Concat([]pane.Command{
		{ID: "files.open", Title: "Open the file or folder", Keys: []string{"enter"}, Hint: "open", Run: v.activate},
		{ID: "files.preview", Title: "Open the file or folder, and stay in Files", Keys: []string{"space"}, Enabled: browsing, Run: v.preview},
		{ID: "files.filter", Title: "Filter the files by name", Keys: []string{"/"}, Hint: "filter", Enabled: browsing, Run: v.openFilter},
		{ID: "files.search", Title: "Search the text of the files", Keys: []string{"s"}, Hint: "search", Enabled: browsing, Run: func() { v.host.Act("search_files", nil) }},
		{ID: "files.point", Title: "Point at this file", Keys: []string{"@"}, Hint: "point", Enabled: onItem, Run: chosen.Do(v.point)},
		{ID: "files.edit", Title: "Edit this file in your editor", Keys: []string{"e"}, Hint: "edit", Enabled: onFile, Run: chosen.Do(v.edit)},
		{ID: "files.copy_path", Title: "Copy this path", Keys: []string{"y"}, Enabled: onItem, Run: chosen.Do(func(t target) { v.host.Copy(t.path) })},
		{ID: "files.rename", Title: "Rename this file or folder", Keys: []string{"r"}, Hint: "rename", Enabled: onRow, Run: chosen.Do(v.rename)},
		{ID: "files.delete", Title: "Delete this file or folder", Keys: []string{"d", "delete"}, Hint: "delete", Enabled: onRow, Run: chosen.Do(v.remove)},
		{ID: "files.last_search", Title: "Show the last search", Keys: []string{"S"}, Enabled: hasSearch, Run: func() { v.state.ShowResults(true) }},
		{ID: "files.ignored", Title: "Show or hide ignored files", Keys: []string{"."}, Hint: "ignored", Enabled: inTree, Run: v.toggleIgnored},
		{ID: "files.close_all", Title: "Close every folder", Keys: []string{"-"}, Enabled: inTree, Run: v.state.CloseAll},
		{ID: "files.refresh", Title: "Refresh the file tree", Keys: []string{"R"}, Enabled: inTree, Run: v.state.Refresh},
		{ID: "files.enter", Title: "Into the folder", Keys: []string{"right", "l"}, Motion: true, Enabled: inTree, Run: v.enter},
		{ID: "files.leave", Title: "Out of the folder", Keys: []string{"left", "h"}, Motion: true, Enabled: inTree, Run: v.tree.leave},
	}, pane.Motions(v.move, func() int { return v.mode().window().Page() }))
}

// move also opens each hit as the cursor reaches it.
func (v *View) move(rows int) {
	m := v.mode()
	m.move(rows)
	if t, ok := m.target(); ok && m == mode(&v.hits) {
		v.open(t)
	}
}

// activate opens a file and focuses the Viewer, which on a narrow screen Files covers.
func (v *View) activate() { v.choose(true) }

func (v *View) preview() { v.choose(false) }

func (v *View) choose(enter bool) {
	m := v.mode()
	if v.filter != nil && v.filter.waiting() {
		v.filter.lookup.accept = true
		return
	}
	t, ok := m.target()
	if !ok {
		return
	}
	t.enter = enter
	filtered := v.filter != nil
	if filtered {
		v.closeFilter()
		v.state.ShowResults(false)
	}
	switch row, _ := v.tree.row(); {
	case t.dir && !t.outside:
		v.state.SetOpen(t.path, filtered || !row.Open)
	case t.dir:
		v.host.Say("That folder is outside the workspace.")
	case filtered && !t.outside:
		v.state.Reveal(t.path)
		v.open(t)
	default:
		v.open(t)
	}
}

func (v *View) enter() {
	if row, _ := v.tree.row(); row.Open {
		v.tree.move(1)
	} else {
		v.preview()
	}
}

func (v *View) point(t target) {
	switch {
	case t.line > 0:
		v.host.Point(reference.Lines(t.name(), t.line, t.line))
	case t.dir:
		v.host.Point(reference.File(t.name() + "/"))
	default:
		v.host.Point(reference.File(t.name()))
	}
}

func (v *View) edit(t target) {
	v.host.EditFile(filepath.Join(v.state.Workspace().Dir, filepath.FromSlash(t.path)), t.line)
}

func (v *View) rename(t target) {
	name := t.name()
	v.host.Ask("Rename "+termtext.Line(name)+" to", name, func(to string) {
		// A field alters a tab or a line break, and Enter alone must not rename.
		if strings.TrimSpace(to) != "" && to != field.New(name).Text() {
			v.host.Act("rename_file", map[string]string{"path": name, "to": to})
		}
	})
}

func (v *View) remove(t target) {
	shown := strings.ReplaceAll(termtext.Reveal(t.path), "\n", "␊")
	title := "Delete this file?"
	if t.dir {
		title = "Delete this folder and all that is in it?"
	}
	v.host.Confirm(title, "delete", func(width int) []string { return termtext.Break(shown, width) }, func() {
		v.host.Act("delete_file", map[string]string{"path": t.name()})
	})
}

func (v *View) toggleIgnored() {
	v.state.ToggleIgnored()
	if v.state.Tree().ShowsIgnored {
		v.host.Say("Ignored files are shown.")
	} else {
		v.host.Say("Ignored files are hidden.")
	}
}

// Key types into the filter. Backspace in an empty one closes it.
func (v *View) Key(key tea.KeyPressMsg) bool {
	switch {
	case v.filter == nil:
		return false
	case key.Code == tea.KeyBackspace && v.filter.field.Text() == "":
		v.closeFilter()
	case v.filter.field.Key(key):
		v.startLookup()
	default:
		return false
	}
	return true
}

// Paste goes to the filter, while that is open.
func (v *View) Paste(text string) bool {
	if v.filter == nil {
		return false
	}
	v.filter.field.Paste(text)
	v.startLookup()
	return true
}

// Escape closes the filter, or goes from the hits back to the tree.
func (v *View) Escape() bool {
	switch v.mode().(type) {
	case *filter:
		v.closeFilter()
	case *hits:
		v.state.ShowResults(false)
	default:
		return false
	}
	return true
}

// Mouse opens what is clicked, goes to it on a double click, and scrolls.
func (v *View) Mouse(m pane.Mouse) {
	under, y := v.mode(), m.Y
	if v.split > 0 && y < v.split {
		under = &v.tree
	} else if v.split > 0 {
		y -= v.split + 1
	}
	switch m.Kind {
	case pane.WheelUp, pane.WheelDown:
		under.window().Scroll(m.Wheel())
	case pane.Click:
		v.clicked = under.click(y)
		if v.clicked {
			v.state.ShowResults(under == mode(&v.hits))
			v.preview()
		}
	case pane.DoubleClick:
		if t, ok := v.mode().target(); ok && !t.dir && v.clicked {
			v.activate()
		}
	}
}
