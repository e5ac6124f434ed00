package provider

import (
	"encoding/json"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestSimplifiedSchemas(t *testing.T) {
	const asText = `{"type":"string","description":"Write it as JSON."}`
	for property, want := range map[string]string{
		`{"type":["string","null"],"format":"uri","enum":["a"]}`:             `{"type":"string","enum":["a"]}`,
		`{"anyOf":[{"type":"integer"},{"type":"null"}],"description":"Age"}`: `{"type":"integer","description":"Age"}`,
		`{"$ref":"#/$defs/flag"}`:                                            `{"type":"boolean"}`,
		`{"$ref":"#/$defs/loop"}`:                                            asText,
		`{"type":"object","additionalProperties":{"type":"string"}}`:         asText,
		`{"type":["string","number"]}`:                                       asText,
		`true`:                                                               asText,
		`{"type":"array"}`:                                                   `{"type":"array","items":` + asText + `}`,
	} {
		full := `{"type":"object","additionalProperties":false,"required":["p","gone"],"properties":{"p":` + property +
			`},"$defs":{"flag":{"type":"boolean"},"loop":{"$ref":"#/$defs/loop"}}}`
		got := jsonOf(simplify(json.RawMessage(full)))
		if got != `{"type":"object","properties":{"p":`+want+`},"required":["p"]}` {
			t.Errorf("%s: got %s", property, got)
		}
	}
}

func TestRefusedSchemasAreSimplifiedAndTheCallKeepsItsShape(t *testing.T) {
	request := session.Request{Messages: []session.Message{ask("hi")}, Tools: []surfaces.Tool{
		{Name: "list"},
		{Name: "set", Parameters: json.RawMessage(`{"type":"object","additionalProperties":false,
			"properties":{"name":{"type":"string"},"rows":{"type":"array","items":{"type":"object"}}}}`)},
	}}
	for _, said := range []string{
		"tools[0].function_declarations[0].parameters.properties: should be non-empty for OBJECT type",
		`Invalid JSON payload received. Unknown name "additionalProperties": Cannot find field.`,
	} {
		s := newServer(t, wireChat, refuse(400, said))
		wantWarnings(t, runRequest(t.Context(), runnerFor(t, s.Endpoint), request))
		holds(t, s.last(), `{"name":"list"}`, "!additionalProperties", `!"properties":{}`)

		model := testkit.NewModel(t)
		model.Reply(testkit.Fail(400, said))
		model.Reply(testkit.Call("set", `{"name":"12","rows":["{\"a\":1}"]}`))
		o := runRequest(t.Context(), runnerFor(t, endpointOf(model)), request)
		if wantWarnings(t, o); string(o.ToolCalls[0].Args) != `{"name":"12","rows":[{"a":1}]}` {
			t.Errorf("got %s", o.ToolCalls[0].Args)
		}
	}
}
