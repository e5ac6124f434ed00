// Package panekit is what the panes' actions and sources have in common.
package panekit

import (
	"context"

	"github.com/sahilm/fuzzy"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
)

// Typed makes an action's Run or Plan of a function that takes the call's params, decoded.
func Typed[P, R any](
	fn func(context.Context, *surfaces.Call, P) (R, error),
) func(context.Context, *surfaces.Call) (R, error) {
	return func(ctx context.Context, call *surfaces.Call) (none R, _ error) {
		var params P
		if err := call.Decode(&params); err != nil {
			return none, err
		}
		return fn(ctx, call, params)
	}
}

// Ranked returns the candidates whose text matches a query, best first.
func Ranked(all []reference.Candidate, query string) (best []reference.Candidate) {
	texts := make([]string, len(all))
	for i, candidate := range all {
		texts[i] = candidate.Text
	}
	for _, match := range fuzzy.Find(query, texts) {
		all[match.Index].Matched = match.MatchedIndexes
		best = append(best, all[match.Index])
	}
	return best
}

// Match marks where a candidate's text matches a query, and reports whether it does.
func Match(c *reference.Candidate, query string) bool {
	matches := fuzzy.Find(query, []string{c.Text})
	if len(matches) > 0 {
		c.Matched = matches[0].MatchedIndexes
	}
	return len(matches) > 0
}
