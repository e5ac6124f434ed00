package provider

import (
	"cmp"

	"github.com/copane/copane/internal/model/catalog"
	"github.com/copane/copane/session"
)

// pricedUsage returns the reply's usage, with a cost only if one was reported or a price is known.
func (d *draft) pricedUsage() *session.Usage {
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
