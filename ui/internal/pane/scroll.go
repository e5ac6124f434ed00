package pane

import "github.com/copane/copane/ui/internal/theme"

// A List is a cursor in a window onto rows that may come and go.
type List struct {
	Cursor, Top   int
	count, height int
}

// Window records the list's size and returns the range of rows that show.
func (l *List) Window(count, height int) (from, to int) {
	resized := height != l.height
	l.count, l.height = count, height
	l.Cursor = max(min(l.Cursor, count-1), 0)
	if resized {
		l.Select(l.Cursor)
	}
	l.Scroll(0)
	return l.Top, min(l.Top+height, count)
}

// Draw is Window for a list that marks its cursor. It returns the rows that show.
func (l *List) Draw(count, width, height int, focused bool, draw func(i int) string) (rows []string) {
	from, to := l.Window(count, height)
	for i := from; i < to; i++ {
		row := draw(i)
		if i == l.Cursor {
			row = theme.Row(row, width, focused)
		}
		rows = append(rows, row)
	}
	return rows
}

// Resize records the number of rows, when that has changed since the last frame.
func (l *List) Resize(count int) { l.Window(count, l.height) }

// Select moves the cursor to a row and brings that into view.
func (l *List) Select(row int) {
	l.Cursor = max(min(row, l.count-1), 0)
	l.Top = max(min(l.Top, l.Cursor), l.Cursor-max(l.height, 1)+1)
}

// Move moves the cursor by rows.
func (l *List) Move(rows int) { l.Select(l.Cursor + rows) }

// Click selects the row at a line of the window, and reports whether there is one.
func (l *List) Click(y int) bool {
	if y < 0 || l.Top+y >= l.count {
		return false
	}
	l.Select(l.Top + y)
	return true
}

// Scroll moves the window and leaves the cursor where it is.
func (l *List) Scroll(rows int) {
	l.Top = max(min(l.Top+rows, l.count-l.height), 0)
}

// Page is how many rows a page key moves.
func (l *List) Page() int { return max(l.height-1, 1) }

// Far is a distance that reaches either end of anything.
const Far = 1 << 30

// Motions returns the commands that move through any pane, so that they are
// named and bound alike everywhere. move gets a number of rows.
func Motions(move func(rows int), page func() int) []Command {
	motion := func(id, title string, rows func() int, keys ...string) Command {
		return Command{ID: "move." + id, Title: title, Keys: keys, Motion: true, Run: func() { move(rows()) }}
	}
	by := func(rows int) func() int { return func() int { return rows } }
	return []Command{
		motion("up", "Up", by(-1), "up", "k"),
		motion("down", "Down", by(1), "down", "j"),
		motion("page_up", "Page up", func() int { return -page() }, "pgup", "ctrl+b"),
		motion("page_down", "Page down", page, "pgdown", "ctrl+f"),
		motion("top", "To the top", by(-Far), "home", "g"),
		motion("bottom", "To the bottom", by(Far), "end", "G"),
	}
}
