package ui

import (
	"image/color"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/input/voice"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A window is the terminal, with the dialogs, the keys and the status message. It
// knows of no chat. Like the views, it is used under the chats' ComposerLock.
type window struct {
	options Options
	waker   *waker
	keys    keymap.Map
	dialogs dialog.Stack
	prompts prompts
	voice   *voice.Voice // of the chat on screen

	screen    screen
	pointer   pointer
	attention attention
	message   message

	cutIn     pane.View // where text was cut, while only caret moves have followed
	strayAt   time.Time // when the last key was dropped as stray typing; zero if it was not
	interrupt interrupt

	wantsTour  bool
	profile    colorprofile.Profile
	background color.Color
	queued     []tea.Cmd // for Bubble Tea, at the end of this update
}

func (w *window) outsideTour() bool { return w.options.Banner == nil }

// firstFrame lets the screen be written before other work competes with it.
func (w *window) firstFrame() {
	if shown := w.options.Shown; shown != nil {
		w.options.Shown = nil
		crash.After(frameGap, shown)
	}
}

// adapt takes in what the terminal says of itself.
func (w *window) adapt(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		w.profile = msg.Profile
	case tea.BackgroundColorMsg:
		w.background = msg.Color
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore {
			termtext.MeasureGraphemes(msg.Value == ansi.ModeReset || msg.Value.IsSet())
		}
	}
	theme.Adapt(w.profile, w.background)
}
