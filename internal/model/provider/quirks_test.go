package provider

import (
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func TestModelWithoutToolsStillChats(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(refuse(400, "registry.ollama.ai/library/tiny:latest does not support tools"))
		r, request := runnerFor(t, s.Endpoint), session.Request{Tools: readFileTool, Messages: awkwardHistory}
		wantWarnings(t, runRequest(t.Context(), r, request), "Tools are off")
		wantWarnings(t, runRequest(t.Context(), r, request))
		holds(t, s.last(), `earlier-call tool=\"read_file\"`, "Error: bad", "undone", "no tools", "!README.md", `!"a"`)
		if len(s.sent()) != 3 {
			t.Errorf("sent %q", s.sent())
		}
	})
}

func TestToolsAsConfiguredAreNotSecondGuessed(t *testing.T) {
	s, request := newServer(t, wireChat, refuse(400, "it does not support tools")), session.Request{Tools: readFileTool, Messages: awkwardHistory}
	s.Tools = new(true)
	_ = wantError(t, runRequest(t.Context(), runnerFor(t, s.Endpoint), request).err, "does not support tools")
	s.Tools = new(false)
	wantWarnings(t, runRequest(t.Context(), runnerFor(t, s.Endpoint), request), "Tools are off")
	holds(t, s.last(), `!"tools"`)
}

func TestRefusalIsMetAndRemembered(t *testing.T) {
	for _, c := range []struct {
		provider, effort string
		output           int
		said             string
		before, after    string
		warnings         []string
	}{
		{wireChat, "high", 0, `"tiny" does not support thinking`, `"reasoning_effort":"high"`, "!effort", []string{`effort "high"`}},
		{wireChat, "", 99, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", `"max_tokens":99`, `"max_completion_tokens":99`, nil},
		{wireChat, "high", 0, "The `reasoning_content` in the thinking mode must be passed back to the API.", "!reasoning_content", `"reasoning_content":" "`, nil},
		{wireChat, "", 0, "Function call is missing a thought_signature in functionCall parts.", "!extra_content", unsigned, nil},
		{wireChat, "", 0, "Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.", `"id":"a"`, `!"id":"a"`, nil},
		{wireChat, "", 0, "Unexpected role 'user' after role 'tool'", "!before this reply", "before this reply", nil},
		{wireChat, "", 0, "System role not supported", `"system"`, `"user","content":"rules\n\none`, nil},
		{wireResponses, "low", 0, "Your organization must be verified to generate reasoning summaries.", `{"effort":"low","summary":"auto"}`, `{"effort":"low"}`, nil},
		{wireResponses, "", 0, "Encrypted content is not supported with this model.", `"store":false,"include":["reasoning.encrypted_content"]`, "!include", nil},
		{wireResponses, "max", 0, "Unsupported parameter: 'reasoning.effort'", `"effort":"max"`, "!effort", []string{`effort "max"`}},
		{wireAnthropic, "minimal", 0, "output_config: Extra inputs are not permitted", `"display":"summarized"},"output_config":{"effort":"low"}`, "!output_config", nil},
		{wireAnthropic, "none", 0, `"thinking.type.disabled" is not supported for this model`, `{"type":"disabled"}`, "!thinking", []string{`effort "none"`}},
		{wireAnthropic, "", 0, "max_tokens: 32000 > 8192, the maximum", `"max_tokens":32000`, `"max_tokens":8192`, nil},
		{wireAnthropic, "", 0, "max_tokens is too large", `:32000`, `"max_tokens":4096`, []string{"max_output"}},
		{wireAnthropic, "", 0, "cache_control: Extra inputs are not permitted", "cache_control", "!cache_control", nil},
	} {
		t.Run(c.said, func(t *testing.T) {
			s := newServer(t, c.provider, refuse(400, c.said))
			s.Effort, s.MaxOutput = c.effort, c.output
			r, request := runnerFor(t, s.Endpoint), session.Request{Instructions: "rules", Messages: append(slices.Clone(awkwardHistory), ask("and?"))}
			wantWarnings(t, runRequest(t.Context(), r, request), c.warnings...)
			wantWarnings(t, runRequest(t.Context(), r, request))
			holds(t, s.sent()[0], c.before)
			if holds(t, s.last(), c.after); len(s.sent()) != 3 || s.sent()[1] != s.last() {
				t.Errorf("sent %q", s.sent())
			}
		})
	}
}

func TestRemedyThatDoesNotHelpIsForgotten(t *testing.T) {
	serverError := refuse(400, "your image of a signature has a bad effort")
	s := newServer(t, wireChat, serverError, serverError, serverError)
	s.Effort = "high"
	r := runnerFor(t, s.Endpoint)
	if o := runOn(t, r, carrying(picture)); o.err == nil || o.warnings != nil {
		t.Errorf("got %+v", o)
	}
	holds(t, s.last(), `"high"`, "!"+pictureBytes)
	wantWarnings(t, runOn(t, r, carrying(picture)))
	holds(t, s.last(), `"high"`, pictureBytes)
}

func TestRefusedReasoningIsDroppedOnceAndLaterReasoningIsNot(t *testing.T) {
	for provider, said := range map[string]string{
		wireAnthropic: "messages.1.content.0: Invalid `signature` in `thinking` block",
		wireResponses: "The encrypted content for item rs_1 could not be verified.",
		wireChat:      "Corrupted thought signature.",
	} {
		s := newServer(t, provider, act{}, refuse(400, said), act{}, act{}, refuse(400, said), refuse(400, said))
		s.Effort = "high"
		r := runnerFor(t, s.Endpoint)
		history := answered(t, runOn(t, r))
		next := runOn(t, r, history...)
		wantWarnings(t, next)
		holds(t, s.last(), "!SEALED", "hello", `"high"`)

		next.reasoning, next.Extra = "why not", []byte(strings.ReplaceAll(string(next.Extra), "why", "why not"))
		history = append(history, answered(t, next)...)
		runOn(t, r, history...)
		if strings.Count(s.last(), "SEALED") != 1 || len(s.sent()) != 4 {
			t.Errorf("%s: sent %q", provider, s.sent()[3:])
		}
		r.Effort = ""
		if _ = wantError(t, runOn(t, r, history...).err, said); len(s.sent()) != 6 {
			t.Errorf("%s: %d requests", provider, len(s.sent()))
		}
	}
}

// bodyFor builds a request without sending it.
func bodyFor(t *testing.T, e Endpoint, request session.Request) string {
	r := runnerFor(t, e)
	a := r.prepare(request, r.quirks())
	return jsonOf(a.wire.request(a))
}

func TestVendorsOfTheChatWireGetTheirOwnFields(t *testing.T) {
	request := session.Request{Instructions: "rules", Messages: []session.Message{carrying(paper)}}
	e := Endpoint{BaseURL: "https://" + hostOpenRouter + "/api/v1", Model: "anthropic/claude", Effort: "low", MaxOutput: 9}
	holds(t, bodyFor(t, e, request), `"reasoning":{"effort":"low"}`, "!reasoning_effort", `"rules","cache_control"`, `</attachment>","cache_control"`, `"max_tokens":9`)
	e.Model = "~anthropic/claude-opus-latest"
	holds(t, bodyFor(t, e, request), `"rules","cache_control"`, `</attachment>","cache_control"`)
	e.Model = "~openai/gpt-latest"
	holds(t, bodyFor(t, e, request), "!cache_control")
}
