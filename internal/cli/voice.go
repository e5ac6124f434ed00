package cli

import (
	"context"
	"net/url"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/input/voice"
	"github.com/copane/copane/internal/model/endpoint"
)

func (a *app) newVoice() *voice.Voice {
	return voice.New(voice.Options{
		Settings: a.settings.Voice, Session: a.desk.Session, Key: a.voiceKey, Character: a.character,
		OnChange: a.desk.Workspace.Changed,
	})
}

func (a *app) character() voice.Character {
	r := a.cast.role.Load()
	if r.refusal != nil || r.bundle == nil || !r.bundle.Spoken() {
		return voice.Character{}
	}
	v := r.bundle.Voice
	return voice.Character{Conversation: a.conversation.id(), Voice: v.Voice, Language: v.Language, FirstMessage: v.FirstMessage}
}

// voiceKey finds a key as for a model, except that the chat's goes only to the chat's own server.
func (a *app) voiceKey(e config.VoiceEngine) func(context.Context) (string, error) {
	profile := config.Profile{
		BaseURL: e.BaseURL, APIKeyEnv: e.APIKeyEnv, APIKeyCommand: e.APIKeyCommand, Headers: e.Headers,
	}
	switch chat := a.models.Current(); {
	case e.APIKeyEnv != "" || e.APIKeyCommand != "":
	case sameServer(e.BaseURL, chat.BaseURL):
		profile = chat.Profile
	case endpoint.ImpliedKeyVariable(e.BaseURL) == endpoint.KeyVariable:
		return nil
	}
	return a.models.endpoint(backend.Server{Profile: profile}).Key
}

func sameServer(a, b string) bool {
	first, err := url.Parse(a)
	second, other := url.Parse(b)
	return err == nil && other == nil && first.Scheme == second.Scheme && first.Host == second.Host
}
