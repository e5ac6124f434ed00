package surfaces

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/copane/copane/surfaces/internal/oui"
)

const (
	// changesBudget is small, as a model is sent every result again with each later step.
	changesBudget = 2 << 10
	// observedFrame is what an Observed costs as JSON beside its ids and value.
	observedFrame = len(`{"surface":"","observation":"","value":,"cut":true},`)
)

// Snapshot returns the observations that have a value, other than those
// OnRequest, shortened to about budget bytes of JSON. The largest give way first.
func (g *Gate) Snapshot(budget int) []Observed {
	return fit(g.maskValues(g.view(nil).observe()), budget)
}

func (v view) observe() []Observed {
	var all []Observed
	for _, m := range v.mounts {
		for _, o := range m.Observations {
			if o.OnRequest {
				continue
			}
			// One that fails is left out here; "read" gives its error.
			if value, _ := o.encoded(); value != nil {
				all = append(all, Observed{Surface: m.ID, Observation: o.ID, Value: value})
			}
		}
	}
	return all
}

func (o Observation) encoded() (json.RawMessage, error) {
	return protect(func() (json.RawMessage, error) { return encode(o.Value()) })
}

func changes(before, after []Observed) []Observed {
	var changed []Observed
	for _, now := range after {
		if i := slices.IndexFunc(before, now.sameID); i < 0 || !bytes.Equal(before[i].Value, now.Value) {
			changed = append(changed, now)
		}
	}
	for _, was := range before {
		if !slices.ContainsFunc(after, was.sameID) {
			changed = append(changed, Observed{Surface: was.Surface, Observation: was.Observation})
		}
	}
	return changed
}

func (o Observed) sameID(other Observed) bool {
	return o.Surface == other.Surface && o.Observation == other.Observation
}

func (o Observed) size() int {
	size := observedFrame + len(o.Surface) + len(o.Observation) + len(o.Value)
	if o.Masked {
		size += len(`,"masked":true`)
	}
	return size
}

// fit gives each value an equal share, smallest first, and passes on what one
// leaves unused. So a huge value never costs a small one anything.
func fit(all []Observed, budget int) []Observed {
	bySize := make([]*Observed, len(all))
	for i := range all {
		bySize[i] = &all[i]
	}
	slices.SortStableFunc(bySize, func(a, b *Observed) int { return a.size() - b.size() })
	for i, o := range bySize {
		if over := o.size() - budget/(len(all)-i); over > 0 && o.Value != nil {
			value, _ := oui.Parse(o.Value)
			o.Value, o.Cut = oui.Encode(oui.Shrink(value, len(o.Value)-over)), true
		}
		if o.size() > budget {
			*o = Observed{}
			continue
		}
		budget -= o.size()
	}
	return slices.DeleteFunc(all, func(o Observed) bool { return o.Surface == "" })
}
