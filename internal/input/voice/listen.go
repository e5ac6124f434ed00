package voice

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/proc"
)

// transcribeTime allows for a large model on a slow processor.
const transcribeTime = 10 * time.Minute

// noises are what whisper.cpp prints beside the words: times, and marks such as [BLANK_AUDIO].
var noises = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[[0-9:.]+ --> [0-9:.]+\]|\[[A-Z_ ]{4,}\]`)
})

// A take is one utterance, from the key press to its text. The audio is only in memory.
type take struct {
	finish, discard context.CancelFunc
	recording       context.Context
	level           atomic.Int32
	heard           chan string // gets one text, which is empty after a failure
}

// ears returns the recorder, if there is also something to transcribe with.
func (v *Voice) ears() ([]string, error) {
	e := v.engines()
	if _, err := e.transcriber(); err != nil {
		return nil, err
	}
	return e.recorder()
}

// Usable reports whether there was a recorder and a transcriber when it was first asked.
func (v *Voice) Usable() bool { return v.usable() }

// Toggle ends speech and starts a recording, or ends the one that runs.
func (v *Voice) Toggle() error {
	if v.take != nil {
		v.take.finish()
		return nil
	}
	v.Hush()
	recorder, err := v.ears()
	if err != nil {
		return fmt.Errorf("voice input is not set up: %w; see copane doctor", err)
	}
	ctx, discard := context.WithCancel(context.Background())
	t, e := &take{discard: discard, heard: make(chan string, 1)}, v.engines()
	t.recording, t.finish = context.WithCancel(ctx)
	v.take = t
	start(&v.work, discard, func() {
		text, err := t.listen(ctx, e, recorder, v.options.OnChange)
		if err != nil && ctx.Err() == nil {
			v.options.Session.Note("Voice input failed: " + err.Error() + ".")
		}
		t.heard <- text
		v.options.OnChange()
	})
	return nil
}

func (t *take) listen(ctx context.Context, e engines, recorder []string, changed func()) (string, error) {
	audio := &tape{full: t.finish, onLevel: func(level int) {
		if t.level.Swap(int32(level)) != int32(level) {
			changed()
		}
	}}
	cmd := e.command(t.recording, recorder, "")
	cmd.Stdout = audio
	if err := proc.Run(cmd); err != nil && t.recording.Err() == nil {
		return "", failure(cmd, err)
	}
	t.finish()
	changed()
	wav, err := audio.wav()
	if err != nil {
		return "", err
	}
	text, err := e.transcribe(ctx, wav)
	if err != nil {
		return "", err
	}
	if text = oneLine(noises().ReplaceAllString(text, " ")); text == "" {
		return "", errors.New("no words were heard; try again nearer to the microphone")
	}
	return text, nil
}

func (e engines) transcribe(ctx context.Context, wav []byte) (string, error) {
	words, err := e.transcriber()
	switch {
	case err != nil:
		return "", err
	case words == nil:
		return e.askForText(ctx, wav)
	}
	ctx, cancel := context.WithTimeout(ctx, transcribeTime)
	defer cancel()
	return e.runOnAudio(ctx, words, wav)
}

// Listening reports whether the microphone is on, and how loud it is, from 0 to 100.
func (v *Voice) Listening() (level int, on bool) {
	if v.take == nil || v.take.recording.Err() != nil {
		return 0, false
	}
	return int(v.take.level.Load()), true
}

// Transcribing reports whether a recording has ended and its text is awaited.
func (v *Voice) Transcribing() bool { return v.take != nil && v.take.recording.Err() != nil }

// Heard returns the text of a recording once, when that is ready, and else "".
func (v *Voice) Heard() string {
	if v.take == nil || len(v.take.heard) == 0 {
		return ""
	}
	text := <-v.take.heard
	v.Discard()
	return text
}

// Discard drops what is being recorded or transcribed, and reports whether there was any.
func (v *Voice) Discard() bool {
	if v.take == nil {
		return false
	}
	v.take.discard()
	v.take = nil
	return true
}
