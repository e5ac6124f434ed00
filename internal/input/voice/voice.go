// Package voice turns speech into text for the draft, and reads replies aloud.
// Other programs and servers do the audio. Nothing here sends a message or
// decides an approval.
package voice

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

// Options configure a voice. Session and OnChange are required.
type Options struct {
	Settings config.Voice
	Session  *session.Session
	// Key returns a function that loads a server's key, or nil if it has none. That function is called a second time
	// only after the server has refused the first key.
	Key func(config.VoiceEngine) func(context.Context) (string, error)
	// Character is set in a conversation with a voice agent, whose replies are all spoken.
	Character *Character
	// OnChange is called, on any goroutine, when there is something new to show.
	OnChange func()
}

// A Character is a voice agent.
type Character struct{ Voice, Language, FirstMessage string }

// A Voice is used from one goroutine, and only Close waits for an engine.
type Voice struct {
	options   Options
	usable    func() bool
	work      sync.WaitGroup
	dictation *dictation
	speaker   speaker
	narrator  narrator
}

// New starts no process and searches for no engine.
func New(options Options) *Voice {
	v := &Voice{options: options}
	v.usable = sync.OnceValue(func() bool {
		_, err := v.findRecorder()
		return err == nil
	})
	v.speaker = speaker{work: &v.work, note: options.Session.Note, changed: options.OnChange}
	v.narrator.lastPoll = time.Now()
	return v
}

// Close ends what records and speaks, and returns once no recording is left.
func (v *Voice) Close() {
	v.Discard()
	v.speaker.stop()
	v.work.Wait()
}

// engines returns the settings as they apply to the open conversation.
func (v *Voice) engines() engines {
	e, character := engines{v.options.Settings, v.options.Key}, v.character()
	e.Name, e.Language = cmp.Or(character.Voice, e.Name), cmp.Or(character.Language, e.Language)
	return e
}

// start runs fn on a goroutine. If copane crashes, fn is cancelled and awaited, so that it still cleans up.
func start(work *sync.WaitGroup, cancel context.CancelFunc, fn func()) {
	done := make(chan struct{})
	forget := crash.Before(func() {
		cancel()
		<-done
	})
	crash.GoIn(work, func() {
		func() {
			defer close(done)
			fn()
		}()
		forget()
	})
}
