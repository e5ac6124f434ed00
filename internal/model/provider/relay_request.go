package provider

import (
	"cmp"
	"encoding/json"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

// A relayRequest is a turn of the runner wire, whose backend builds the prompt.
// Its types are its own, so that no field added to the transcript leaves by accident.
type relayRequest struct {
	Messages     []relayMessage  `json:"messages"`
	Tools        []surfaces.Tool `json:"tools"`
	Context      []relayContext  `json:"context"`
	Instructions string          `json:"instructions,omitempty"`
}

type relayMessage struct {
	Role        session.Role     `json:"role"`
	Text        *string          `json:"text,omitempty"`
	Attachments []relayFile      `json:"attachments,omitempty"`
	References  []relayReference `json:"references,omitempty"`
	ToolCalls   []relayCall      `json:"toolCalls,omitempty"`
	ToolResults []relayResult    `json:"toolResults,omitempty"`
	Error       string           `json:"error,omitempty"`
	Summary     bool             `json:"summary,omitempty"`
}

type relayFile struct {
	Name      string `json:"name"`
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data,omitempty"`
	Text      string `json:"text,omitempty"`
}

type relayReference struct {
	reference.Pointer
	Value *string `json:"value,omitempty"`
	Note  string  `json:"note,omitempty"`
}

type relayCall struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type relayResult struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Result  json.RawMessage `json:"result,omitempty"`
	Changes []relayResource `json:"changes,omitempty"`
	Error   string          `json:"error,omitempty"`
	Code    string          `json:"code,omitempty"`
}

type relayResource struct {
	Name    string          `json:"name"`
	Value   json.RawMessage `json:"value,omitempty"`
	Removed bool            `json:"removed,omitempty"`
}

type relayContext struct {
	Kind      string          `json:"kind"`
	Resources []relayResource `json:"resources"`
}

func relayRequestFor(a *attempt) any {
	out := relayRequest{Messages: []relayMessage{}, Tools: append([]surfaces.Tool{}, a.tools...),
		Context: []relayContext{}, Instructions: a.instructions}
	for _, m := range a.messages {
		out.Messages = append(out.Messages, relayMessageFor(m))
		if len(m.Screen) > 0 {
			out.Context = []relayContext{{Kind: "resources", Resources: relayResources(m.Screen)}}
		}
	}
	return out
}

// relayMessageFor puts in the text what the wire has no field for: notices,
// and the ids of files, which the model needs and a backend would not show it.
func relayMessageFor(m session.Message) relayMessage {
	if m.Role == session.Tool {
		return relayMessage{Role: m.Role, ToolResults: relayResults(m)}
	}
	out := relayMessage{Role: m.Role, Error: m.Error, Summary: m.Summary}
	if m.Partial {
		out.Error = cmp.Or(m.Error, "The reply was interrupted.")
	}
	var p prose
	p.add(m.Text)
	for _, f := range m.Attachments {
		p.frame("attachment", "", "id", f.ID, "name", f.Name, "type", f.MediaType, "note", f.Note)
		if len(f.Data)+len(f.Text) > 0 {
			out.Attachments = append(out.Attachments, relayFile{f.Name, f.MediaType, f.Data, f.Text})
		}
	}
	p.notices(m.Notices)
	out.Text = new(p.String())
	for _, r := range m.References {
		out.References = append(out.References, relayReference{r.Pointer, r.Value, referenceNote(r)})
	}
	for _, call := range m.ToolCalls {
		out.ToolCalls = append(out.ToolCalls, relayCall{call.ID, call.Name, call.Args})
	}
	return out
}

func relayResults(m session.Message) (results []relayResult) {
	for i, r := range m.ToolResults {
		var extra prose
		extra.review(r.Note)
		if i == len(m.ToolResults)-1 {
			extra.notices(m.Notices)
		}
		if extra.Len() > 0 {
			var p prose
			p.add(valueText(r.Result))
			p.add(extra.String())
			r.Result = jsonfmt.Raw(p.String())
		}
		results = append(results, relayResult{r.ID, r.Name, r.Result, relayResources(r.Changes), r.Error, r.Code})
	}
	return results
}

func relayResources(all []surfaces.Observed) (resources []relayResource) {
	for _, o := range all {
		resources = append(resources, relayResource{Name: o.Surface + "." + o.Observation, Value: o.Value, Removed: !isSet(o.Value)})
	}
	return resources
}
