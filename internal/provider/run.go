package provider

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/session"
)

// A runner serves replies from one endpoint. It remembers what that server
// has refused and what the user has been told, and nothing of a conversation.
type runner struct {
	*client
	socket   *socket // nil over HTTP
	attempts int
	backoff  time.Duration

	vendorWindow atomic.Int64 // of a model in the catalog, once its server has been asked

	memory     sync.Mutex
	learned    lessons
	told       map[string]bool
	askedSight bool
}

func newRunner(e Endpoint) (*runner, error) {
	c, err := newClient(e)
	if err != nil {
		return nil, err
	}
	r := &runner{
		client: c, attempts: maxAttempts, backoff: firstBackoff,
		learned: lessons{quirks: c.knownQuirks(), refused: map[string]bool{}}, told: map[string]bool{},
	}
	if isSocket(c.base) {
		r.socket = &socket{client: c, heartbeat: heartbeat}
	}
	return r, nil
}

func (r *runner) hangUp() {
	r.http.CloseIdleConnections()
	if r.socket != nil {
		r.socket.closeIdle()
	}
}

// Run implements [session.Runner].
func (r *runner) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	r.checkSight(ctx, request.Messages)
	terms := bargain{lessons: r.lessons()}
	waits := retries{attempts: r.attempts, backoff: r.backoff}
	for {
		a := r.prepare(request, terms.lessons)
		accept := sync.OnceFunc(func() { r.accept(a, emit) })
		d := &draft{client: r.client, emit: func(delta session.Delta) { accept(); emit(delta) }}
		err := r.try(ctx, a, d)
		if err == nil {
			accept()
			r.tell(emit, a.cutWarning(d)...)
			d.window = r.replyWindow(ctx, d.window)
			return d.reply(request.Messages), nil
		}
		if e, ok := errors.AsType[*Error](err); ok && !d.spoke() {
			if terms.concede(a, e) {
				continue
			}
			if e.unknownModel {
				e.text += r.offer(ctx)
			}
			if err = waits.wait(ctx, e, emit); err == nil {
				continue
			}
		}
		return session.Reply{Model: r.Model, Usage: d.bill()}, err
	}
}

func (r *runner) try(ctx context.Context, a *attempt, d *draft) error {
	payload, err := encode(r.wire.request(a))
	if err != nil {
		return failf("The conversation cannot be sent (%s). Start a new one.", r.quote(err.Error()))
	}
	return r.withFreshKey(ctx, func() (bool, error) {
		*d = draft{client: d.client, emit: d.emit}
		err := r.transmit(ctx, payload, d)
		return !d.spoke(), err
	})
}

func (r *runner) transmit(ctx context.Context, payload []byte, d *draft) error {
	stream := r.wire.decoder(d)
	defer stream.end()
	if r.socket != nil {
		return r.socket.turn(ctx, payload, func(message []byte) (bool, error) {
			err := d.take(message, stream.event)
			return d.over, err
		})
	}
	return r.send(ctx, http.MethodPost, r.below(r.wire.path), payload, func(b *body) error { return d.read(b, stream) })
}

func (r *runner) lessons() lessons {
	r.memory.Lock()
	defer r.memory.Unlock()
	return r.learned.clone()
}

// accept notes that the server has taken a request. Only then is it known that
// what was left out was at fault, so only then is that remembered and said.
func (r *runner) accept(a *attempt, emit func(session.Delta)) {
	r.memory.Lock()
	r.learned.quirks |= a.quirks
	maps.Copy(r.learned.refused, a.refused)
	r.memory.Unlock()
	r.tell(emit, a.warnings...)
}

// A warning is given once for its topic.
type warning struct{ topic, text string }

func (r *runner) tell(emit func(session.Delta), warnings ...warning) {
	for _, w := range warnings {
		r.memory.Lock()
		told := r.told[w.topic]
		r.told[w.topic] = true
		r.memory.Unlock()
		if !told {
			emit(session.Delta{Warning: w.text})
		}
	}
}
