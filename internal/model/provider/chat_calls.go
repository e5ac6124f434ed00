package provider

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

// A callPiece is part of a tool call. Servers leave out or repeat any field.
type callPiece struct {
	Index        *int            `json:"index"`
	ID           string          `json:"id"`
	Function     calledFunction  `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type calledFunction struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"` // a string, or for some servers the object itself
}

type openCall struct {
	index        *int
	id, name     string
	args         growingJSON
	extraContent json.RawMessage
}

// A callSet puts pieces together into calls.
type callSet []*openCall

// add merges a piece into its call, and returns the call's name if the piece changed it.
func (s *callSet) add(p callPiece) string {
	args := valueText(p.Function.Arguments)
	call := s.owner(p, args)
	if call == nil || call.endsBefore(p, args) {
		call = &openCall{index: p.Index}
		*s = append(*s, call)
	}
	call.id = cmp.Or(call.id, p.ID)
	call.args.add(args)
	if isSet(p.ExtraContent) {
		call.extraContent = p.ExtraContent
	}
	if p.Function.Name == "" || p.Function.Name == call.name {
		return ""
	}
	call.name += p.Function.Name
	return call.name
}

// owner returns the call that a piece seems to extend.
func (s callSet) owner(p callPiece, args string) *openCall {
	onlyArgs := p.Function.Name == "" && args != ""
	var latest *openCall // at the piece's index
	for _, call := range slices.Backward(s) {
		if p.Index != nil && call.index != nil && *p.Index != *call.index {
			continue
		}
		if p.ID == "" || p.ID == call.id {
			return call
		}
		latest = cmp.Or(latest, call)
	}
	switch {
	case latest != nil && (onlyArgs || latest.id == "" && len(latest.args.text) == 0):
		return latest // the id came late, or changes with every piece
	case p.ID == "" && onlyArgs && len(s) > 0 && !s[len(s)-1].args.whole():
		return s[len(s)-1] // the index counts pieces, not calls
	}
	return nil
}

// endsBefore reports whether a piece starts another call, although its index
// and id do not say so.
func (c *openCall) endsBefore(p callPiece, args string) bool {
	name := p.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	if name != c.name {
		restOfName := p.Index != nil && p.ID == "" && c.id != "" && len(c.args.text) == 0
		return !restOfName
	}
	return strings.HasPrefix(strings.TrimSpace(args), "{") && c.args.whole()
}

// finish returns the calls, each with an id that is new to the conversation.
func (s callSet) finish(history []session.Message, reasoningIn string) []session.ToolCall {
	if len(s) == 0 {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, m := range history {
		for _, call := range m.ToolCalls {
			taken[call.ID] = true
		}
	}
	var calls []session.ToolCall
	for _, open := range s {
		if open.name == "" && len(open.args.text) == 0 {
			continue
		}
		call := session.ToolCall{ID: open.id, Name: cmp.Or(open.name, "unnamed")}
		for taken[call.ID] {
			call.ID = rand.Text()[:9] // Mistral takes nine letters or digits, and nothing else
		}
		taken[call.ID] = true
		var ok bool
		if call.Args, ok = parseArguments(open.args.text); !ok {
			call.Malformed = string(open.args.text)
		}
		if open.extraContent != nil || reasoningIn != "" {
			call.Extra = jsonfmt.Raw(chatExtra{open.extraContent, reasoningIn})
		}
		calls = append(calls, call)
	}
	return calls
}

// parseArguments always returns a JSON object: an empty one if text is not one.
func parseArguments(text []byte) (args json.RawMessage, ok bool) {
	inner := strings.TrimSpace(valueText(text)) // small models encode twice
	var compact bytes.Buffer
	if strings.HasPrefix(inner, "{") && json.Compact(&compact, []byte(inner)) == nil {
		return compact.Bytes(), true
	}
	return json.RawMessage("{}"), inner == ""
}
