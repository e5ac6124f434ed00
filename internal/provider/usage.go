package provider

import (
	"cmp"
	"fmt"

	"github.com/copane/copane/internal/catalog"
	"github.com/copane/copane/session"
)

// bill returns the reply's usage, with a cost only if one was reported or a price is known.
func (d *draft) bill() *session.Usage {
	u, p := d.usage, d.Price
	if u == (session.Usage{}) {
		return nil
	}
	if u.Cost == nil && p == (catalog.Price{}) {
		p = d.published().Price
		u.CostEstimated = p != (catalog.Price{})
	}
	if u.Cost == nil && p != (catalog.Price{}) {
		fresh := max(u.Input-u.Cached-d.cacheWrites, 0)
		u.Cost = new((float64(fresh)*p.Input + float64(u.Output)*p.Output +
			float64(u.Cached)*cmp.Or(p.Cached, p.Input) + float64(d.cacheWrites)*cmp.Or(p.CacheWrite, p.Input)) / 1e6)
	}
	return &u
}

// A reportedCost is what OpenRouter adds to the usage of any wire.
type reportedCost struct {
	Cost    any  `json:"cost"`
	OwnKey  bool `json:"is_byok"` // then Cost is only OpenRouter's fee
	Details struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (c reportedCost) dollars() *float64 {
	cost, ok := c.Cost.(float64)
	if !ok || cost < 0 {
		return nil
	}
	if c.OwnKey {
		cost += c.Details.Upstream
	}
	return &cost
}

// cacheUse is the details of the input in both of OpenAI's formats.
type cacheUse struct {
	Read    int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

const (
	// Text takes 3 to 5 characters a token, so a count below one in 6 was of
	// less than was sent. A server not known to be Ollama gets more doubt.
	ollamaCharsPerToken = 6
	otherCharsPerToken  = 10
	// smallestWindow is a little under any that Ollama picks.
	smallestWindow = 1900
)

// cutWarning notices a server that read only part of the prompt, and did not say so.
func (a *attempt) cutWarning(d *draft) []warning {
	read, ratio := d.usage.Input, otherCharsPerToken
	if d.fromOllama {
		ratio = ollamaCharsPerToken
	}
	if read == 0 || a.Provider != wireChat || !d.fromOllama && (read < smallestWindow || !a.mayBeLocal()) {
		return nil
	}
	sent := a.characters()
	if sent/ratio <= read || sent < 2*smallestWindow {
		return nil
	}
	return []warning{{"cut", fmt.Sprintf("The server cut the prompt: it read %d of about %d tokens, so the model has not seen it all. "+
		"Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH or the model's num_ctx), or use /compact.", read, sent/4)}}
}

// characters counts the prompt. A run of one character counts once, as it takes few tokens.
func (a *attempt) characters() (n int) {
	count := func(text string) {
		var last rune
		for _, r := range text {
			if r != last {
				n, last = n+1, r
			}
		}
	}
	count(a.instructions)
	for _, tool := range a.tools {
		count(tool.Description)
	}
	for _, m := range a.messages {
		count(Prompt(m))
		for _, call := range m.ToolCalls {
			count(string(call.Args))
		}
	}
	return n
}
