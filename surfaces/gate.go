package surfaces

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"sync/atomic"
)

// Options are what a gate needs from the program around it. The functions may
// be called from several goroutines at once.
type Options struct {
	// Judge decides whether a call runs, asks or is refused. If nil, a
	// transaction asks, as does a write with Confirm; all else runs.
	Judge func(Intent) Verdict
	// Ask waits for the user, for as long as it takes or until ctx ends. If
	// nil, whatever would ask fails with [CodeApprovalRequired].
	Ask func(context.Context, Card) Decision
	// Attachment returns the file that the user attached under an id.
	Attachment func(ctx context.Context, id string) (File, error)
	// Filter masks the secrets in results and observations. If nil, they go as they are.
	Filter Filter
}

// A Gate holds the mounted surfaces, and is the one way to their actions.
// It is safe for concurrent use, and does not queue: calls may overlap.
type Gate struct {
	options  Options
	runtime  *mount
	grants   grants
	answers  answers
	watchers *watchers

	parent atomic.Pointer[Gate]                  // set by [Gate.Narrow] and [Gate.Follow]
	offers func(surfaceID, actionID string) bool // set by [Gate.Narrow]

	mu     sync.Mutex
	mounts []*mount // oldest first
	turns  map[string]context.Context
}

// NewGate returns a gate with nothing mounted.
func NewGate(options Options) *Gate {
	if options.Judge == nil {
		options.Judge = judgeByEffect
	}
	if options.Filter == nil {
		options.Filter = noFilter{}
	}
	g := &Gate{options: options, watchers: &watchers{}, turns: map[string]context.Context{}}
	g.runtime = newMount(runtimeSurface())
	return g
}

// BeginTurn returns the id of a turn that is live until ctx ends. A request
// that names it runs only while it is live. Several turns may be live at once.
func (g *Gate) BeginTurn(ctx context.Context) (turnID string) {
	g = g.turnKeeper()
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.turns, func(_ string, turn context.Context) bool { return turn.Err() != nil })
	turnID = rand.Text()
	g.turns[turnID] = ctx
	return turnID
}

// Do answers an agent's request. Every failure is a result.
//
// When ctx or the request's turn ends, Do gives the handler a tenth of a second
// to return what it has, and then answers with [CodeStopped] without it.
func (g *Gate) Do(ctx context.Context, request Request) Result {
	return g.do(ctx, request, false)
}

// DoAsUser is [Gate.Do] for what the user asked for by key or palette, which is
// neither judged nor asked about.
func (g *Gate) DoAsUser(ctx context.Context, request Request) Result {
	return g.do(ctx, request, true)
}

func (g *Gate) do(ctx context.Context, request Request, byUser bool) Result {
	turn := g.turn(request.TurnID)
	newFlow := func() *flow { return &flow{gate: g, request: request, byUser: byUser, turn: turn} }
	if turn == nil || turn.Err() != nil {
		return newFlow().summarized(Result{Error: failure(CodeStopped, "Not run: the turn that this call belongs to is over.")})
	}
	return g.answers.once(ctx, request.ID, func() Result {
		for {
			f, root := newFlow(), g.root()
			result := f.summarized(f.await(ctx))
			result.Started = f.started.Load()
			ran := result.Error == nil || result.Started && result.Error.Code != CodeSurfaceNotMounted
			if ran || g.root() == root {
				return result
			}
		}
	})
}

// turn returns nil for an id that it does not know.
func (g *Gate) turn(id string) context.Context {
	if id == "" {
		return context.Background()
	}
	g = g.turnKeeper()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.turns[id]
}
