package workflow

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"github.com/copane/copane/session"
)

// An operation is an agent's turn or a decision, as ctx.usage lists it.
type operation struct {
	Kind         string   `json:"kind"`
	Key          string   `json:"key"`
	Stage        string   `json:"stage"`
	Label        string   `json:"label"`
	Model        string   `json:"model"`
	Conversation string   `json:"conversation"`
	Status       Status   `json:"status"`
	Started      int64    `json:"started"`
	Ended        int64    `json:"ended"`
	Input        int      `json:"input"`
	Output       int      `json:"output"`
	Cached       int      `json:"cached"`
	Cost         *float64 `json:"cost"`
	Estimated    bool     `json:"cost_estimated"`
}

// startOperation records the start of an operation, and returns a function that records its end.
func (r *runner) startOperation(op operation) (finish func(Status, session.Usage)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := len(r.operations)
	op.Started = time.Now().UnixMilli()
	r.operations = append(r.operations, op)
	return func(status Status, used session.Usage) {
		op.Status, op.Ended = status, time.Now().UnixMilli()
		op.Input, op.Output, op.Cached, op.Cost = used.Input, used.Output, used.Cached, used.Cost
		op.Estimated = used.CostEstimated
		r.mu.Lock()
		defer r.mu.Unlock()
		r.operations[at] = op
	}
}

func (r *runner) usage(a arguments) (starlark.Value, error) {
	if err := a.unpack(); err != nil {
		return nil, err
	}
	r.mu.Lock()
	all := append([]operation{}, r.operations...)
	r.mu.Unlock()
	data, err := json.Marshal(slices.DeleteFunc(all, func(op operation) bool {
		return op.Status == "" || !strings.HasPrefix(op.Key, r.here.frame.path)
	}))
	if err != nil {
		return nil, err
	}
	return fromJSON(data)
}

// add is a + b, or with a sign of -1, a - b.
func add(a, b session.Usage, sign int) session.Usage {
	a.Input, a.Output, a.Cached = a.Input+sign*b.Input, a.Output+sign*b.Output, a.Cached+sign*b.Cached
	if b.Cost != nil {
		cost := float64(sign) * *b.Cost
		if a.Cost != nil {
			cost += *a.Cost
		}
		a.Cost = &cost
		a.CostEstimated = a.CostEstimated || b.CostEstimated
	}
	return a
}
