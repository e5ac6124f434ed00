package provider

import (
	"errors"
	"slices"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
	"github.com/copane/copane/session"
)

func TestAReplyThatEndsForAnUnknownReasonFails(t *testing.T) {
	endings := map[string]string{
		wireChat:      `{"choices":[{"finish_reason":"moon_phase"}]}`,
		wireResponses: `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"moon_phase"}}}`,
		wireAnthropic: `{"type":"message_delta","delta":{"stop_reason":"moon_phase"}}`,
		wireRelay:     `{"type":"done","stop":"moon_phase"}`,
	}
	eachWire(t, func(t *testing.T, s *server) {
		s.script(act{events: slices.Concat(s.opening, s.closing, []string{endings[s.provider]})})
		o := run(t, s.Endpoint)
		if e := wantError(t, o.err, "moon_phase", "incomplete"); e.Retryable || o.text != "hello" || o.ToolCalls != nil {
			t.Errorf("got %+v", o)
		}
	})
}

func TestFinishReasonsOfOtherVendors(t *testing.T) {
	for reason, want := range map[string]error{
		"STOP": nil, "eos": nil, "normal": nil, "end_turn": nil,
		"content_filter: RECITATION": session.ErrRefused, "sensitive": session.ErrRefused,
		"model_length": session.ErrOverflow, "model_context_window_exceeded": session.ErrOverflow,
	} {
		early := testkit.Raw(`data: {"choices":[{"delta":{},"finish_reason":"null"}]}` + "\n\n")
		o := play(t, early, testkit.Text("half"), testkit.Finish(reason))
		if !errors.Is(o.err, want) || o.text != "half" {
			t.Errorf("%s: got %+v", reason, o)
		}
		if want != nil {
			_ = wantError(t, o.err, reason)
		}
	}
}

func TestAMalformedCallIsMadeAgain(t *testing.T) {
	malformed := testkit.Finish("function_call_filter: MALFORMED_FUNCTION_CALL")
	native := `data: {"choices":[{"finish_reason":"stop","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}` + "\n\n"
	for name, c := range map[string]struct {
		first []testkit.Step
		text  string
	}{
		"Gemini":     {first: []testkit.Step{malformed}},
		"after text": {[]testkit.Step{testkit.Text("Reading."), malformed}, "Reading.\n\n"},
		"OpenRouter": {first: []testkit.Step{testkit.Raw(native)}},
		"Groq":       {first: []testkit.Step{testkit.Fail(400, "tool_use_failed: Failed to call a function.")}},
	} {
		t.Run(name, func(t *testing.T) {
			model := testkit.NewModel(t)
			model.Reply(c.first...)
			model.Reply(testkit.Call("read_file", `{"path":"a"}`))
			r := runnerFor(t, endpointOf(model))
			r.attempts = 2
			if o := runOn(t, r); o.err != nil || len(o.ToolCalls) != 1 || o.text != c.text || len(o.retries) != 1 {
				t.Errorf("got %+v", o)
			}
			if said := model.Request(2).Texts("assistant"); c.text != "" {
				holds(t, said[0], "Reading.", "Make the call again")
			}
			model.Reply(c.first...)
			model.Reply(c.first...)
			_ = wantError(t, runOn(t, r).err, "a tool call that the server could not read")
		})
	}
}

func TestClaudeSaysWhyItStopped(t *testing.T) {
	stopped := func(delta string) error {
		s := newServer(t, wireAnthropic)
		s.script(act{events: append(slices.Clone(s.opening), `{"type":"message_delta","delta":`+delta+`}`)})
		return run(t, s.Endpoint).err
	}
	_ = wantError(t, stopped(`{"stop_reason":"refusal","stop_details":{"explanation":"Malware."}}`), "Malware.")
	holds(t, wantError(t, stopped(`{"stop_reason":"model_context_window_exceeded"}`)).Error(), "window", "!output limit")
}
