package provider

import (
	"maps"
	"net/http"
	"slices"
)

// A quirk is a way in which requests to one server differ from the usual. Conversations store these bits, so a new
// one goes at the end.
type quirk uint32

const (
	noTools quirk = 1 << iota
	noImages
	noPDFs
	noEffort

	noStreamOptions
	completionTokens // OpenAI's reasoning models refuse max_tokens
	alwaysReasoning  // DeepSeek wants reasoning_content on every reply
	alwaysSigned     // Gemini wants a signature on calls that another model made
	shortIDs         // Mistral takes nine letters or digits as a call's id
	replyToResults   // and no user message straight after a result
	noSystem         // some templates have no system role

	noSummary   // OpenAI gives summaries of reasoning to verified accounts only
	noEncrypted // and refuses to encrypt for a model that does not reason

	thinkingBudget // older Claude models take a budget, not an effort
	shortOutput
	noCache

	viaResponses // OpenAI's current models take tools and reasoning together only there
	viaChat      // unless the server lacks the route, or the model is not served on it
	effortOff    // in which case the reasoning has to go
	simpleSchemas

	dropStale     // Claude's signatures cover all that comes before them, which a compaction changes
	noBinding     // and a gateway may not pass on the way to say so
	hidesThinking // the model thinks unasked, and shows nothing

	isOllama
	roundCounts // the tokens that it reports are round even for a whole prompt
)

const (
	hostAnthropic  = "api.anthropic.com"
	hostGemini     = "generativelanguage.googleapis.com"
	hostOpenAI     = "api.openai.com"
	hostOpenRouter = "openrouter.ai"
)

func (c *client) isAt(hosts ...string) bool { return slices.Contains(hosts, c.base.Hostname()) }

// knownQuirks are those that need no refusal to be found out.
func (c *client) knownQuirks() (q quirk) {
	if c.Tools != nil && !*c.Tools {
		q |= noTools
	}
	if c.Vision != nil && !*c.Vision {
		q |= noImages
	}
	if c.isAt(hostOpenAI) {
		q |= completionTokens | viaResponses
	}
	if c.Provider == wireRelay {
		q |= noEffort
	}
	return q
}

// quirks are what is known about a server, mostly from the requests that it refused.
type quirks struct {
	flags   quirk
	refused map[string]bool // the keys of single files and pieces of reasoning
	ollama  ollamaWindow
	// The most tokens of output: by a refusal, by the server's description, and by what this request leaves free.
	output, describedOutput, outputRoom int
}

func (l quirks) has(q quirk) bool { return l.flags&q != 0 }

func (l quirks) clone() quirks {
	l.refused = maps.Clone(l.refused)
	return l
}

// A remedy is a change to a request that may avoid the server's error.
type remedy struct {
	fits  bool
	quirk quirk
	drop  []string
}

// remedies lists every remedy, always in the same order: the mildest first.
func (a *attempt) remedies(e *Error) []remedy {
	says := func(phrases ...string) bool { return mentions(e.said, phrases...) }
	chat, responses, anthropic := a.wire.name == wireChat, a.wire.name == wireResponses, a.wire.name == wireAnthropic
	lacks := says("support", "not allowed", "not enabled", "not permitted", "unknown variant", "unrecognized",
		"not a multimodal", "missing data required")
	badPart := says("multimodal", "content type", "content[].type", "message format", "content must be a string")
	effort := a.effort() != ""
	rerouted := a.wire.name != a.Provider
	noRoute := !e.unknownModel &&
		slices.Contains([]int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, e.Status)
	badSchema := says("function_declarations", "functiondeclaration", "non-empty for object",
		`unknown name "additionalproperties"`)
	badSummary := says(".display") || a.asksForSummary() && says("adaptive", "thinking") && !says("block", "signature")
	wantsResponses := says("v1/responses", "responses api", "/responses endpoint")
	badReasoning := says("signature", "encrypted", "thinking block", "thinking`", "redacted_thinking",
		"reasoning_details", "reasoning_content", "'reasoning'", "'rs_")
	stale := says("bound to a different")
	var replayed []string
	for _, r := range a.replayed {
		replayed = append(replayed, r.key)
	}
	return []remedy{
		{fits: chat && wantsResponses, quirk: viaResponses},
		{fits: rerouted && (noRoute || wantsResponses && says("model") && says("not supported")), quirk: viaChat},
		{fits: chat && wantsResponses && says("reasoning_effort"), quirk: effortOff},
		{fits: len(a.tools) > 0 && badSchema, quirk: simpleSchemas},
		{fits: anthropic && stale && a.effort() != "none", quirk: dropStale},
		{fits: a.dropsStale() && !stale && says("block_binding", bindingBeta, "anthropic-beta"), quirk: noBinding},
		{fits: anthropic && badSummary, quirk: noSummary},
		{fits: chat && says("stream_options"), quirk: noStreamOptions},
		{fits: chat && a.MaxOutput > 0 && says("max_completion_tokens"), quirk: completionTokens},
		{fits: chat && says("reasoning_content") && says("passed back", "missing"), quirk: alwaysReasoning},
		{fits: chat && says("missing a thought_signature"), quirk: alwaysSigned},
		{fits: chat && says("tool call id") && says("length of 9", "length 9"), quirk: shortIDs},
		{fits: chat && says("after role 'tool'", "roles must alternate"), quirk: replyToResults},
		{fits: chat && says("system role not supported", "developer instruction is not enabled"), quirk: noSystem},
		{fits: responses && says("encrypted") && lacks, quirk: noEncrypted},
		{fits: responses && (says("summar") || !effort && says("reasoning") && lacks), quirk: noSummary},
		{fits: says("cache_control"), quirk: noCache},
		{fits: anthropic && a.MaxOutput == 0 && says("max_tokens") && !says("input length and"), quirk: shortOutput},
		{fits: anthropic && effort && a.Effort != "none" && says("adaptive", "effort parameter", "output_config"), quirk: thinkingBudget},
		{fits: anthropic && says("signature"), drop: a.staleFrom(e.said)},
		{fits: badReasoning, drop: replayed},
		{fits: effort && says("effort", "reasoning", "think"), quirk: noEffort},
		{fits: len(a.pdfs) > 0 && (says("pdf", "file", "document") && lacks || badPart), quirk: noPDFs},
		{fits: says("pdf", "file", "document"), drop: a.pdfs},
		{fits: a.Vision == nil && len(a.images) > 0 && (says("image", "vision") && lacks && !says("format", "size") || badPart), quirk: noImages},
		{fits: says("image") && (a.Vision == nil || !lacks), drop: a.images},
		{fits: e.Status == http.StatusRequestEntityTooLarge, drop: slices.Concat(a.images, a.pdfs)},
		{fits: a.Tools == nil && a.usesTools && refusesTools(e.said), quirk: noTools},
	}
}

// refusesTools is strict, as tools are in every request and many errors name them.
func refusesTools(said string) bool {
	return mentions(said, "not support tool", "not support function", "support tool use", "tools param requires",
		"enable-auto-tool-choice", "tools is not supported", "tools are not supported", "tool use is not supported",
		"tool calling is not supported", "tool calling` is not supported", "function calling is not",
		"unsupported param: tools", "unsupported parameter: 'tools'", "'tools' is not supported",
		"argument supplied: tools")
}

// fallback searches for a request that the server accepts. Each remedy is tried once.
type fallback struct {
	quirks
	tried     uint64 // a bit for each index into remedies
	before    quirks // as they were before the latest remedy
	lastError string // the error that led to that remedy
}

// next applies the next remedy that fits the error, and reports whether there was one.
func (b *fallback) next(a *attempt, e *Error) bool {
	b.ollama = a.ollama
	if a.wire.name == wireOllama && b.ollama.resize(e) || b.lowerOutput(a, e) {
		return true
	}
	if e.malformed {
		return false
	}
	switch e.Status {
	case 0, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge,
		http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity, http.StatusNotImplemented,
		http.StatusInternalServerError: // llama.cpp refuses with 500
	default:
		return false
	}
	for i, r := range a.remedies(e) {
		if !r.fits || b.tried&(1<<i) != 0 || b.has(r.quirk) || r.quirk == 0 && len(r.drop) == 0 {
			continue
		}
		if e.Overflow && r.quirk != shortOutput { // compaction handles an overflow
			continue
		}
		if e.text == b.lastError {
			b.quirks = b.before // the latest remedy changed nothing
		}
		b.tried, b.before, b.lastError = b.tried|1<<i, b.clone(), e.text
		b.flags |= r.quirk
		for _, key := range r.drop {
			b.refused[key] = true
		}
		return true
	}
	return false
}
