package surfaces

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/surfaces/internal/oui"
)

const (
	callTool  = "call"
	callInput = `{"type":"object","properties":{"surface":{"type":"string"},"action":{"type":"string"},` +
		`"params":{"type":"object"}},"required":["surface","action"]}`
)

// Tools returns what a model is offered, by name: the actions marked Tool, and
// "describe", "read" and "call", which reach all else. While the same surfaces
// are mounted it is the same to the byte, so that prompt caches hold.
func (g *Gate) Tools() []Tool {
	tools := []Tool{{Name: callTool, Description: "Run an action from the index of surfaces.", Parameters: json.RawMessage(callInput)}}
	for _, m := range append(g.serving(), g.runtime) {
		for _, a := range m.actions {
			if a.Tool {
				input, _ := encode(a.Input) // Mount has checked it
				needsConfirm := Intent{Effect: a.Effect, Confirm: a.Confirm}.NeedsApproval()
				tools = append(tools, Tool{Name: a.ID, Description: a.Description, Parameters: input, NeedsConfirm: needsConfirm})
			}
		}
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

// Index returns text for a system prompt: each surface with its observations,
// and a line for each of its actions that is not a tool.
func (g *Gate) Index() string {
	var b strings.Builder
	for _, m := range g.serving() {
		b.WriteString(strings.TrimSpace(m.ID + ": " + oui.FirstSentence(m.Description)))
		if len(m.Observations) > 0 {
			fmt.Fprintf(&b, " Observations: %s", m.observationIDs())
		}
		b.WriteByte('\n')
		for _, a := range m.actions {
			if !a.Tool {
				fmt.Fprintf(&b, "- %s\n", a.indexLine())
			}
		}
	}
	return b.String()
}

func (a *action) indexLine() string {
	schema, _ := oui.Parse(a.Input) // Mount has checked it
	input := strings.Join(strings.Fields(oui.SummarizeInput(oui.AsObject(schema))), " ")
	if input == "none" {
		input = ""
	}
	return strings.TrimSpace(fmt.Sprintf("%s(%s) %s", a.ID, input, oui.SummarizeAction(a.Description, a.Title)))
}

// RequestFor turns a model's tool call into a request, to which the caller adds
// ID and TurnID. It also takes an indexed action's name, bare or after its
// surface and a dot, as models call those directly. Its error is an [*Error].
func (g *Gate) RequestFor(tool string, args json.RawMessage) (Request, error) {
	if tool == callTool {
		return g.unwrapCall(args)
	}
	if a := g.runtime.action(tool); a != nil {
		// The runtime's surface refuses nulls from a peer, but a model may send them.
		if params, err := a.validate(args, true); err == nil {
			args = oui.Encode(params)
		}
		return Request{Surface: runtimeID, Action: tool, Params: args}, nil
	}
	return g.requestByName(tool, args)
}

func (g *Gate) requestByName(name string, params json.RawMessage) (Request, error) {
	var matches []Request
	for _, m := range g.serving() {
		if a := m.action(strings.TrimPrefix(name, m.ID+".")); a != nil && a.Tool {
			return Request{Surface: m.ID, Action: a.ID, Params: params}, nil
		} else if a != nil {
			matches = append(matches, Request{Surface: m.ID, Action: a.ID, Params: params})
		}
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		tools := listOf(g.Tools(), func(t Tool) string { return t.Name })
		return Request{}, failure(CodeActionNotFound, "There is no tool %q. The tools are: %s.", oui.Clip(name, 80), tools)
	}
	surfaces := listOf(matches, func(r Request) string { return r.Surface })
	return Request{}, failure(CodeActionNotFound, "Several surfaces have %s: %s. Use call and name one.", name, surfaces)
}

func (g *Gate) unwrapCall(args json.RawMessage) (Request, error) {
	var call struct {
		Surface, Action string
		Params          json.RawMessage
	}
	const takes = "It takes: surface: string, action: string, params?: object."
	given, err := parseParams(args)
	if err == nil {
		schema, _ := oui.Parse([]byte(callInput)) // a constant
		err = checkListed(given, oui.AsObject(schema))
	}
	if err != nil {
		return Request{}, failure(CodeInvalidParams, "Invalid params for call: %v. %s", err, takes)
	}
	if err := json.Unmarshal(args, &call); err != nil || call.Action == "" {
		return Request{}, failure(CodeInvalidParams, "Invalid params for call. %s", takes)
	}
	// Some models send a nested object as a string of JSON.
	var text string
	if json.Unmarshal(call.Params, &text) == nil {
		call.Params = json.RawMessage(text)
	}
	if call.Surface == "" {
		return g.requestByName(call.Action, call.Params)
	}
	return Request{Surface: call.Surface, Action: strings.TrimPrefix(call.Action, call.Surface+"."), Params: call.Params}, nil
}
