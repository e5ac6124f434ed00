package wire

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
	"unicode"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
)

// members are a JSON object from a peer. One of the wrong type reads as absent,
// and what is passed on, such as params, keeps its exact text.
type members map[string]json.RawMessage

// as returns the zero value for JSON of another type.
func as[T any](raw json.RawMessage) (value T) {
	if json.Unmarshal(raw, &value) != nil {
		return *new(T)
	}
	return value
}

func (m members) text(key string) string    { return as[string](m[key]) }
func (m members) flag(key string) bool      { return as[bool](m[key]) }
func (m members) number(key string) float64 { return as[float64](m[key]) }
func (m members) object(key string) members { return as[members](m[key]) }

func (m members) objects(key string) (list []members) {
	for _, raw := range as[[]json.RawMessage](m[key]) {
		if object := as[members](raw); object != nil {
			list = append(list, object)
		}
	}
	return list
}

// value returns nil for null.
func (m members) value(key string) json.RawMessage {
	if string(m[key]) == "null" {
		return nil
	}
	return m[key]
}

// millis reads a peer's count of milliseconds, up to a limit.
func millis(n float64, limit time.Duration) time.Duration {
	return time.Duration(min(max(n, 0), float64(limit.Milliseconds()))) * time.Millisecond
}

// encode leaves <, > and & as they are. It takes only values that encode: the
// package's own types, holding JSON that a parser or the gate has checked.
func encode(value any) json.RawMessage {
	data, err := jsonfmt.Marshal(value)
	if err != nil {
		return json.RawMessage("null")
	}
	// A text frame that is not UTF-8 makes the peer hang up.
	return bytes.ToValidUTF8(data, []byte("\uFFFD"))
}

const (
	nameRunes   = 20
	reasonRunes = 200
)

// cleanName keeps only what cannot pass for part of the screen around it.
func cleanName(claim string) string {
	words := strings.FieldsFunc(claim, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_'
	})
	if name, _ := truncate.Runes(strings.Join(words, "-"), nameRunes); name != "" {
		return name
	}
	return "guest"
}

// brief makes a peer's words fit for one line of a message.
func brief(text string) string {
	return termtext.Line(truncate.Shorten(strings.TrimSpace(text), reasonRunes))
}
