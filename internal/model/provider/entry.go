package provider

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/session"
)

// An entry is a message as a model's own API wants it: with everything but
// files and calls turned into text.
type entry struct {
	role      session.Role
	text      string
	files     []session.Attachment
	calls     []session.ToolCall
	results   []result
	reasoning string
	replyExtra
}

type result struct {
	id, text string
	failed   bool
}

// replyExtra is what a reply keeps in its Extra.
type replyExtra struct {
	Wire    string          `json:"wire"`
	Layout  []part          `json:"layout,omitempty"`
	Details json.RawMessage `json:"reasoning_details,omitempty"` // OpenRouter's
	Stored  storedQuirks    `json:"memo,omitzero"`
}

func (k replyExtra) holdsReasoning() bool {
	holds := func(p part) bool { return p.Kept != nil || p.Phase != "" }
	return k.Details != nil || slices.ContainsFunc(k.Layout, holds)
}

// A part is one block of a reply. Text and calls are stored with the message,
// so their parts only hold their place among the others.
type part struct {
	Kept  json.RawMessage `json:"kept,omitempty"`
	Bytes int             `json:"text,omitempty"`
	Phase string          `json:"phase,omitempty"` // of a text, in Responses
	Call  bool            `json:"call,omitempty"`
}

// entries returns a history that starts with the user, does not end with the
// model, has no empty message, and in which sides alternate. Stopped and failed
// turns leave it otherwise, and Anthropic and many templates refuse that.
func (a *attempt) entries() []entry {
	var all []entry
	for _, m := range a.messages {
		e := a.entry(m)
		if e.role == session.Assistant && len(all) == 0 {
			all = append(all, entry{role: session.User, text: "[The start of the conversation is not included.]"})
		}
		if len(all) > 0 {
			switch last := &all[len(all)-1]; {
			case last.role == e.role && e.role != session.Tool && len(last.calls) == 0:
				*last = e.after(*last)
				continue
			case last.role == session.Tool && e.role == session.User && a.has(replyToResults):
				all = append(all, entry{role: session.Assistant, text: "[The user wrote before this reply began.]"})
			}
		}
		all = append(all, e)
	}
	if len(all) > 0 && all[len(all)-1].role == session.Assistant {
		all = append(all, entry{role: session.User, text: "Continue."})
	}
	return all
}

func (a *attempt) entry(m session.Message) entry {
	e := entry{role: m.Role, calls: m.ToolCalls, reasoning: m.Reasoning}
	if m.Role == session.Tool {
		for i, text := range resultPrompts(m) {
			r := m.ToolResults[i]
			e.results = append(e.results, result{r.ID, text, r.Error != ""})
		}
		return e
	}
	e.text = Prompt(m)
	if isBlank(e.text) && len(e.calls) == 0 {
		e.text = "[This message is empty.]"
	}
	for _, f := range m.Attachments {
		if len(f.Data) > 0 {
			e.files = append(e.files, f)
		}
	}
	if len(m.Extra) > 0 && (json.Unmarshal(m.Extra, &e.replyExtra) != nil || e.Wire != a.wire.name) {
		e.replyExtra = replyExtra{}
	}
	return e
}

// after returns the entry with the text and files of the previous one put first.
func (e entry) after(before entry) entry {
	if e.text != "" {
		before.text += "\n\n"
	}
	if i := slices.IndexFunc(e.Layout, func(p part) bool { return p.Bytes > 0 }); i >= 0 {
		e.Layout[i].Bytes += len(before.text)
	}
	e.text, e.files = before.text+e.text, append(before.files, e.files...)
	return e
}

// A block is a part with its content: one of kept, text and call.
type block struct {
	kept        json.RawMessage
	text, phase string
	call        *session.ToolCall
}

// blocks puts a reply back in the order in which it was made, which a
// signature may cover. No text comes after a call, as its result must.
func (e entry) blocks() []block {
	var all []block
	text, calls := e.text, e.calls
	emitText := func(n int, phase string) {
		for n = min(n, len(text)); n < len(text) && !utf8.RuneStart(text[n]); {
			n++
		}
		if !isBlank(text[:n]) {
			all = append(all, block{text: text[:n], phase: phase})
		}
		text = text[n:]
	}
	for _, p := range e.Layout {
		switch {
		case isSet(p.Kept):
			all = append(all, block{kept: p.Kept})
		case p.Bytes > 0:
			emitText(p.Bytes, p.Phase)
		case p.Call && len(calls) > 0:
			emitText(len(text), "")
			all, calls = append(all, block{call: &calls[0]}), calls[1:]
		}
	}
	emitText(len(text), "")
	for i := range calls {
		all = append(all, block{call: &calls[i]})
	}
	return all
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
