package voice

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// sentenceTimeout ends a program that hangs. No sentence takes nearly as long.
const sentenceTimeout = 3 * time.Minute

// A speaker says sentences in order. A server's next one is fetched while the last is played.
type speaker struct {
	work    *sync.WaitGroup
	note    func(string)
	changed func()

	speech *speech
	// failureNoted stays set until something is spoken, so that a broken engine gives only one note.
	failureNoted atomic.Bool
	// refused is a character's voice that the engine does not have.
	refused atomic.Pointer[string]
}

// A speech is a queue of sentences that are cancelled together.
type speech struct {
	ctx    context.Context
	cancel context.CancelFunc
	last   utterance
	left   atomic.Int32
}

type utterance struct{ begun, ended chan struct{} }

func (s *speaker) stop() {
	if s.speech != nil {
		s.speech.cancel()
	}
}

// say queues text, which is left out if wanted no longer holds when its turn
// comes. ownVoice is the user's, to fall back on.
func (s *speaker) say(e engines, ownVoice, text string, wanted func() bool) {
	if s.speech == nil || s.speech.ctx.Err() != nil {
		over := make(chan struct{})
		close(over)
		s.speech = &speech{last: utterance{over, over}}
		s.speech.ctx, s.speech.cancel = context.WithCancel(context.Background())
	}
	speech, before, u := s.speech, s.speech.last, utterance{make(chan struct{}), make(chan struct{})}
	speech.last = u
	speech.left.Add(1)
	start(s.work, speech.cancel, func() {
		<-before.begun
		await := sync.OnceValue(func() bool {
			<-before.ended
			close(u.begun)
			return wanted()
		})
		if err := s.utter(speech.ctx, e, ownVoice, text, await); err != nil && speech.ctx.Err() == nil {
			await() // what came before it is still said
			speech.cancel()
			if !s.failureNoted.Swap(true) {
				s.note("Speech failed: " + err.Error() + ".")
			}
		}
		await()
		close(u.ended)
		speech.left.Add(-1)
		s.changed()
	})
}

func (s *speaker) utter(ctx context.Context, e engines, ownVoice, text string, await func() bool) error {
	if refused := s.refused.Load(); refused != nil && *refused == e.Name {
		e.Name = ownVoice
	}
	err := e.speak(ctx, text, await)
	if name := e.Name; err != nil && name != ownVoice {
		e.Name = ownVoice
		if err = e.speak(ctx, text, await); err == nil {
			if known := s.refused.Swap(&name); known == nil || *known != name {
				s.note("The speech engine did not take the voice " + name + ", so its usual one speaks.")
			}
		}
	}
	if err == nil {
		s.failureNoted.Store(false)
	}
	return err
}

// speak makes no sound until await has returned, and none if it returns false.
func (e engines) speak(ctx context.Context, text string, await func() bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	words, err := e.speechCommand()
	var wav []byte
	if err == nil && e.Speak.BaseURL != "" {
		wav, err = e.requestSpeech(ctx, text)
	}
	if err != nil || !await() {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sentenceTimeout)
	defer cancel()
	if wav != nil {
		_, err = e.runOnAudio(ctx, words, wav)
	} else {
		_, err = e.run(ctx, words, "", []byte(text+"\n"))
	}
	return err
}
