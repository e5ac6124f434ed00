package secrets

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
)

// MaskJSON applies mask to the strings of valid JSON, and changes nothing else.
// mask sees them all in one text, each value beside its key, and must keep the
// number of lines.
func MaskJSON(data []byte, mask func(text string) string) []byte {
	type literal struct {
		span
		lead, text string
	}
	var literals []literal
	var all strings.Builder
	for at := 0; ; {
		s, ok := nextString(data, at)
		if !ok {
			break
		}
		l := literal{span: s}
		_ = json.Unmarshal(data[s.from:s.to], &l.text) // it is a string of valid JSON
		if string(bytes.TrimSpace(data[at:s.from])) == ":" && !strings.Contains(l.text, "\n") {
			l.lead = strings.ReplaceAll(literals[len(literals)-1].text, "\n", " ") + `: "`
		}
		literals, at = append(literals, l), s.to
		all.WriteString(l.lead + l.text + "\n")
	}
	masked := mask(all.String())
	if masked == all.String() {
		return data
	}
	var out bytes.Buffer
	done := 0
	for _, l := range literals {
		end := 0
		for range strings.Count(l.text, "\n") + 1 {
			end += strings.IndexByte(masked[end:], '\n') + 1
		}
		text, ok := strings.CutPrefix(masked[:end-1], l.lead)
		if !ok { // the key was a secret itself
			text = mask(l.text)
		}
		if masked = masked[end:]; text != l.text {
			out.Write(data[done:l.from])
			out.Write(jsonfmt.Raw(text))
			done = l.to
		}
	}
	return append(out.Bytes(), data[done:]...)
}

// nextString finds the first string from at on, with its quotes.
func nextString(data []byte, at int) (span, bool) {
	start := bytes.IndexByte(data[at:], '"')
	if start < 0 {
		return span{}, false
	}
	for i := at + start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return span{at + start, i + 1}, true
		}
	}
	return span{}, false
}
