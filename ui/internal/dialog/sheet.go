package dialog

import (
	"fmt"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Sheet is text to read, and perhaps to say yes to.
type Sheet struct {
	Base
	body func(width int) []string
	verb string
	yes  func()

	rows    []string
	drawnAt int
	list    pane.List
}

// NewSheet returns a sheet on which Enter, labelled verb, calls yes. yes may be nil.
func NewSheet(title, verb string, body func(width int) []string, yes func()) *Sheet {
	return &Sheet{Base: Base{Title: title, width: 96}, body: body, verb: verb, yes: yes}
}

// Text returns a sheet that shows untrusted text as it is.
func Text(title, text string) *Sheet {
	return NewSheet(title, "", pane.Paragraph(text), nil)
}

// Draw shows a window onto the body, and how much of it lies below.
func (s *Sheet) Draw(width, height int, _ bool) pane.Frame {
	if width != s.drawnAt {
		s.rows, s.drawnAt = s.body(width), width
	}
	if len(s.rows) <= height || height == 1 {
		from, to := s.list.Window(len(s.rows), height)
		return pane.Frame{Rows: s.rows[from:to]}
	}
	from, to := s.list.Window(len(s.rows), height-1)
	place := theme.Muted.Paint(fmt.Sprintf("↑↓ %d–%d of %d", from+1, to, len(s.rows)))
	return pane.Frame{Rows: append(s.rows[from:to:to], termtext.Spread("", place, width))}
}

// Commands returns the sheet's keys.
func (s *Sheet) Commands() []pane.Command {
	commands := pane.Motions(s.list.Scroll, s.list.Page)
	if s.yes == nil {
		return append(commands, accept("", nil, s.Close))
	}
	return append(commands, accept(s.verb, nil, func() {
		s.Close()
		s.yes()
	}))
}

// Mouse scrolls.
func (s *Sheet) Mouse(m pane.Mouse) { s.list.Scroll(m.Wheel()) }
