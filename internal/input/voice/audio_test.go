package voice

import (
	"bytes"
	"testing"
)

func TestTheMeterFollowsTheLatestSound(t *testing.T) {
	var level int
	audio := &audioBuffer{onLevel: func(percent int) { level = percent }}
	for _, c := range []struct {
		high byte
		want int
	}{{0x80, 100}, {0x04, 50}, {0, 0}} {
		if _, _ = audio.Write(bytes.Repeat([]byte{0, c.high}, meterBytes)); level != c.want {
			t.Errorf("samples of %#x00 give %d, want %d", c.high, level, c.want)
		}
	}
}

func TestARecordingEndsAtItsLimit(t *testing.T) {
	ended := false
	audio := &audioBuffer{full: func() { ended = true }, onLevel: func(int) {}}
	if _, _ = audio.Write(make([]byte, maxAudioBytes+10)); !ended || len(audio.data) != maxAudioBytes {
		t.Errorf("ended: %v, with %d bytes", ended, len(audio.data))
	}
	if _, err := audio.wav(); err == nil {
		t.Error("silence would be transcribed")
	}
}

func FuzzTape(f *testing.F) {
	wav, _ := (&audioBuffer{data: []byte{1, 2, 3, 4, 5}}).wav()
	f.Add(wav)
	f.Add([]byte("RIFF....WAVEfmt \xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if first, err := (&audioBuffer{data: data}).wav(); err == nil {
			if second, err := (&audioBuffer{data: first}).wav(); err != nil || !bytes.Equal(first, second) {
				t.Errorf("%q became %q (%v)", first, second, err)
			}
		}
	})
}
