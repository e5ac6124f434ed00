// Package display puts a Bubble Tea model's frames on the terminal as soon as
// they are drawn. Bubble Tea's own renderer waits for its next tick, and then
// parses every cell of the frame.
//
// Bubble Tea still reads the input, sets the terminal's modes and hands it to editors.
// It is shown empty views, and writes through the Display, which paints the
// whole frame again after anything that it writes.
package display

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/copane/copane/internal/sys/crash"
)

// After a burst of frames, each waits a gap, so that a flood of input is not answered key by key.
const (
	gap   = 2 * time.Millisecond
	burst = 4
)

// A Display is the terminal of one program, which must use the alternate screen.
type Display struct {
	term.File
	profile colorprofile.Profile

	mu      sync.Mutex
	painter painter
	next    frame
	screen  screen
	atomic  bool      // the terminal can hold an update back until it is whole
	free    time.Time // from when the next frame may be written
	due     bool      // a timer will write the next frame
	out     bytes.Buffer
}

// A screen says whether the alternate screen is up, and who must take it down.
type screen uint8

const (
	unopened   screen = iota
	openedByUs        // for the first frames, before Bubble Tea's first tick
	openedByTea
	closed
)

// New takes a terminal that is yet to be drawn on.
func New(terminal term.File) *Display {
	// Without colours, reversed text is all that marks a selection.
	profile := max(colorprofile.Detect(terminal, os.Environ()), colorprofile.ASCII)
	if os.Getenv("NO_COLOR") != "" {
		profile = colorprofile.ASCII
	}
	return &Display{File: terminal, profile: profile, painter: painter{pens: pens{profile: profile}}}
}

// Program returns a program that shows model here. Call Restore once it has ended.
func (d *Display) Program(model tea.Model, options ...tea.ProgramOption) *tea.Program {
	return tea.NewProgram(&shown{Model: model, display: d},
		append(options, tea.WithOutput(d), tea.WithColorProfile(d.profile), tea.WithFilter(d.filter))...)
}

// filter keeps synchronised output from Bubble Tea, which would end our update half way.
func (d *Display) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch msg := msg.(type) {
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeSynchronizedOutput {
			d.atomic = msg.Value == ansi.ModeReset || msg.Value == ansi.ModeSet
			return nil
		}
	case tea.WindowSizeMsg:
		d.next = frame{}
		d.painter.forget()
	}
	return msg
}

// shown is the model as Bubble Tea sees it.
type shown struct {
	tea.Model
	display *Display
	width   int
}

func (s *shown) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	if size, ok := msg.(tea.WindowSizeMsg); ok {
		s.width = size.Width
	}
	s.display.guard(func() { s.Model, cmd = s.Model.Update(msg) })
	return s, cmd
}

func (s *shown) View() (view tea.View) {
	s.display.guard(func() { view = s.Model.View() })
	if s.width > 0 {
		s.display.show(frame{rows: strings.Split(view.Content, "\n"), width: s.width, cursor: view.Cursor})
	}
	view.Content, view.Cursor = "", nil
	return view
}

// guard keeps the report of an early panic off a screen that is about to vanish.
func (d *Display) guard(fn func()) {
	returned := false
	defer func() {
		if !returned {
			d.Restore()
		}
	}()
	fn()
	returned = true
}

// Restore ends the painting, and leaves the alternate screen if Bubble Tea never knew of it.
func (d *Display) Restore() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.screen == openedByUs {
		_, _ = io.WriteString(d.File, ansi.ResetModeAltScreenSaveCursor+ansi.ShowCursor) // there is nowhere left to report to
	}
	d.screen = closed
}

func (d *Display) show(f frame) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.next = f
	if wait := time.Until(d.free); wait <= 0 {
		_ = d.write(nil) // a terminal that has gone ends the program through its input
	} else if !d.due {
		d.due = true
		crash.After(wait, d.showLate)
	}
}

func (d *Display) showLate() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.due = false
	_ = d.write(nil) // as in show
}

// Write passes on what Bubble Tea writes to the terminal.
func (d *Display) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// Every cell is painted over, so a wipe would only flicker.
	passed, enter := bytes.ReplaceAll(p, []byte(ansi.EraseEntireScreen), nil), []byte(ansi.SetModeAltScreenSaveCursor)
	switch enters, leaves := bytes.LastIndex(p, enter), bytes.LastIndex(p, []byte(ansi.ResetModeAltScreenSaveCursor)); {
	case leaves > enters:
		d.screen = closed
	case enters >= 0 && d.screen == openedByUs:
		// Some terminals would save the cursor again, and lose the shell's.
		passed, d.screen = bytes.Replace(passed, enter, nil, 1), openedByTea
	case enters >= 0:
		d.screen = openedByTea
	}
	d.painter.forget()
	if err := d.write(passed); err != nil {
		return 0, err
	}
	return len(p), nil
}

// write sends passed, and then what the terminal lacks of the next frame.
func (d *Display) write(passed []byte) error {
	d.out.Reset()
	paints := d.next.rows != nil && d.screen != closed && !d.painter.shows(d.next)
	if paints && d.atomic {
		d.out.WriteString(ansi.SetModeSynchronizedOutput)
	}
	d.out.Write(passed)
	if paints && d.screen == unopened {
		d.screen = openedByUs
		d.out.WriteString(ansi.SetModeAltScreenSaveCursor)
	}
	if paints {
		d.painter.paint(&d.out, d.next, d.atomic)
	}
	if paints && d.atomic {
		d.out.WriteString(ansi.ResetModeSynchronizedOutput)
	}
	if d.out.Len() == 0 {
		return nil
	}
	_, err := d.File.Write(d.out.Bytes())
	if earliest := time.Now().Add(-(burst - 1) * gap); d.free.Before(earliest) {
		d.free = earliest
	}
	d.free = d.free.Add(gap)
	return err
}
