package changesview

import (
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/changes"
	"github.com/copane/copane/ui/internal/pane"
)

func (v *view) Commands() []pane.Command {
	onDisk := func() bool { return v.hasFile() && v.file.Status != changes.Deleted }
	commands := slices.Concat([]pane.Command{
		{ID: "changes.next_hunk", Title: "Next hunk", Keys: []string{"n", "]"}, Hint: "next", Motion: true, Run: func() { v.moveHunk(1) }},
		{ID: "changes.previous_hunk", Title: "Previous hunk", Keys: []string{"p", "["}, Motion: true, Run: func() { v.moveHunk(-1) }},
		{ID: "changes.next_file", Title: "Next changed file", Keys: []string{"right", "l", "J"}, Hint: "next file", Motion: true, Run: func() { v.choose(v.list.Cursor + 1) }},
		{ID: "changes.previous_file", Title: "Previous changed file", Keys: []string{"left", "h", "K"}, Motion: true, Run: func() { v.choose(v.list.Cursor - 1) }},
	}, v.undoCommands(), []pane.Command{
		{ID: "changes.open", Title: "Open the hunk in the Viewer", Keys: []string{"enter", "o"}, Hint: "open", Enabled: onDisk, Run: v.open},
		{ID: "changes.edit", Title: "Open the hunk in your editor", Keys: []string{"e"}, Enabled: onDisk, Run: func() {
			v.locate(func(f *changes.File, line int) { v.host.EditFile(f.Path.Abs, line) })
		}},
		{ID: "changes.find", Title: "Go to a changed file by name", Keys: []string{"/"}, Run: func() { v.host.Ask("Go to the changed file", "", v.find) }},
		{ID: "changes.point", Title: "Point at the hunk", Keys: []string{"@"}, Hint: "point", Run: v.point},
		{ID: "changes.point_file", Title: "Point at the file's diff", Keys: []string{"m"}, Run: func() { v.host.Point(v.file.Pointer(-1)) }},
		{ID: "changes.copy", Title: "Copy the hunk as a patch", Keys: []string{"y"}, Run: func() { v.host.Copy(v.file.Patch(v.diff.Hunk())) }},
		{ID: "changes.copy_file", Title: "Copy the file's diff as a patch", Keys: []string{"Y"}, Run: func() { v.host.Copy(v.file.Patch(-1)) }},
	}, pane.Motions(v.scroll, func() int { return v.diff.Page() }))
	for i := range commands {
		if commands[i].Enabled == nil {
			commands[i].Enabled = v.hasFile
		}
	}
	return commands
}

func (v *view) hasFile() bool {
	v.sync()
	return v.file != nil
}

// scroll moves through the diff. A single step past either end goes on to the next file.
func (v *view) scroll(rows int) {
	if !v.diff.Scroll(rows) && (rows == 1 || rows == -1) {
		v.choose(v.list.Cursor + rows)
	}
}

func (v *view) moveHunk(by int) {
	hunk, file := v.diff.Hunk()+by, v.list.Cursor+by
	switch {
	case hunk >= 0 && hunk < len(v.file.Hunks):
		v.diff.Select(hunk)
	case file >= 0 && file < len(v.listing.Files):
		v.choose(file)
		if by < 0 {
			v.diff.Select(pane.Far)
		}
	}
}

// find chooses the next file whose name holds text.
func (v *view) find(text string) {
	v.sync()
	files := v.listing.Files
	for n := range files {
		index := (v.list.Cursor + 1 + n) % len(files)
		if strings.Contains(strings.ToLower(files[index].Path.Name), strings.ToLower(text)) {
			v.choose(index)
			return
		}
	}
	v.host.Say("No changed file has that in its name.")
}

func (v *view) point() {
	hunk := v.diff.Hunk()
	if len(v.file.Hunks) < 2 {
		hunk = -1
	}
	v.host.Point(v.file.Pointer(hunk))
}

func (v *view) open() {
	v.locate(func(f *changes.File, line int) {
		v.host.Act("show_file", map[string]string{"path": f.Path.Abs, "start_line": strconv.Itoa(line)})
	})
}

// locate finds the line where the current hunk is by now.
func (v *view) locate(then func(f *changes.File, line int)) {
	id, hunk := v.file.ID, v.diff.Hunk()
	v.host.Go(func() func() {
		v.state.Refresh()
		for _, f := range v.state.Listing().Files {
			if f.ID != id {
				continue
			}
			line := 1
			if hunk < len(f.Hunks) {
				line = f.Hunks[hunk].Line
			}
			return func() { then(f, line) }
		}
		return nil
	})
}

func (v *view) Mouse(m pane.Mouse) {
	if !v.hasFile() {
		return
	}
	inList := v.listTop > 0 && m.Y < v.diffTop-1
	switch m.Kind {
	case pane.WheelUp, pane.WheelDown:
		if inList {
			v.list.Scroll(m.Wheel())
		} else {
			v.diff.Scroll(m.Wheel())
		}
	case pane.Click, pane.DoubleClick:
		hit := inList && m.Y >= v.listTop
		if hit {
			v.choose(v.list.Top + m.Y - v.listTop)
		} else {
			hit = v.diff.Click(m.Y - v.diffTop)
		}
		if hit && m.Kind == pane.DoubleClick && v.file.Status != changes.Deleted {
			v.open()
		}
	}
}
