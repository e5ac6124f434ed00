// Package dialog holds the boxes that open over the panes: a list to pick
// from, a line to fill in, and a sheet to read. Only the user opens one.
package dialog

import (
	"strings"
	"time"

	"charm.land/bubbles/v2/spinner"
	"charm.land/lipgloss/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Dialog is a view that draws only the rows that it needs.
type Dialog interface {
	pane.View
	// Close takes it off the screen.
	Close()
	base() *Base
}

// A Host is a root that opens dialogs.
type Host interface {
	pane.Host
	Open(Dialog)
}

// Base is what every dialog has.
type Base struct {
	pane.NoText // unless the dialog has a field

	Title string
	// OnClose runs once, however the dialog ends.
	OnClose func()

	width  int // the most that it wants
	busy   bool
	closed bool
}

func (b *Base) base() *Base { return b }

// Close takes the dialog off the screen.
func (b *Base) Close() {
	if !b.closed && b.OnClose != nil {
		b.OnClose()
	}
	b.closed = true
}

// Closed reports whether the dialog has ended.
func (b *Base) Closed() bool { return b.closed }

// A Stack is the open dialogs. The newest shows and has the keys.
type Stack struct {
	open []Dialog
	at   pane.Point // of its inside, when last drawn
	size pane.Point
}

// Open puts a dialog on top.
func (s *Stack) Open(d Dialog) { s.open = append(s.open, d) }

// Top returns the dialog that shows, or nil.
func (s *Stack) Top() Dialog {
	for n := len(s.open); n > 0; n = len(s.open) {
		if !s.open[n-1].base().closed {
			return s.open[n-1]
		}
		s.open = s.open[:n-1]
	}
	return nil
}

// Busy reports whether the dialog shows a spinner.
func (s *Stack) Busy() bool { return s.Top() != nil && s.Top().base().busy }

// Inside returns the place and size of the dialog's content.
func (s *Stack) Inside() (at, size pane.Point) { return s.at, s.size }

// Draw lays the top dialog over the rows of the screen, and returns its cursor.
func (s *Stack) Draw(screen []string, width int, keys keymap.Map) *pane.Point {
	const borders, padding = 2, 2
	d := s.Top()
	inner := max(min(d.base().width, width-borders-padding), 1)
	top := 0
	if len(screen) > 20 {
		top = len(screen) / 10
	}
	height := max(len(screen)-2*top-borders, 1)
	frame := d.Draw(inner, height, true)

	edge, paint := lipgloss.RoundedBorder(), theme.Accent.Paint
	rule := func(left, text, right string) string {
		text = termtext.Truncate(" "+text+" ", inner)
		return paint(left+edge.Top) + text + paint(strings.Repeat(edge.Top, max(inner+1-termtext.Width(text), 0))+right)
	}
	box := []string{rule(edge.TopLeft, theme.Bold.Paint(termtext.Line(d.base().Title)), edge.TopRight)}
	for _, row := range frame.Rows[:min(len(frame.Rows), height)] {
		box = append(box, paint(edge.Left)+" "+termtext.Fit(row, inner)+" "+paint(edge.Right))
	}
	hints := append(keys.Hints(d.Commands()), keymap.Hint("esc", "close"))
	box = append(box, rule(edge.BottomLeft, keymap.Join(hints, inner-2), edge.BottomRight))

	outer := inner + borders + padding
	left := max(width-outer, 0) / 2
	for i, row := range box[:min(len(box), len(screen)-top)] {
		under := screen[top+i]
		screen[top+i] = termtext.Fit(termtext.Fit(under, left)+row+termtext.Slice(under, left+outer, width), width)
	}
	s.at, s.size = pane.Point{X: left + 2, Y: top + 1}, pane.Point{X: inner, Y: len(box) - borders}
	if frame.Cursor == nil {
		return nil
	}
	return &pane.Point{X: s.at.X + frame.Cursor.X, Y: s.at.Y + frame.Cursor.Y}
}

// Commands lists the keys that dialogs have, for help and for rebinding.
func Commands() []pane.Command { return NewPicker("", nil).Commands() }

func accept(hint string, enabled func() bool, run func()) pane.Command {
	return pane.Command{ID: "dialog.accept", Title: "Accept", Keys: []string{"enter"}, Hint: hint, Enabled: enabled, Run: run}
}

// SpinInterval is how often a spinner needs a frame.
const SpinInterval = 125 * time.Millisecond

// Spinner returns the spinner as it looks now.
func Spinner() string {
	frames := spinner.MiniDot.Frames
	return theme.Accent.Paint(frames[time.Now().UnixNano()/int64(SpinInterval)%int64(len(frames))])
}
