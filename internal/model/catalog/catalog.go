// Package catalog says what vendors publish about their models, from the list that catwalk embeds.
// The list is parsed at the first question about a hosted service, and never fetched.
package catalog

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"charm.land/catwalk/pkg/catwalk"
	"charm.land/catwalk/pkg/embedded"
)

// A Model is what is published about one model. The zero value says nothing.
type Model struct {
	Window   int // in tokens
	Output   int // the most tokens to ask for in a reply
	NoVision bool
	Price    Price
}

// A Price is in dollars for a million tokens. The zero value is no price.
// Where Cached or CacheWrite is zero, those tokens cost what other input does.
type Price struct{ Input, Output, Cached, CacheWrite float64 }

type vendor struct {
	hosts  []string // patterns for [path.Match]
	path   string
	prefix string // that a model's name may or may not have
	models map[string]Model
}

// unlisted returns the addresses that catwalk leaves to its user.
func unlisted() map[catwalk.InferenceProvider]vendor {
	return map[catwalk.InferenceProvider]vendor{
		"anthropic": {hosts: []string{"api.anthropic.com"}},
		"openai":    {hosts: []string{"api.openai.com"}},
		"gemini":    {hosts: []string{"generativelanguage.googleapis.com"}, prefix: "models/"},
		"azure":     {hosts: []string{"*.openai.azure.com"}},
		"vertexai":  {hosts: []string{"aiplatform.googleapis.com", "*-aiplatform.googleapis.com"}, prefix: "google/"},
		"bedrock": {
			hosts: []string{"bedrock-mantle.us-*.api.aws", "bedrock-runtime.us-*.amazonaws.com"}, prefix: "us.",
		},
		"bedrock-europe": {
			hosts: []string{"bedrock-mantle.eu-*.api.aws", "bedrock-runtime.eu-*.amazonaws.com"}, prefix: "eu.",
		},
	}
}

// visionUnrecorded are the vendors for which catwalk never records image support, though some of their models have it.
var visionUnrecorded = []catwalk.InferenceProvider{"avian", "huggingface", "ionet", "nebius", "pioneer"}

var (
	vendors    = sync.OnceValue(load)
	dateSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-20\d\d-?\d\d-?\d\d$`) })
)

// Lookup describes a model only at its vendor's own address. Another server may give
// the same name a smaller window or another price.
func Lookup(base *url.URL, name string) Model {
	host := strings.ToLower(base.Hostname())
	_, err := netip.ParseAddr(host)
	isDomain := err != nil && strings.Contains(host, ".")
	if base.Scheme != "https" || cmp.Or(base.Port(), "443") != "443" || !isDomain {
		return Model{}
	}
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, host) // the patterns are well formed
		return matched
	}
	for _, v := range vendors() {
		if slices.ContainsFunc(v.hosts, matches) && strings.HasPrefix(base.Path+"/", v.path+"/") {
			name = strings.TrimPrefix(name, v.prefix)
			return cmp.Or(v.models[name], v.models[undated(name)])
		}
	}
	return Model{}
}

func undated(name string) string { return dateSuffix().ReplaceAllString(name, "") }

// load puts longer paths first, as one host may serve two plans, one below the other.
func load() []vendor {
	var all []vendor
	addresses := unlisted()
	for _, provider := range embedded.GetAll() {
		v := addresses[provider.ID]
		if address, err := url.Parse(provider.APIEndpoint); err == nil && address.Host != "" {
			v.hosts, v.path = []string{address.Host}, strings.TrimSuffix(address.Path, "/v1")
		}
		v.models = make(map[string]Model, len(provider.Models))
		for _, listed := range provider.Models {
			model := Model{
				Window:   int(listed.ContextWindow),
				NoVision: !listed.SupportsImages && !slices.Contains(visionUnrecorded, provider.ID),
				Price:    priceOf(listed),
			}
			if listed.DefaultMaxTokens < listed.ContextWindow { // some repeat the window here
				model.Output = int(listed.DefaultMaxTokens)
			}
			name := strings.TrimPrefix(listed.ID, v.prefix)
			alias := undated(name)
			v.models[name] = model
			v.models[alias] = cmp.Or(v.models[alias], model)
		}
		all = append(all, v)
	}
	slices.SortStableFunc(all, func(a, b vendor) int { return len(b.path) - len(a.path) })
	return all
}

// priceOf tells the two prices of the cache apart by their size. catwalk means "in" for writing and "out" for reading,
// but many entries have the price of reading under "in". Reading costs less than fresh input, and writing more.
func priceOf(m catwalk.Model) Price {
	price := Price{Input: m.CostPer1MIn, Output: m.CostPer1MOut}
	for _, rate := range []float64{m.CostPer1MInCached, m.CostPer1MOutCached} {
		if rate > 0 && rate < price.Input {
			price.Cached = min(rate, cmp.Or(price.Cached, rate))
		}
	}
	if m.CostPer1MInCached > price.Input {
		price.CacheWrite = m.CostPer1MInCached
	}
	return price
}
