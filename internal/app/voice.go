package app

import (
	"context"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/input/voice"
)

// NewVoice returns dictation and speech for this chat. The caller closes it.
func (c *Chat) NewVoice() *voice.Voice {
	a := c.Project.app
	options := voice.Options{Settings: a.Settings.Voice, Session: c.Session, OnChange: c.Workspace.Changed}
	options.Key = func(e config.VoiceEngine) func(context.Context) (string, error) {
		return a.Servers.VoiceKey(e, c.Models.Current())
	}
	if b := c.Agent.loaded.Bundle; c.Agent.Refusal == nil && b != nil && b.Spoken() {
		options.Character = &voice.Character{Voice: b.Voice.Voice, Language: b.Voice.Language, FirstMessage: b.Voice.FirstMessage}
	}
	return voice.New(options)
}
