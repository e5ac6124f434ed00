package provider

import (
	"bytes"
	"encoding/json"

	fast "github.com/segmentio/encoding/json"
)

// smallJSON holds any delta. It also bounds nesting, which the fast decoder does not.
const smallJSON = 4 << 10

// unmarshal is json.Unmarshal, at a fraction of its cost for the small events that make up a reply.
func unmarshal(data []byte, into any) error {
	if len(data) <= smallJSON {
		return fast.Unmarshal(data, into)
	}
	return json.Unmarshal(data, into)
}

func isSet(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null"
}

// valueText is a JSON string's own text, nothing for null, and otherwise the JSON.
func valueText(value json.RawMessage) string {
	var text string
	if start := bytes.TrimSpace(value); len(start) > 0 && (start[0] == '"' || start[0] == 'n') && unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// A growingJSON is text that comes in pieces, and may become one JSON value.
type growingJSON struct {
	text              []byte
	depth             int
	inString, escaped bool
}

func (g *growingJSON) add(piece string) {
	g.text = append(g.text, piece...)
	for i := range len(piece) {
		switch c := piece[i]; {
		case g.escaped:
			g.escaped = false
		case c == '"':
			g.inString = !g.inString
		case g.inString:
			g.escaped = c == '\\'
		case c == '{', c == '[':
			g.depth++
		case c == '}', c == ']':
			g.depth--
		}
	}
}

// whole parses the text only once every bracket is closed, so it is cheap to call after every piece.
func (g *growingJSON) whole() bool { return g.depth == 0 && !g.inString && json.Valid(g.text) }
