package dialog

import (
	"slices"
	"time"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A Consent is a sheet that takes a yes only for text that has been on screen to its end.
type Consent struct {
	*Sheet
	delay   time.Duration
	wake    func(time.Time)
	shownAt time.Time
	atEnd   bool
}

// NewConsent returns a sheet on which Enter turns the page, and ctrl+y on the
// last one calls yes. Nothing typed says yes, and no key does within the
// delay. wake asks for a frame.
func NewConsent(title string, body func(width int) []string, delay time.Duration, wake func(time.Time), yes func()) *Consent {
	return &Consent{Sheet: NewSheet(title, "", body, yes), delay: delay, wake: wake}
}

func (c *Consent) armed() bool { return c.atEnd && time.Since(c.shownAt) >= c.delay }

// Draw shows the sheet, and under it what accepting still waits for.
func (c *Consent) Draw(width, height int, focused bool) pane.Frame {
	if c.shownAt.IsZero() {
		c.shownAt = time.Now()
	}
	if armsAt := c.shownAt.Add(c.delay); time.Now().Before(armsAt) {
		c.wake(armsAt)
	}
	room := max(height-1, 1)
	frame := c.Sheet.Draw(width, room, focused)
	note := "Read to the end to accept."
	c.atEnd = c.atEnd || len(c.rows) <= room || c.list.Top+max(room-1, 1) >= len(c.rows)
	if c.atEnd {
		note = "Only this exact content is accepted."
	}
	rows := append(slices.Clip(frame.Rows), termtext.Truncate(theme.Muted.Paint(note), width))
	return pane.Frame{Rows: rows[:min(len(rows), height)]}
}

// Commands returns the keys.
func (c *Consent) Commands() []pane.Command {
	return append(pane.Motions(c.list.Scroll, c.list.Page),
		accept("read on", func() bool { return !c.atEnd }, func() { c.list.Scroll(c.list.Page()) }),
		pane.Command{ID: "approval.approve", Title: "Accept", Keys: []string{"ctrl+y"}, Hint: "accept", Enabled: c.armed, Run: func() {
			c.Close()
			c.yes()
		}})
}
