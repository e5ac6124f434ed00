package surfaces

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

// tool calls as a model does.
func (r *rig) tool(name, args string) Result {
	req, err := r.RequestFor(name, json.RawMessage(args))
	if refusal, ok := errors.AsType[*Error](err); ok {
		return Result{Error: refusal}
	}
	return r.Do(r.t.Context(), req)
}

func nothing(context.Context, *Call) (any, error) { return nil, nil }

func TestToolsAreSortedCompactAndSteady(t *testing.T) {
	r := newRig(t, Options{}, Action{ID: "erase", Tool: true, Run: nothing, Input: json.RawMessage("{ \"type\":\n\"object\" }")})
	tools := r.Tools()
	if got := listOf(tools, func(t Tool) string { return t.Name }); got != "call, describe, erase, note, read" {
		t.Errorf("got %s", got)
	}
	if string(tools[2].Parameters) != `{"type":"object"}` || tools[2].NeedsConfirm || !tools[3].NeedsConfirm {
		t.Errorf("got %s", asJSON(t, tools))
	}
	r.call("erase", ``)
	r.mount(Surface{ID: "later", Actions: []Action{{ID: "extra", Run: nothing}}})
	if asJSON(t, r.Tools()) != asJSON(t, tools) {
		t.Error("the tools changed")
	}
}

func TestIndexNamesWhatIsNotATool(t *testing.T) {
	r := newRig(t, Options{}, Action{ID: "clear", Run: nothing})
	r.mount(showing(nil, "view", "clock"))
	const want = "pad: A notepad.\n- look(text: string, times?: integer ≥1) Shows a note.\n- clear()\nscreen: Observations: view, clock\n"
	if got := r.Index(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestEveryWayThatAModelNamesAnActionWorks(t *testing.T) {
	r := newRig(t, Options{})
	for _, c := range [][2]string{
		{"call", `{"surface":"pad","action":"look","params":{"text":"a"}}`},
		{"call", `{"surface":"pad","action":"pad.look","params":"{\"text\":\"a\"}"}`},
		{"call", `{"action":"look","params":{"text":"a"}}`},
		{"look", `{"text":"a"}`},
		{"pad.look", `{"text":"a"}`},
	} {
		wantData(t, r.tool(c[0], c[1]), `{"text":"a"}`)
	}
	wantError(t, r.tool("call", `{"surface":"pad"}`), CodeInvalidParams)
	wantError(t, r.tool("bash", `{}`), CodeActionNotFound, "call, describe, note, read")
	r.mount(Surface{ID: "other", Actions: []Action{{ID: "look", Run: nothing}}})
	wantError(t, r.tool("look", `{}`), CodeActionNotFound, "pad, other")
}

func TestDescribeDefersWhatDoesNotFit(t *testing.T) {
	long := strings.Repeat("x", room*2/3)
	r := newRig(t, Options{Judge: func(Intent) Verdict { return Verdict{} }},
		Action{ID: "one", Description: long, Run: nothing}, Action{ID: "two", Description: long, Run: nothing})
	ask := asJSON(t, map[string][]actionName{"actions": {{"pad", "one"}, {"pad", "two"}, {"pad", "nope"}, {"pad", "note"}}})
	got := strings.ReplaceAll(string(r.tool("describe", ask).Data), long, "…")
	want := `{"definitions":[{"surface":"pad","action":{"id":"one","description":"…","input":{"type":"object","properties":{}}}},` +
		`{"surface":"pad","action":{"id":"note","description":"","input":` + noteInput + `,"confirm":true}}],` +
		`"missing":[{"surface":"pad","action":"nope"}],"deferred":[{"surface":"pad","action":"two"}]}`
	if got != want {
		t.Errorf("got %s", got)
	}
	wantError(t, r.tool("describe", `{"actions":[]}`), CodeInvalidParams)
}
