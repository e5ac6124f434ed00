package ui

import (
	"strings"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	recordID   = "voice.record"
	meterCells = 8
)

func (v *chatView) record() {
	if err := v.voice.Toggle(); err != nil {
		v.Fail(err)
		return
	}
	v.Focus(workspace.Agent)
}

func (w *window) listening() bool {
	_, on := w.voice.Listening()
	return on
}

func (v *chatView) followVoice() {
	if text := v.voice.Heard(); text != "" {
		v.composer.Dictate(text)
	}
	v.voice.Follow()
}

// silence ends speech, wherever the focus is. It reports whether it dropped a
// recording, which is then all that the key does.
func (w *window) silence() bool {
	if w.voice.Speaking() {
		w.voice.StopSpeech()
	}
	if !w.voice.Discard() {
		return false
	}
	w.Say("The recording was discarded.")
	return true
}

// voiceState is for the status line, and "" while nothing records or speaks.
func (w *window) voiceState() string {
	switch level, on := w.voice.Listening(); {
	case on:
		lit := (level*meterCells + 50) / 100
		return (theme.Bold + theme.Bad).Paint("● listening ") + theme.Accent.Paint(strings.Repeat("█", lit)) +
			theme.Muted.Paint(strings.Repeat("░", meterCells-lit))
	case w.voice.Transcribing():
		return theme.Accent.Paint("transcribing")
	case w.voice.Speaking():
		return theme.Agent.Paint("speaking")
	}
	return ""
}

// voiceHints are the keys that end what records or speaks.
func (v *chatView) voiceHints(running bool) []string {
	discard := keymap.Hint(v.KeyOf("escape"), "discard")
	switch {
	case v.listening():
		return []string{keymap.Hint(v.KeyOf(recordID), "done"), discard}
	case v.voice.Transcribing():
		return []string{discard}
	case v.voice.Speaking() && !running:
		return []string{keymap.Hint(v.KeyOf("escape"), "quiet")}
	}
	return nil
}

func (v *chatView) offersRecording() bool {
	return v.composing() && !v.input.Capturing() && v.KeyOf(recordID) != "" && v.voice.Usable()
}
