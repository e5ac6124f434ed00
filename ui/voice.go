package ui

import (
	"errors"
	"strings"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/theme"
)

const (
	recordID   = "voice.record"
	meterCells = 8
)

// voiceless stands in where [backend.Options] has no voice.
type voiceless struct{}

func (voiceless) Usable() bool           { return false }
func (voiceless) Toggle() error          { return errors.New("there is no voice input here") }
func (voiceless) Listening() (int, bool) { return 0, false }
func (voiceless) Transcribing() bool     { return false }
func (voiceless) Heard() string          { return "" }
func (voiceless) Discard() bool          { return false }
func (voiceless) Follow()                {}
func (voiceless) Speaking() bool         { return false }
func (voiceless) StopSpeech()            {}
func (voiceless) Greeting() string       { return "" }

func (m *model) voice() backend.Voice {
	if m.options.Voice == nil {
		return voiceless{}
	}
	return m.options.Voice
}

func (m *model) record() {
	if err := m.voice().Toggle(); err != nil {
		m.Fail(err)
		return
	}
	m.Focus(workspace.Agent)
}

func (m *model) listening() bool {
	_, on := m.voice().Listening()
	return on
}

func (m *model) followVoice() {
	if text := m.voice().Heard(); text != "" {
		m.composer.Dictate(text)
	}
	m.voice().Follow()
}

// silence ends speech, wherever the focus is. It reports whether it dropped a
// recording, which is then all that the key does.
func (m *model) silence() bool {
	if m.voice().Speaking() {
		m.voice().StopSpeech()
	}
	if !m.voice().Discard() {
		return false
	}
	m.Say("The recording was discarded.")
	return true
}

// voiceState is for the status line, and "" while nothing records or speaks.
func (m *model) voiceState() string {
	switch level, on := m.voice().Listening(); {
	case on:
		lit := (level*meterCells + 50) / 100
		return (theme.Bold + theme.Bad).Paint("● listening ") + theme.Accent.Paint(strings.Repeat("█", lit)) +
			theme.Muted.Paint(strings.Repeat("░", meterCells-lit))
	case m.voice().Transcribing():
		return theme.Accent.Paint("transcribing")
	case m.voice().Speaking():
		return theme.Agent.Paint("speaking")
	}
	return ""
}

// voiceHints are the keys that end what records or speaks.
func (m *model) voiceHints(running bool) []string {
	discard := keymap.Hint(m.KeyOf("escape"), "discard")
	switch {
	case m.listening():
		return []string{keymap.Hint(m.KeyOf(recordID), "done"), discard}
	case m.voice().Transcribing():
		return []string{discard}
	case m.voice().Speaking() && !running:
		return []string{keymap.Hint(m.KeyOf("escape"), "quiet")}
	}
	return nil
}

func (m *model) offersRecording() bool {
	return m.composing() && !m.input.Capturing() && m.KeyOf(recordID) != "" && m.voice().Usable()
}
