package display

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const enter, leave = ansi.SetModeAltScreenSaveCursor, ansi.ResetModeAltScreenSaveCursor

type recorder struct{ bytes.Buffer }

func (*recorder) Close() error { return nil }
func (*recorder) Fd() uintptr  { return ^uintptr(0) }

// recorded returns a display, and what it wrote since the last look.
func recorded() (*Display, func() string) {
	terminal := &recorder{}
	d := New(terminal)
	return d, func() string {
		<-time.After(gap) // in a bubble, this takes no time
		synctest.Wait()
		defer terminal.Reset()
		return terminal.String()
	}
}

func oneRow(text string) frame { return frame{rows: []string{text}, width: 20} }

func TestTheFirstFrameDoesNotWaitForBubbleTea(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, wrote := recorded()
		d.show(oneRow("first"))
		if got := wrote(); !strings.HasPrefix(got, enter) || !strings.Contains(got, "first") {
			t.Fatalf("wrote %q", got)
		}
		_, _ = d.Write([]byte(enter + ansi.EraseEntireScreen + ansi.SetModeBracketedPaste))
		if got := wrote(); !strings.HasPrefix(got, ansi.SetModeBracketedPaste) || !strings.Contains(got, "first") {
			t.Errorf("the screen should be entered once, not wiped, and painted again; wrote %q", got)
		}
		if d.Restore(); wrote() != "" {
			t.Error("the screen is now Bubble Tea's to leave")
		}
	})
}

func TestNothingIsPaintedWhileTheTerminalIsLent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, wrote := recorded()
		_, _ = d.Write([]byte(enter))
		_, _ = d.Write([]byte(leave))
		d.show(oneRow("meanwhile"))
		if got := wrote(); got != enter+leave {
			t.Fatalf("wrote %q", got)
		}
		_, _ = d.Write([]byte(enter))
		if got := wrote(); !strings.HasPrefix(got, enter) || !strings.Contains(got, "meanwhile") {
			t.Errorf("wrote %q", got)
		}
	})
}

func TestOfAFloodTheFirstAndLastFramesAreWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, wrote := recorded()
		for _, text := range []string{"first", "2", "3", "4", "between", "last"} {
			d.show(oneRow(text))
		}
		if got := wrote(); !strings.Contains(got, "first") || strings.Contains(got, "between") || !strings.Contains(got, "last") {
			t.Errorf("wrote %q", got)
		}
		if d.show(oneRow("last")); wrote() != "" {
			t.Error("an unchanged frame was written")
		}
	})
}

func TestWhatBubbleTeaSaysAndTheRepaintAreOneUpdate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, wrote := recorded()
		if d.filter(nil, tea.ModeReportMsg{Mode: ansi.ModeSynchronizedOutput, Value: ansi.ModeReset}) != nil {
			t.Error("Bubble Tea would synchronise its own writes")
		}
		d.show(oneRow("text"))
		wrote()
		_, _ = d.Write([]byte(ansi.CursorHomePosition))
		if got := wrote(); !strings.HasPrefix(got, ansi.SetModeSynchronizedOutput) || !strings.Contains(got, "text") || !strings.HasSuffix(got, ansi.ResetModeSynchronizedOutput) {
			t.Errorf("wrote %q", got)
		}
	})
}

func TestAnEarlyPanicIsReportedOnTheMainScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, wrote := recorded()
		d.show(oneRow("first"))
		defer func() {
			if panicked, got := recover() != nil, wrote(); !panicked || !strings.HasSuffix(got, leave+ansi.ShowCursor) {
				t.Errorf("panicked: %v; wrote %q", panicked, got)
			}
		}()
		d.guard(func() { panic("early") })
	})
}
