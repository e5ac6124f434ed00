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
	host, path string // the host is a pattern for [path.Match]
	prefix     string // that its API may put before a model's name
	models     map[string]Model
}

// unlisted holds the addresses that catwalk leaves to its user.
var unlisted = map[catwalk.InferenceProvider]vendor{
	catwalk.InferenceProviderAnthropic:     {host: "api.anthropic.com"},
	catwalk.InferenceProviderOpenAI:        {host: "api.openai.com"},
	catwalk.InferenceProviderGemini:        {host: "generativelanguage.googleapis.com", prefix: "models/"},
	catwalk.InferenceProviderAzure:         {host: "*.openai.azure.com"},
	catwalk.InferenceProviderBedrock:       {host: "bedrock-runtime.us-*-[0-9].amazonaws.com"},
	catwalk.InferenceProviderBedrockEurope: {host: "bedrock-runtime.eu-*-[0-9].amazonaws.com"},
	catwalk.InferenceProviderVertexAI:      {host: "*aiplatform.googleapis.com", prefix: "google/"},
}

// visionUnrecorded are the vendors of whose models catwalk marks none as seeing, though some do.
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
	for _, v := range vendors() {
		if matched, _ := path.Match(v.host, host); matched && strings.HasPrefix(base.Path+"/", v.path+"/") {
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
	for _, provider := range embedded.GetAll() {
		v := unlisted[provider.ID]
		if address, err := url.Parse(provider.APIEndpoint); err == nil && address.Host != "" {
			v.host, v.path = address.Host, strings.TrimSuffix(address.Path, "/v1")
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
			v.models[listed.ID] = model
			alias := undated(listed.ID)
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
