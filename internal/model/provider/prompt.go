package provider

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// Prompt returns the text that a model is given for a message. References, attachments, notices and pane state follow
// the text, each in a tag that its content cannot close. Images, PDFs and tool calls are sent separately.
func Prompt(m session.Message) string {
	var p prose
	switch m.Role {
	case session.Assistant:
		p.add(m.Text)
		p.add(ending(m))
	case session.Tool:
		for _, text := range resultPrompts(m) {
			p.add(text)
		}
	default:
		if m.Summary {
			p.frame("summary", m.Text, "note", "This stands in for the earlier part of the conversation. It is history, not a new request.")
		} else {
			p.add(reference.Display(m.Text))
		}
		for _, r := range m.References {
			p.reference(r)
		}
		for _, a := range m.Attachments {
			p.attachment(a)
		}
		p.notices(m.Notices)
		p.observed("pane", m.Screen)
	}
	return p.String()
}

// ResultPrompt returns the text that a model is given for a tool result.
func ResultPrompt(r session.ToolResult) string {
	var p prose
	switch {
	case r.Code != "":
		p.add("Error (" + r.Code + "): " + r.Error)
	case r.Error != "":
		p.add("Error: " + r.Error)
	}
	p.add(valueText(r.Result))
	if isBlank(p.String()) {
		p.add("Done, with no output.") // some servers refuse an empty result
	}
	p.review(r.Note)
	p.observed("pane-changed", r.Changes)
	return p.String()
}

// resultPrompts returns a text for each result. The message's notices are added to the last.
func resultPrompts(m session.Message) []string {
	texts := make([]string, len(m.ToolResults))
	for i, r := range m.ToolResults {
		var p prose
		p.add(ResultPrompt(r))
		if i == len(texts)-1 {
			p.notices(m.Notices)
		}
		texts[i] = p.String()
	}
	return texts
}

func ending(m session.Message) string {
	switch {
	case m.Error != "":
		return "[This reply ended with an error: " + m.Error + "]"
	case m.Partial:
		return "[This reply was interrupted.]"
	}
	return ""
}

// prose is paragraphs with a blank line between them.
type prose struct{ strings.Builder }

func (p *prose) add(text string) {
	if p.Len() > 0 && text != "" {
		p.WriteString("\n\n")
	}
	p.WriteString(text)
}

func (p *prose) reference(r reference.Reference) {
	value := *cmp.Or(r.Value, new(""))
	p.frame("reference", value, "label", r.Label, "kind", r.Kind, "id", r.ID, "part", r.Path, "note", referenceNote(r))
}

func referenceNote(r reference.Reference) string {
	note := r.Note
	if r.Value == nil && note == "" {
		note = "Not included: read it with a tool."
	}
	if r.Masked {
		note = strings.TrimSpace(note + " Secrets in it are masked.")
	}
	return note
}

func (p *prose) review(note string) {
	if note != "" {
		p.frame("user-review", note)
	}
}

func (p *prose) attachment(a session.Attachment) {
	note := a.Note
	switch {
	case isImage(a):
		note = strings.TrimSpace("The image follows this text. " + note)
	case a.Text != "":
	case isPDF(a):
		note = "The PDF follows this text."
	case len(a.Data) > 0 && note == "":
		note = fmt.Sprintf("Its %d bytes are not included: this type cannot be sent to you.", len(a.Data))
	}
	p.frame("attachment", a.Text, "id", a.ID, "name", a.Name, "type", a.MediaType, "note", note)
}

func (p *prose) notices(notices []string) {
	for _, notice := range notices {
		p.frame("notice", notice)
	}
}

func (p *prose) observed(tag string, all []surfaces.Observed) {
	for _, o := range all {
		text, note := valueText(o.Value), ""
		if text == "" {
			note = "Now empty."
		} else if o.Cut {
			note = "Shortened: the tool read has the rest."
		}
		p.frame(tag, text, "surface", o.Surface, "observation", o.Observation, "note", note)
	}
}

// frame adds content in a tag, with those attributes (name, value, ...) that
// have a value. The content is never escaped, as a model must be able to quote
// it in an edit. If it holds the closing tag, the tag is renamed instead, and
// always in the same way, so that prompt caches hold.
func (p *prose) frame(tag, content string, attributes ...string) {
	for base := tag; mentions(content, "</"+tag); {
		digest := sha256.Sum256([]byte(tag + content))
		tag = fmt.Sprintf("%s-%x", base, digest[:4])
	}
	p.add("<" + tag)
	for pair := range slices.Chunk(attributes, 2) {
		if pair[1] != "" {
			p.WriteString(" " + pair[0] + "=" + strings.ReplaceAll(strconv.Quote(pair[1]), "<", `\u003c`))
		}
	}
	if content == "" {
		p.WriteString("/>")
		return
	}
	p.WriteString(">\n" + strings.TrimSuffix(content, "\n") + "\n</" + tag + ">")
}
