package voice

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const (
	// Samples are 16 bits, signed and little-endian, on one channel.
	sampleRate    = 16_000
	maxAudioBytes = 5 * 60 * sampleRate * 2
	// The meter covers so many decibels below full scale, over the latest so many bytes.
	meterRange = 60
	meterBytes = 2048
)

// audioBuffer collects a recorder's output: raw samples, or a WAV stream.
type audioBuffer struct {
	data    []byte
	full    func()
	onLevel func(percent int)
}

func (t *audioBuffer) Write(data []byte) (int, error) {
	t.data = append(t.data, data[:min(len(data), maxAudioBytes-len(t.data))]...)
	if len(t.data) == maxAudioBytes {
		t.full()
	}
	_, samples := split(t.data)
	level := 0
	if peak := peak(samples[max(len(samples)-meterBytes, 0):]); peak > 0 {
		level = max(100+int(2000*math.Log10(float64(peak)/(1<<15))/meterRange), 0)
	}
	t.onLevel(level)
	return len(data), nil
}

// split returns the body of the format chunk, and the whole samples. A stream's own lengths are guesses.
func split(data []byte) (format, samples []byte) {
	if !bytes.HasPrefix(data, []byte("RIFF")) {
		return monoFormat(sampleRate), data[:len(data)&^1]
	}
	for rest := data[min(12, len(data)):]; len(rest) >= 8; {
		name, size, body := string(rest[:4]), uint64(binary.LittleEndian.Uint32(rest[4:])), rest[8:]
		switch {
		case name == "data":
			return format, body[:len(body)&^1]
		case size+size%2 > uint64(len(body)):
			return nil, nil
		case name == "fmt ":
			format = body[:size&^1]
		}
		rest = body[size+size%2:]
	}
	return nil, nil
}

func peak(samples []byte) (loudest int) {
	for sample := range slices.Chunk(samples, 2) {
		value := int(int16(binary.LittleEndian.Uint16(sample)))
		loudest = max(loudest, value, -value)
	}
	return loudest
}

// wav returns the recording as a file. Pure silence is refused, as a model would make up words for it.
func (t *audioBuffer) wav() ([]byte, error) {
	format, samples := split(t.data)
	switch {
	case len(samples) == 0:
		return nil, errors.New("nothing was recorded; speak once the meter moves")
	case len(format) < 16 || format[14] != 16:
		return nil, errors.New("the recorder's audio is not 16-bit; correct voice.record")
	case peak(samples) <= 1: // dither
		return nil, errors.New("the recording is silent; check that the microphone is on, and that this terminal may use it")
	}
	return wavFile(format, samples), nil
}

// monoFormat is the body of the format chunk for 16-bit samples on one channel.
func monoFormat(rate uint32) []byte {
	le := binary.LittleEndian
	return append(le.AppendUint32(le.AppendUint32([]byte{1, 0, 1, 0}, rate), rate*2), 2, 0, 16, 0)
}

func wavFile(format, samples []byte) []byte {
	size := func(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }
	return slices.Concat([]byte("RIFF"), size(20+len(format)+len(samples)), []byte("WAVEfmt "), size(len(format)), format,
		[]byte("data"), size(len(samples)), samples)
}
