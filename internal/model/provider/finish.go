package provider

import (
	"cmp"
	"slices"
	"strings"

	"github.com/copane/copane/session"
)

// finish takes the reason that a server gives for the end of a reply, and its explanation, if any. The wires share
// one list, as gateways pass on the words of the server behind them. A reason that is not listed is a failure.
func (d *draft) finish(reason, explanation string) error {
	if reason == "" || reason == "null" { // some servers write that word into each chunk before the last
		return nil
	}
	said := d.quote(strings.TrimSuffix(reason+": "+explanation, ": "))
	switch strings.ToLower(reason) {
	case "stop", "end", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "normal",
		"tool_calls", "tool_call", "tool_use", "tooluse", "function_call":
		d.stop = cmp.Or(d.stop, session.StopEnd)
		return nil
	case "length", "max_tokens", "max_output_tokens", "incomplete":
		d.stop = session.StopLength
		return nil
	case "model_length", "model_context_window_exceeded":
		return d.windowFull(said)
	case "error", "abort", "failed", "cancelled", "insufficient_system_resource", "network_error":
		return retryf("%s gave up on the reply (%s). Try again; if it repeats, check the server's log.",
			d.address(), said)
	}
	switch {
	case isMalformedCall(reason):
		return d.malformedCall(said)
	case mentions(reason, "content_filter", "refusal", "safety", "sensitive", "recitation", "prohibited", "blocklist",
		"guardrail"):
		e := failf("The content filter of %s stopped the reply (%s). Reword the request, or use another model.",
			d.address(), said)
		e.refused = true
		return e
	}
	return failf("%s ended the reply for a reason that copane does not know (%s), so it may be incomplete. "+
		"Try again, or use another model.", d.address(), said)
}

func (d *draft) windowFull(reason string) *Error {
	e := failf("The reply is incomplete: the context window of %s is full (%s). "+
		"Use /compact, or give the model a larger context.", d.modelName(), reason)
	e.Overflow = true
	return e
}

// isMalformedCall recognises a call that the server could not parse, in the words of Gemini, Bedrock, Groq and Ollama.
func isMalformedCall(said string) bool {
	return mentions(said, "malformed_function_call", "unexpected_tool_call", "malformed_tool_use",
		"tool_use_failed", "error parsing tool call")
}

func (c *client) malformedCall(said string) *Error {
	e := retryf("%s wrote a tool call that the server could not read (%s). Try again, or use another model.",
		c.modelName(), said)
	e.malformed = true
	return e
}

// afterMalformedCall returns the history from which a model that has said text makes its call again.
func afterMalformedCall(history []session.Message, text string) []session.Message {
	const failure = "Its tool call was malformed. Make the call again."
	return append(slices.Clip(history), session.Message{Role: session.Assistant, Text: text, Error: failure})
}
