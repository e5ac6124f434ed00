//go:build unix

package voice

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A reciter streams each text that it is sent, and ends its reply at "" or fails it at "!".
type reciter chan string

func (r reciter) Run(ctx context.Context, _ session.Request, emit func(session.Delta)) (session.Reply, error) {
	for {
		select {
		case <-ctx.Done():
			return session.Reply{}, ctx.Err()
		case text := <-r:
			switch text {
			case "":
				return session.Reply{Stop: session.StopEnd}, nil
			case "!":
				return session.Reply{}, errors.New("broken")
			}
			emit(session.Delta{Text: text})
		}
	}
}

func TestWhatIsSaidAfterARetryAStopAFailureAndADictatedAnswer(t *testing.T) {
	file, model, changed := filepath.Join(t.TempDir(), "spoken"), make(reciter, 8), make(chan struct{}, 1)
	wake := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	s := session.New(session.Options{Gate: surfaces.NewGate(surfaces.Options{}), Runner: model, OnEvent: func(session.Event) { wake() }})
	v := New(Options{Session: s, OnChange: wake, Settings: config.Voice{Speak: config.VoiceEngine{Command: []string{"sh", "-c", `cat >>"$0"`, file}}}})
	defer v.Close()
	var said string
	hear := func(sentences ...string) {
		t.Helper()
		said += strings.Join(sentences, "\n") + "\n"
		for {
			v.Follow()
			got, _ := os.ReadFile(file)
			if string(got) == said && !v.Speaking() {
				return
			}
			select {
			case <-changed:
			case <-time.After(20 * time.Second):
				t.Fatalf("got %q, want %q", got, said)
			}
		}
	}
	turn := func(err error, pieces ...string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for _, piece := range pieces {
			model <- piece
		}
	}
	turn(s.Send(session.Message{Text: "go", Spoken: true}), "One. Tw", "o", "")
	hear("One.", "Two")
	s.Wait()
	turn(s.Retry(), "Again. Never said")
	hear("Again.")
	s.Stop()
	s.Wait()
	turn(s.Send(session.Message{Text: "go on", Spoken: true}), "Half", "!")
	hear("Half", "The reply failed.")
	s.Wait()

	turn(s.Send(session.Message{Text: "ask me", Spoken: true}))
	go func() { _, _ = s.AskQuestion(t.Context(), session.Question{Text: "Which?"}) }()
	hear("A question is waiting.", "Which?")
	v.StopSpeech() // as the microphone does
	asked, _ := s.Question()
	s.Answer(asked.ID, []string{"red"})
	turn(nil, "Noted.", "")
	s.Wait() // the whole reply comes between two frames
	hear("Noted.")
}
