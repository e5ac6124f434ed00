package provider

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"sync"
)

// The API requires a limit on output. These are for a model whose own limit is unknown.
const (
	claudeOutput  = 64000
	defaultOutput = 32000
	minOutput     = 4096
	// usefulOutput is the least that is worth asking for in a window that is nearly full, in place of compacting.
	usefulOutput = 16000
)

var anthropicPatterns = sync.OnceValue(func() (p struct{ older, limit, contextLimit, place *regexp.Regexp }) {
	p.older = regexp.MustCompile(`claude-(?:[a-z]+-)?[234]\b`)
	p.limit = regexp.MustCompile(`(?:max_tokens: \d+ >|model limit of) (\d+)`)
	p.contextLimit = regexp.MustCompile(`context limit: (\d+) \+ \d+ > (\d+)`)
	p.place = regexp.MustCompile(`messages\.(\d+)\.content`)
	return p
})

// describe asks for one model by name, which also finds the aliases that Anthropic leaves out of its list.
func (c *client) describe(ctx context.Context) (model listing, answered bool) {
	if c.Provider != wireAnthropic {
		return model, true
	}
	answered = c.lookUp(ctx, c.apiURL("models/"+url.PathEscape(c.Model)), nil, &model)
	return model, answered
}

// maxTokens is the limit on output. Thinking counts against it, so it is as high as the model allows.
func (a *attempt) maxTokens() int {
	if a.has(shortOutput) {
		return minOutput
	}
	if known := cmp.Or(a.outputRoom, a.MaxOutput, a.output, a.describedOutput); known > 0 {
		return known
	}
	if mentions(a.Model, "claude") {
		return cmp.Or(a.published().Output, claudeOutput)
	}
	return cmp.Or(a.published().Output, defaultOutput)
}

// lowerOutput lowers max_tokens if the error complains of it, and reports whether it did.
func (l *quirks) lowerOutput(a *attempt, e *Error) bool {
	if a.wire.name != wireAnthropic || a.MaxOutput > 0 {
		return false
	}
	if n := numbersIn(e.said, anthropicPatterns().limit); n != nil && n[0] > 0 && n[0] < a.maxTokens() {
		l.output, l.outputRoom = n[0], 0
		return true
	}
	n := numbersIn(e.said, anthropicPatterns().contextLimit)
	if n == nil { // a gateway words the limit differently
		tooHigh := !e.Retryable && mentions(e.said, "max_tokens") && a.maxTokens() > defaultOutput
		if tooHigh {
			l.output, l.outputRoom = defaultOutput, 0
		}
		return tooHigh
	}
	room := n[1] - n[0]
	if room < usefulOutput || room >= a.maxTokens() {
		return false
	}
	l.outputRoom = room
	return true
}

// asksForSummary reports whether thinking is requested with no effort set. Claude 5 and later think unasked, but
// show none of it unless asked. For an older model the same request would turn thinking on.
func (a *attempt) asksForSummary() bool {
	current := mentions(a.Model, "claude") && !anthropicPatterns().older.MatchString(a.Model)
	return a.wire.name == wireAnthropic && a.effort() == "" && !a.has(noSummary|thinkingBudget) &&
		(current || a.has(hidesThinking))
}

// staleFrom returns the reasoning in and after the message that a refusal names. A signature covers all that comes
// before it, so the earlier ones still hold.
func (a *attempt) staleFrom(said string) (keys []string) {
	place := numbersIn(said, anthropicPatterns().place)
	for _, r := range a.replayed {
		if place != nil && r.reply >= place[0]/2 { // the sides alternate
			keys = append(keys, r.key)
		}
	}
	return keys
}
