package provider

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func deltaEvent(delta string) string { return `data: {"choices":[{"delta":` + delta + "}]}\n\n" }

func delta(fields string) testkit.Step { return testkit.Raw(deltaEvent("{" + fields + "}")) }

// piece is a tool-call delta with only these fields: an index below 0 and empty strings are left out.
func piece(index int, id, name, args string) testkit.Step {
	function := map[string]string{"arguments": args}
	call := map[string]any{"function": function}
	if index >= 0 {
		call["index"] = index
	}
	if id != "" {
		call["id"] = id
	}
	if name != "" {
		function["name"] = name
	}
	data, _ := json.Marshal(call)
	return delta(`"tool_calls":[` + string(data) + "]")
}

func TestReplyStreamsReasoningTextAndCalls(t *testing.T) {
	o := play(t, testkit.Reasoning("let me think"), testkit.Text("你好, here it is"),
		testkit.Call("read", `{"path": "a"}`), testkit.Call("list", ""), testkit.Usage(12, 5))
	if o.err != nil || o.reasoning != "let me think" || o.text != "你好, here it is" || !slices.Equal(o.emitCalling, []string{"read", "list"}) {
		t.Fatalf("got %+v", o)
	}
	if o.Stop != session.StopToolUse || o.Model != testkit.ModelName || *o.Usage != (session.Usage{Input: 12, Output: 5}) ||
		string(o.ToolCalls[0].Args) != `{"path":"a"}` || string(o.ToolCalls[1].Args) != "{}" || o.ToolCalls[1].Malformed != "" {
		t.Errorf("got %+v", o.Reply)
	}
}

func TestCallsArePutTogetherWhateverTheServerLeavesOut(t *testing.T) {
	const one, two = `f{"a":1}`, `f{"a":1} f{"a":2}`
	type steps = []testkit.Step
	for name, c := range map[string]struct {
		steps steps
		want  string
	}{
		"no index":                  {steps{piece(-1, "x", "f", `{"a"`), piece(-1, "", "", `:1}`), piece(-1, "y", "f", `{"a"`), piece(-1, "", "", `:2}`)}, two},
		"every index is 0":          {steps{piece(0, "x", "f", `{"a":1}`), piece(0, "y", "f", `{"a"`), piece(0, "", "", `:2}`)}, two},
		"no id":                     {steps{piece(0, "", "f", `{"a":1}`), piece(1, "", "f", `{"a":2}`)}, two},
		"no id and no index":        {steps{piece(-1, "", "f", `{"a":1}`), piece(-1, "", "f", `{"a":2}`)}, two},
		"one id for two calls":      {steps{piece(0, "x", "f", `{"a":1}`), piece(1, "x", "f", `{"a":2}`)}, two},
		"one id and one index":      {steps{piece(0, "x", "f", `{"a":1}`), piece(0, "x", "f", `{"a":2}`)}, two},
		"interleaved":               {steps{piece(0, "x", "f", `{"a"`), piece(1, "y", "f", `{"a"`), piece(0, "", "", `:1}`), piece(1, "", "", `:2}`)}, two},
		"interleaved by id":         {steps{piece(-1, "x", "f", `{"a"`), piece(-1, "y", "f", `{"a"`), piece(-1, "x", "", `:1}`), piece(-1, "y", "", `:2}`)}, two},
		"id and name on each piece": {steps{piece(0, "x", "f", `{"a":`), piece(0, "x", "f", `{}}`), piece(0, "x", "f", "")}, `f{"a":{}}`},
		"a new id on each piece":    {steps{piece(0, "x", "f", `{"a"`), piece(0, "y", "", `:1}`)}, one},
		"id comes late":             {steps{piece(0, "", "f", ""), piece(0, "x", "f", `{"a":1}`)}, one},
		"name comes late":           {steps{piece(0, "x", "", ""), piece(0, "", "f", `{"a":1}`)}, one},
		"name in parts":             {steps{piece(0, "x", "read_", ""), piece(0, "", "file", `{}`)}, `read_file{}`},
		"index counts pieces":       {steps{piece(0, "x", "f", `{"a"`), piece(1, "", "", `:1}`)}, one},
		"an empty piece":            {steps{piece(0, "x", "f", `{"a":1}`), piece(1, "", "", "")}, one},
		"arguments encoded twice":   {steps{piece(0, "x", "f", `"{\"a\":1}"`)}, one},
		"arguments as an object":    {steps{delta(`"tool_calls":[{"id":"x","function":{"name":"f","arguments":{"a":1}}}]`)}, one},
	} {
		t.Run(name, func(t *testing.T) {
			o := play(t, c.steps...)
			var got []string
			ids := map[string]bool{"": true}
			for _, call := range o.ToolCalls {
				got = append(got, call.Name+string(call.Args)+call.Malformed)
				ids[call.ID] = true
			}
			if strings.Join(got, " ") != c.want || len(ids) != len(got)+1 {
				t.Errorf("got %q with ids %v (%v), want %s", got, ids, o.err, c.want)
			}
		})
	}
}

// answered is a history in which the outcome's calls have run, as it would be after a restart.
func answered(t *testing.T, o outcome) []session.Message {
	t.Helper()
	results := session.Message{Role: session.Tool}
	for _, call := range o.ToolCalls {
		results.ToolResults = append(results.ToolResults, session.ToolResult{ID: call.ID, Name: call.Name})
	}
	data, err := json.Marshal([]session.Message{ask("hi"),
		{Role: session.Assistant, Text: o.text, Reasoning: o.reasoning, Model: o.Model, Extra: o.Extra, ToolCalls: o.ToolCalls}, results})
	var history []session.Message
	if err != nil || json.Unmarshal(data, &history) != nil {
		t.Fatalf("the reply cannot be stored: %v", err)
	}
	return history
}

// replayed is the request that follows an outcome.
func replayed(t *testing.T, o outcome, modelName string) testkit.Request {
	t.Helper()
	model := testkit.NewModel(t)
	model.Reply()
	run(t, Endpoint{BaseURL: model.URL, Model: modelName}, answered(t, o)...)
	return model.Request(1)
}

func TestIDFromAnEarlierReplyIsReplaced(t *testing.T) {
	first := play(t, piece(0, "call_0", "f", "{}"))
	model := testkit.NewModel(t)
	model.Reply(piece(0, "call_0", "f", "{}"))
	second := run(t, endpointOf(model), answered(t, first)...)
	if a, b := first.ToolCalls[0].ID, second.ToolCalls[0].ID; a != "call_0" || b == a || b == "" {
		t.Errorf("ids %q and %q", a, b)
	}
}

func TestStopReasons(t *testing.T) {
	call := testkit.Call("f", "{}")
	for want, o := range map[session.StopReason]outcome{
		session.StopToolUse: play(t, call, testkit.Finish("stop")),
		session.StopLength:  play(t, call, testkit.Finish("length")),
		session.StopEnd:     play(t, testkit.Text("x"), testkit.Finish("tool_calls")),
	} {
		if o.err != nil || o.Stop != want {
			t.Errorf("got %q (%v), want %q", o.Stop, o.err, want)
		}
	}
	_ = wantError(t, play(t, call, testkit.Finish("content_filter")).err, "content filter")
}

func TestBrokenArgumentsAreKeptApartAndReplayedAsJSON(t *testing.T) {
	for _, args := range []string{`{"path":`, `[1]`, `"a"`, `{}{}`} {
		o := play(t, testkit.Call("f", args))
		if call := o.ToolCalls[0]; call.Malformed != args || string(call.Args) != "{}" {
			t.Errorf("%s: got %+v", args, call)
		}
		if got := replayed(t, o, testkit.ModelName).Messages[1].Calls[0].Args; got != "{}" {
			t.Errorf("%s was replayed as %s", args, got)
		}
	}
}

func TestReasoningShowsOnceAndReturnsInItsOwnField(t *testing.T) {
	for fields, back := range map[string]string{
		`"reasoning_content":"why"`:                   `"reasoning_content":"why"`,
		`"reasoning":"why"`:                           `"reasoning":"why"`,
		`"reasoning":"why","reasoning_content":"why"`: `"reasoning_content":"why"`,
	} {
		o := play(t, delta(fields), testkit.Call("f", "{}"))
		body := string(replayed(t, o, testkit.ModelName).Body)
		if o.reasoning != "why" || o.text != "" || !strings.Contains(body, back) || strings.Count(body, "why") != 1 {
			t.Errorf("%s: showed %q, sent %s", fields, o.reasoning, body)
		}
	}
	if body := replayed(t, play(t, testkit.Reasoning("why"), testkit.Text("so")), testkit.ModelName).Body; bytes.Contains(body, []byte("why")) {
		t.Errorf("reasoning with no call was sent back: %s", body)
	}
}

func TestThoughtSignatureReturnsOnlyToItsOwnModel(t *testing.T) {
	const extra = `"extra_content":{"google":{"thought_signature":"a+b/c="}}`
	o := play(t, delta(`"tool_calls":[{"id":"x","function":{"name":"f","arguments":"{}"},`+extra+`}]`), piece(-1, "y", "g", "{}"))
	if body := string(replayed(t, o, testkit.ModelName).Body); strings.Count(body, `"name":"f","arguments":"{}"},`+extra) != 1 || strings.Count(body, "extra_content") != 1 {
		t.Errorf("sent %s", body)
	}
	if body := string(replayed(t, o, "another").Body); strings.Contains(body, "extra_content") {
		t.Errorf("sent %s", body)
	}
}

func TestStreamThatStopsEarlyIsAnErrorWithNoCalls(t *testing.T) {
	for name, end := range map[string][]testkit.Step{
		"ends":            {testkit.End()},
		"is cut":          {testkit.Cut()},
		"is cut in event": {testkit.Raw(`data: {"choices":[{"del`), testkit.Cut()},
	} {
		o := play(t, append([]testkit.Step{testkit.Text("half"), testkit.Call("f", "{}")}, end...)...)
		if e := wantError(t, o.err, "cut short", "Try again"); o.text != "half" || o.ToolCalls != nil || !e.Retryable {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestSilentServerIsNoticed(t *testing.T) {
	model := testkit.NewModel(t)
	model.Reply(model.Hold())
	model.Reply(testkit.Call("f", "{}"), model.Hold())
	e := endpointOf(model)
	e.Timeout = 100 * time.Millisecond
	for range 2 {
		if o := run(t, e); !wantError(t, o.err, "sent nothing for 100ms").Retryable || o.ToolCalls != nil {
			t.Errorf("got %+v", o)
		}
	}
}

func TestWholeReplyNeedsOnlyOneSignOfItsEnd(t *testing.T) {
	const finish = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`
	model := testkit.NewModel(t)
	for name, end := range map[string][]testkit.Step{
		"no finish reason":  {testkit.Raw("data: [DONE]"), testkit.End()},
		"no [DONE]":         {testkit.Raw(finish), testkit.End()},
		"cut after the end": {testkit.Raw(finish + "\n\n"), testkit.Cut()},
		"never closed":      {testkit.Raw("data: [DONE]\n\n"), model.Hold()},
	} {
		model.Reply(append([]testkit.Step{testkit.Text("all")}, end...)...)
		if o := run(t, endpointOf(model)); o.err != nil || o.text != "all" || o.Stop != session.StopEnd {
			t.Errorf("%s: got %+v", name, o)
		}
	}
}

func TestErrorInsideAStreamShowsTheServersMessage(t *testing.T) {
	for event, retry := range map[string]bool{
		`data: {"error":{"message":"it broke","code":502}}`:                                       true,
		`data: {"error":"it broke"}`:                                                              false,
		`data: {"choices":[{"error":{"message":"it broke","code":429},"finish_reason":"error"}]}`: true,
		"event: error\n" + `data: {"error":{"type":"overloaded_error","message":"it broke"}}`:     true,
		`error: {"code":400,"message":"it broke"}`:                                                false,
	} {
		o := play(t, testkit.Text("so far"), testkit.Raw(event+"\n\n"))
		if e := wantError(t, o.err, "it broke"); e.Retryable != retry || o.text != "so far" {
			t.Errorf("%s: got %+v", event, *e)
		}
	}
}

func TestDamagedChunkIsNotSkipped(t *testing.T) {
	_ = wantError(t, play(t, testkit.Text("a"), testkit.Raw("data: {\"choices\n\n"), testkit.Text("b")).err, "not a chat reply")
}

func TestPingsAreSkippedAndLastUsageCounts(t *testing.T) {
	o := play(t, testkit.Raw(": ping\n\n"), delta(`"content":null`), testkit.Text("a"), testkit.Raw("\n\ndata:\n\nevent: ping\ndata: {}\n\n"), testkit.Text("b"),
		testkit.Raw(`data: {"choices":[{"finish_reason":"stop"}],"usage":null,"error":null}`+"\r\n\r\n"),
		testkit.Raw(`data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`+"\n\n"), testkit.End())
	if o.err != nil || o.text != "ab" || *o.Usage != (session.Usage{Input: 9, Output: 2, Cached: 4}) {
		t.Errorf("got %+v", o)
	}
}

func TestPlainJSONAnswersAStreamingRequest(t *testing.T) {
	o := play(t, testkit.Raw("\n  "+`{"choices":[{"finish_reason":"tool_calls","message":{
		"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"hello"}],
		"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}},{"id":"b","function":{"name":"f","arguments":"{}"}}]}}],
		"usage":{"prompt_tokens":3,"completion_tokens":1}}`), testkit.End())
	if o.err != nil || o.text != "hello" || o.reasoning != "hm" || len(o.ToolCalls) != 2 || o.Usage.Input != 3 {
		t.Errorf("got %+v", o)
	}
}
