package jsonfmt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/termtext"
)

// Marshal is json.Marshal without the escapes for <, > and &. They cost tokens, and would change raw JSON inside
// the value, which must come back byte for byte or prompt caches miss.
func Marshal(value any) ([]byte, error) { return marshal(value, "") }

// Raw is [Marshal] for a value that always encodes, such as strings, numbers and what was just decoded.
// It returns nil for any other.
func Raw(value any) json.RawMessage {
	data, _ := Marshal(value)
	return data
}

// Pretty is [Marshal] laid out on lines, with a line feed at the end.
func Pretty(value any) ([]byte, error) {
	data, err := marshal(value, "  ")
	return append(data, '\n'), err
}

func marshal(value any, indent string) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// ForTerminal escapes the characters of encoded JSON that a terminal would obey.
func ForTerminal(data []byte) []byte {
	return Escape(data, func(r rune) bool { return termtext.Clean(string(r)) != string(r) })
}

// Escape rewrites as \uXXXX the characters of encoded JSON, from DEL up, for which unwanted is true.
func Escape(data []byte, unwanted func(rune) bool) []byte {
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r < 0x7f || !unwanted(r) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
