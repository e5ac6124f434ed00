package provider

import (
	"encoding/json"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	space      = " \t\r\n"
)

// inlineThinking takes a leading <think> block out of the answer, for servers
// that leave it there. A tag may be split over any number of deltas.
type inlineThinking struct {
	*draft
	state thinkState
	lead  []byte // the white space that came first
	held  string // what may be the start of a tag
}

type thinkState int

const (
	beforeThinking thinkState = iota
	inThinking
	afterThinking
	inAnswer
)

func (t *inlineThinking) write(text string) {
	text, t.held = t.held+text, ""
	switch t.state {
	case beforeThinking:
		start := strings.TrimLeft(text, space)
		t.lead = append(t.lead, text[:len(text)-len(start)]...)
		if rest, ok := strings.CutPrefix(start, thinkOpen); ok {
			t.enter(inThinking, rest)
		} else if strings.HasPrefix(thinkOpen, start) {
			t.held = start
		} else {
			t.enter(inAnswer, string(t.lead)+start)
		}
	case inThinking:
		if t.thought == 0 {
			text = strings.TrimLeft(text, space)
		}
		if thought, rest, ok := strings.Cut(text, thinkClose); ok {
			t.emitReasoning(thought)
			t.enter(afterThinking, rest)
			return
		}
		if i := strings.LastIndexByte(text, '<'); i >= 0 && strings.HasPrefix(thinkClose, text[i:]) {
			text, t.held = text[:i], text[i:]
		}
		t.emitReasoning(text)
	case afterThinking:
		if text = strings.TrimLeft(text, space); text != "" {
			t.enter(inAnswer, text)
		}
	case inAnswer:
		t.emitText(text)
	}
}

func (t *inlineThinking) enter(state thinkState, text string) {
	t.state = state
	t.write(text)
}

// flush emits what was held back, unless that is only white space.
func (t *inlineThinking) flush() {
	if t.state == inThinking {
		t.emitReasoning(t.held)
	} else if t.held != "" {
		t.emitText(string(t.lead) + t.held)
	}
}

// A detailSet puts OpenRouter's reasoning_details together. A passage comes in
// pieces, its signature last, and is only taken back whole.
type detailSet []*detail

type detail struct {
	fields map[string]json.RawMessage
	prose  string // the field that comes in pieces, if one does
	text   strings.Builder
}

// add takes pieces, and returns their readable text.
func (s *detailSet) add(pieces []map[string]json.RawMessage) (text string) {
	for _, piece := range pieces {
		if len(piece) == 0 {
			continue
		}
		field := proseField(piece)
		if n := len(*s); n == 0 || field == "" || (*s)[n-1].prose != field || valueText((*s)[n-1].fields["signature"]) != "" {
			*s = append(*s, &detail{fields: piece, prose: field})
		}
		last := (*s)[len(*s)-1]
		for name, value := range piece {
			if valueText(last.fields[name]) == "" {
				last.fields[name] = value
			}
		}
		more := valueText(piece[field])
		last.text.WriteString(more)
		text += more
	}
	return text
}

func proseField(piece map[string]json.RawMessage) string {
	switch valueText(piece["type"]) {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func (s detailSet) finish() json.RawMessage {
	if len(s) == 0 {
		return nil
	}
	var all []map[string]json.RawMessage
	for _, d := range s {
		if d.prose != "" {
			d.fields[d.prose] = jsonfmt.Raw(d.text.String())
		}
		all = append(all, d.fields)
	}
	return jsonfmt.Raw(all)
}
