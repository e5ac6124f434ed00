package composer

import "github.com/copane/copane/composer/internal/buffer"

// A Layout is the rows of the text that are on screen.
type Layout struct {
	Rows [][]Run
	// X and Y are the caret's cell.
	X, Y int
	// Above and Below say that more rows lie that way.
	Above, Below bool
}

// A Run is text that is drawn alike. It is safe to show in a terminal.
type Run = buffer.Run

// The kinds of run that are not drawn as plain text.
const (
	RunChip    = buffer.Chip    // a token, as @label
	RunPaste   = buffer.Folded  // a folded paste
	RunOffered = buffer.Offered // an agent's words
)

// Layout wraps the text to a width, and returns at most height rows around the
// caret. It costs only those rows. Up, Down and Place go by the last Layout.
func (c *Composer) Layout(width, height int) Layout {
	c.width = width
	doc, top := c.shown()
	wrapped := doc.Wrap(width)
	rows, caret := wrapped.Window(*top, height)
	*top = rows[0].Start
	layout := Layout{X: wrapped.Column(rows[caret], doc.Caret()), Y: caret, Above: *top > 0}
	_, layout.Below = wrapped.Below(rows[len(rows)-1])
	for _, row := range rows {
		layout.Rows = append(layout.Rows, wrapped.Runs(row))
	}
	return layout
}

// Place puts the caret at a cell of the last Layout, or of the rows beyond it.
func (c *Composer) Place(x, y int) {
	c.input(noAction, func() {
		if c.search != nil {
			return
		}
		c.closeMenu()
		e := c.editor()
		wrapped := e.doc.Wrap(c.width)
		row, more := wrapped.RowAt(min(e.top, e.doc.Len())), true
		for ; y > 0 && more; y-- {
			row, more = wrapped.Below(row)
		}
		for ; y < 0 && more; y++ {
			row, more = wrapped.Above(row)
		}
		e.moveTo(wrapped.Offset(row, x))
	})
}

// shown returns the text that has the caret, and its first offset on screen.
func (c *Composer) shown() (doc buffer.Doc, top *int) {
	if c.search != nil {
		return buffer.New(c.search.query, buffer.Typed), new(int)
	}
	return c.editor().doc, &c.editor().top
}
