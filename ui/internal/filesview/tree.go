package filesview

import (
	"path"
	"strings"

	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/sys/git"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

type tree struct {
	files.Tree
	state    *files.Files
	list     pane.List
	selected string // the path that the window last moved to
}

// sync moves the window only for a new selection, so that a change on disk
// does not undo the user's scrolling.
func (t *tree) sync() {
	t.Tree = t.state.Tree()
	t.list.Resize(len(t.Rows))
	row, _ := t.row()
	if row.Path != t.selected {
		t.list.Select(t.Cursor)
	}
	t.list.Cursor, t.selected = t.Cursor, row.Path
}

func (t *tree) row() (files.Row, bool) {
	if len(t.Rows) == 0 {
		return files.Row{}, false
	}
	return t.Rows[t.Cursor], true
}

func (t *tree) target() (target, bool) {
	row, ok := t.row()
	return target{path: row.Path, dir: row.Dir}, ok
}

func (t *tree) window() *pane.List { return &t.list }

func (t *tree) move(rows int) {
	t.state.Move(rows)
	t.sync()
	t.list.Select(t.Cursor)
}

func (t *tree) click(y int) bool {
	row := t.list.Top + y
	if row >= len(t.Rows) {
		return false
	}
	t.move(row - t.Cursor)
	return true
}

// leave closes the folder at the cursor, or goes to the one around it.
func (t *tree) leave() {
	if row, _ := t.row(); row.Open {
		t.state.SetOpen(row.Path, false)
	} else if row.Depth > 0 {
		t.state.Reveal(path.Dir(row.Path))
	}
}

func (t *tree) draw(width, height int, focused bool) []string {
	switch {
	case t.Loading:
		return nil
	case t.Err != nil:
		return termtext.Wrap(theme.Bad.Paint("This folder cannot be read: "+termtext.Line(t.Err.Error())), width)
	case len(t.Rows) == 0:
		return termtext.Wrap(theme.Muted.Paint("No files here yet."), width)
	}
	return t.list.Draw(len(t.Rows), width, height, focused, func(i int) string { return t.drawRow(t.Rows[i], width) })
}

func (t *tree) drawRow(row files.Row, width int) string {
	sign, style := "  ", theme.Plain
	switch {
	case row.Open:
		sign, style = "▾ ", theme.Accent
	case row.Dir:
		sign, style = "▸ ", theme.Accent
	}
	if row.Ignored {
		style = theme.Muted + theme.Italic
	}
	if viewed := t.state.Workspace().Viewed(); viewed == row.Path || row.Dir && !row.Open && strings.HasPrefix(viewed, row.Path+"/") {
		style += theme.Bold
		if !row.Dir {
			sign = "› "
		}
	}
	marks := t.marks(row)
	// Deep rows indent by less, so that the narrow column still has room for a name.
	indent := min(row.Depth+min(row.Depth, 3), width/2)
	name := shorten(termtext.Line(row.Name), width-indent-termtext.Width(sign+marks))
	return termtext.Fit(termtext.Spaces(indent)+style.Paint(sign+name), width-termtext.Width(marks)) + marks
}

// marks is what stands at the right of a row, each after a space.
func (t *tree) marks(row files.Row) string {
	var marks string
	add := func(style theme.Style, sign string) { marks += " " + style.Paint(sign) }
	if row.Unreadable {
		add(theme.Bad, "unreadable")
	}
	if row.Link {
		add(theme.Muted, "→")
	}
	switch t.state.Touched(row) {
	case workspace.Read:
		add(theme.Agent, "○")
	case workspace.Written:
		add(theme.Agent, "●")
	}
	switch mark := t.Git(row); {
	case row.Ignored:
		add(theme.Muted, "I")
	case mark == git.Clean:
	case row.Open:
		add(theme.Muted, mark.Letter())
	case mark == git.Modified:
		add(theme.Warn, mark.Letter())
	case mark == git.Deleted, mark == git.Conflicted:
		add(theme.Bad, mark.Letter())
	default:
		add(theme.Good, mark.Letter())
	}
	return marks
}

// shorten cuts the middle of a name, as its end tells a test from its subject.
func shorten(name string, width int) string {
	total := termtext.Width(name)
	if total <= width || width < 8 {
		return termtext.Truncate(name, width)
	}
	end := (width - 1) / 2
	return termtext.Slice(name, 0, width-1-end) + "…" + termtext.Slice(name, total-end, total)
}
