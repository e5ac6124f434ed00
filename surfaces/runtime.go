package surfaces

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/surfaces/internal/oui"
)

const (
	// runtimeID names the gate's own surface, which is never listed.
	runtimeID = "oui"
	// room is the most that one "describe" or "read" aims to return.
	room        = 16 << 10
	defaultRows = 50
)

func runtimeSurface() Surface {
	return Surface{ID: runtimeID, Strict: true, Actions: []Action{{
		ID: "describe", Effect: EffectView, Tool: true, Run: describe,
		Description: "Get the full description and params schema of indexed actions.",
		Input: json.RawMessage(`{"type":"object","properties":{"actions":{"type":"array","minItems":1,"items":{"type":"object",` +
			`"properties":{"surface":{"type":"string"},"action":{"type":"string"}},"required":["surface","action"]}}},"required":["actions"]}`),
	}, {
		ID: "read", Effect: EffectView, Tool: true, Run: read,
		Description: "Read a surface's observation (not a file), such as one marked cut. Lists come in pages.",
		Input: json.RawMessage(`{"type":"object","properties":{"surface":{"type":"string"},"observation":{"type":"string"},` +
			`"path":{"type":"string","description":"JSON Pointer"},"offset":{"type":"integer","minimum":0},` +
			`"limit":{"type":"integer","minimum":1}},"required":["surface","observation"]}`),
	}}}
}

// definition is an action as the protocol's manifest has it.
func (a *action) definition() (json.RawMessage, error) {
	return encode(oui.Action{
		ID: a.ID, Title: a.Title, Description: a.Description, Input: a.Input,
		Effect: string(a.Effect), Confirm: a.Confirm, Async: a.Async,
	})
}

type actionName struct {
	Surface string `json:"surface"`
	Action  string `json:"action"`
}

type described struct {
	Surface string          `json:"surface"`
	Action  json.RawMessage `json:"action"`
}

func describe(_ context.Context, call *Call) (any, error) {
	var params struct{ Actions []actionName }
	if err := call.Decode(&params); err != nil {
		return nil, failure(CodeInvalidParams, "%v", err)
	}
	call.Summarize(oui.Clip(listOf(params.Actions, func(n actionName) string { return n.Action }), summaryBytes))
	answer := struct {
		Definitions []described  `json:"definitions"`
		Missing     []actionName `json:"missing,omitempty"`
		Deferred    []actionName `json:"deferred,omitempty"`
	}{Definitions: []described{}}
	used := 0
	for _, name := range params.Actions {
		_, a, err := call.flow.view().find(name.Surface, name.Action)
		if err != nil {
			answer.Missing = append(answer.Missing, name)
			continue
		}
		definition, err := a.definition()
		if err != nil {
			return nil, err
		}
		size := len(`{"surface":"","action":},`) + len(name.Surface) + len(definition)
		if used > 0 && used+size > room {
			answer.Deferred = append(answer.Deferred, name)
			continue
		}
		used += size
		answer.Definitions = append(answer.Definitions, described{name.Surface, definition})
	}
	return answer, nil
}

type readParams struct {
	Surface, Observation, Path string
	Offset, Limit              float64 // a valid integer need not fit an int
}

func read(_ context.Context, call *Call) (any, error) {
	p := readParams{Limit: defaultRows}
	if err := call.Decode(&p); err != nil {
		return nil, failure(CodeInvalidParams, "%v", err)
	}
	call.Summarize(p.Surface + "." + p.Observation + p.Path)
	whole, note, missing := call.flow.view().valueOf(p.Surface, p.Observation, call.Mask)
	part, found, err := oui.At(whole, p.Path)
	switch {
	case err != nil:
		return nil, failure(CodeInvalidParams, "Invalid path %q: %v.", p.Path, err)
	case missing != nil:
		return nil, missing
	case !found:
		return nil, failure(CodeNotFound, "%s.%s has nothing at %s. Read it without a path to see its shape.", p.Surface, p.Observation, p.Path)
	}
	if list, ok := part.([]oui.Value); ok {
		return p.page(list, note), nil
	}
	return p.fitted(part, note), nil
}

func (v view) valueOf(surface, observation string, mask func(string) string) (_ oui.Value, note string, _ error) {
	m := v.mounted(surface)
	if m == nil {
		return nil, "", failure(CodeNotFound, "There is no surface %q. The surfaces are: %s.", surface, v.surfaceIDs())
	}
	var o Observation
	if i := slices.IndexFunc(m.Observations, func(o Observation) bool { return o.ID == observation }); i >= 0 {
		o = m.Observations[i]
	} else if status := m.jobs.status(observation); status != nil {
		o.Value = func() any { return status }
	} else {
		return nil, "", failure(CodeNotFound, "%s has no observation %q. Its observations are: %s.", surface, observation, m.observationIDs())
	}
	value, err := o.encoded()
	if err != nil {
		return nil, "", err
	}
	if value == nil {
		return nil, "", failure(CodeNotFound, "%s.%s is empty just now.", surface, observation)
	}
	tree, err := oui.Parse(secrets.MaskJSON(value, mask))
	return tree, o.Note, err
}

func (m *mount) observationIDs() string {
	return listOf(m.Observations, func(o Observation) string { return o.ID })
}

type page struct {
	Note   string          `json:"note,omitempty"`
	Rows   json.RawMessage `json:"rows"`
	Total  int             `json:"total"`
	Offset float64         `json:"offset"`
	More   bool            `json:"more,omitempty"`
	Next   int             `json:"next,omitempty"`
}

func (p readParams) page(list []oui.Value, note string) page {
	total := float64(len(list))
	start := int(min(p.Offset, total))
	rows := list[start:int(min(p.Offset+p.Limit, total))]
	for len(rows) > 1 && oui.Size(rows) > room {
		rows = rows[:(len(rows)+1)/2]
	}
	answer := page{Note: note, Rows: oui.Encode(rows), Total: len(list), Offset: p.Offset}
	if end := start + len(rows); end < len(list) {
		answer.More, answer.Next = true, end
	}
	return answer
}

type fittedValue struct {
	Note  string          `json:"note,omitempty"`
	Value json.RawMessage `json:"value"`
	Fit   struct {
		Observations []oui.Cut `json:"observations"`
	} `json:"fit,omitzero"`
}

func (p readParams) fitted(value oui.Value, note string) fittedValue {
	all, surface := &oui.Object{}, &oui.Object{}
	surface.Set(p.Observation, value)
	all.Set(p.Surface, surface)
	all, cuts := oui.Fit(all, room)
	answer := fittedValue{Note: note, Value: oui.Encode(all.Object(p.Surface).Get(p.Observation))}
	for _, cut := range cuts {
		cut.Path = p.Path + cut.Path
		answer.Fit.Observations = append(answer.Fit.Observations, cut)
	}
	return answer
}
