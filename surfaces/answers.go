package surfaces

import (
	"context"
	"sync"
)

// answersKept is how many request ids are remembered.
const answersKept = 500

// answers makes a repeated request harmless.
type answers struct {
	mu    sync.Mutex
	byID  map[string]*answer
	order []string
}

type answer struct {
	ready  chan struct{}
	result Result
}

// once runs do for the first request with an id. Later ones get its result,
// without Final, which can be received only once.
func (a *answers) once(ctx context.Context, id string, do func() Result) Result {
	if id == "" {
		return do()
	}
	first, repeat := a.claim(id)
	if repeat {
		select {
		case <-first.ready:
			return first.result
		case <-ctx.Done():
			return Result{Error: stopped()}
		}
	}
	result := do()
	first.result = result
	first.result.Final, first.result.Progress = nil, nil
	close(first.ready)
	return result
}

func (a *answers) claim(id string) (first *answer, repeat bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if first, ok := a.byID[id]; ok {
		return first, true
	}
	if a.byID == nil {
		a.byID = map[string]*answer{}
	}
	if len(a.order) == answersKept {
		delete(a.byID, a.order[0])
		a.order = a.order[1:]
	}
	a.order = append(a.order, id)
	a.byID[id] = &answer{ready: make(chan struct{})}
	return a.byID[id], false
}
