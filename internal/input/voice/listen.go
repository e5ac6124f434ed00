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

// transcribeTimeout allows for a large model on a slow processor.
const transcribeTimeout = 10 * time.Minute

// nonSpeech are what whisper.cpp prints beside the words: times, and marks such as [BLANK_AUDIO].
var nonSpeech = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[[0-9:.]+ --> [0-9:.]+\]|\[[A-Z_ ]{4,}\]`)
})

// dictation is one dictation, from the key press to its text. The audio is only in memory.
type dictation struct {
	finish, discard context.CancelFunc
	recording       context.Context
	level           atomic.Int32
	heard           chan string // gets one text, which is empty after a failure
}

// findRecorder returns the recorder, if there is also something to transcribe with.
func (v *Voice) findRecorder() ([]string, error) {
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
	if v.dictation != nil {
		v.dictation.finish()
		return nil
	}
	v.StopSpeech()
	recorder, err := v.findRecorder()
	if err != nil {
		return fmt.Errorf("voice input is not set up: %w; see copane doctor", err)
	}
	ctx, discard := context.WithCancel(context.Background())
	t, e := &dictation{discard: discard, heard: make(chan string, 1)}, v.engines()
	t.recording, t.finish = context.WithCancel(ctx)
	v.dictation = t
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

func (t *dictation) listen(ctx context.Context, e engines, recorder []string, changed func()) (string, error) {
	audio := &audioBuffer{full: t.finish, onLevel: func(level int) {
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
	text = oneLine(nonSpeech().ReplaceAllString(text, " "))
	if text == "" {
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
		return e.requestTranscript(ctx, wav)
	}
	ctx, cancel := context.WithTimeout(ctx, transcribeTimeout)
	defer cancel()
	return e.runOnAudio(ctx, words, wav)
}

// Listening reports whether the microphone is on, and how loud it is, from 0 to 100.
func (v *Voice) Listening() (level int, on bool) {
	if v.dictation == nil || v.dictation.recording.Err() != nil {
		return 0, false
	}
	return int(v.dictation.level.Load()), true
}

// Transcribing reports whether a recording has ended and its text is awaited.
func (v *Voice) Transcribing() bool { return v.dictation != nil && v.dictation.recording.Err() != nil }

// Heard returns the text of a recording once, when that is ready, and else "".
func (v *Voice) Heard() string {
	if v.dictation == nil || len(v.dictation.heard) == 0 {
		return ""
	}
	text := <-v.dictation.heard
	v.Discard()
	return text
}

// Discard drops what is being recorded or transcribed, and reports whether there was any.
func (v *Voice) Discard() bool {
	if v.dictation == nil {
		return false
	}
	v.dictation.discard()
	v.dictation = nil
	return true
}
