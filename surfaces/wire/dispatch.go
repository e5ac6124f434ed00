package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/surfaces"
)

const codeUnavailable = "SURFACE_UNAVAILABLE"

// A target is one action of a peer.
type target struct {
	*remote
	action     string
	jobTimeout time.Duration
	// noFinal says that the work's end is published elsewhere, and no second result comes.
	noFinal bool
}

type request struct {
	RequestID     string          `json:"requestId"`
	SurfaceID     string          `json:"surfaceId"`
	ActionID      string          `json:"actionId"`
	Params        json.RawMessage `json:"params"`
	Timestamp     int64           `json:"timestamp"`
	KnownSurfaces string          `json:"knownSurfaces,omitempty"`
}

// calls are the requests to a peer that wait for a result.
type calls struct {
	mu    sync.Mutex
	byID  map[string]*call
	known string // the peer's latest surfacesHash
}

// A call has room for one of each answer, so a peer's repeats are dropped.
type call struct {
	receipt, interim, final chan members
}

func (cs *calls) open(id string) (c *call, known string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.byID) >= maxCalls {
		return nil, ""
	}
	if cs.byID == nil {
		cs.byID = map[string]*call{}
	}
	cs.byID[id] = &call{make(chan members, 1), make(chan members, 1), make(chan members, 1)}
	return cs.byID[id], cs.known
}

func (cs *calls) close(id string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.byID, id)
}

// answered returns the call that a result is for, or nil.
func (cs *calls) answered(result members) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if hash := result.text("surfacesHash"); isID(hash) {
		cs.known = hash
	}
	return cs.byID[result.text("requestId")]
}

func failure(code, format string, args ...any) error {
	return &surfaces.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// dispatch is the handler of every remote action.
func (l *link) dispatch(ctx context.Context, t target, params json.RawMessage) (any, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	id := rand.Text()
	c, known := l.calls.open(id)
	if c == nil {
		return nil, failure(codeBusy, "Not sent: %d calls to this application are unfinished. Wait for one to end.", maxCalls)
	}
	r := request{id, t.id, t.action, orJSON(params, "{}"), time.Now().UnixMilli(), known}
	result, err := l.send(ctx, t, c, r)
	if err != nil || !result.flag("interim") || !result.flag("success") || t.noFinal {
		l.calls.close(id)
		return outcomeOf(result, err)
	}
	// The timer frees the call's place even if nobody waits for the job.
	expiry := crash.After(t.jobTimeout, func() { l.calls.close(id) })
	return &surfaces.Pending{Data: dataOf(result), Wait: func(ctx context.Context, _ *surfaces.Call) (any, error) {
		defer expiry.Stop()
		defer l.calls.close(id)
		return outcomeOf(l.await(ctx, t, &call{final: c.final}, t.jobTimeout))
	}}, nil
}

func (l *link) send(ctx context.Context, t target, c *call, r request) (members, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if l.ctx.Err() != nil || t.alive.Err() != nil {
		return nil, failure(codeUnavailable, "Not sent: the application or its surface has gone.")
	}
	if err := l.emit(eventRequest, r, func(ack members) { c.receipt <- ack }); err != nil {
		return nil, failure(surfaces.CodeInvalidParams, "Not sent: %v.", err)
	}
	return l.await(ctx, t, c, callTimeout)
}

// await returns the next result of a call.
func (l *link) await(ctx context.Context, t target, c *call, limit time.Duration) (members, error) {
	const unknown = "It may have done the work: check before trying again."
	timeout := time.After(limit)
	var lost error
	for lost == nil {
		select {
		case result := <-c.interim:
			return result, nil
		case result := <-c.final:
			return result, nil
		case ack := <-c.receipt:
			if reason := refusal(ack); reason != "" {
				return nil, failure(surfaces.CodeDenied, "The application refused the request: %s", reason)
			} else if ack.flag("ok") {
				limit, timeout = receivedTimeout, time.After(receivedTimeout)
			}
		case <-timeout:
			lost = failure(surfaces.CodeTimeout, "The application did not answer within %v. %s", limit, unknown)
		case <-l.ctx.Done():
			lost = failure(codeUnavailable, "The application disconnected before it answered. %s", unknown)
		case <-t.alive.Done():
			lost = failure(codeUnavailable, "The application removed the surface before it answered. %s", unknown)
		case <-ctx.Done():
			lost = ctx.Err()
		}
	}
	select { // a peer may answer and leave in one breath
	case result := <-c.final:
		return result, nil
	default:
		return nil, lost
	}
}

// received passes a result to its call, after the values that it reports. The
// surfaces that it may list are left to the announcements, which come in order.
func (l *link) received(result members) {
	c := l.calls.answered(result)
	if c == nil {
		return
	}
	cut := map[[2]string]bool{}
	for _, place := range result.object("fit").objects("observations") {
		cut[[2]string{place.text("surface"), place.text("observation")}] = true
	}
	for surface, raw := range result.object("observations") {
		values := as[members](raw)
		for id := range values {
			if !cut[[2]string{surface, id}] {
				l.remotes.update(surface, id, values.value(id), result.number("timestamp"))
			}
		}
	}
	next := c.final
	if result.flag("interim") {
		next = c.interim
	}
	select {
	case next <- result:
	default:
	}
}

func outcomeOf(result members, err error) (any, error) {
	if err != nil || result.flag("success") {
		return dataOf(result), err
	}
	fault := result.object("error")
	message := cmp.Or(fault.text("message"), result.text("error"), "The application reported a failure without a reason.")
	return dataOf(result), &surfaces.Error{Code: cmp.Or(brief(fault.text("code")), surfaces.CodeExecution), Message: shorten(message, maxMessage)}
}

// dataOf says so when the peer left the data out, as nothing would read as "no data".
func dataOf(result members) any {
	if data := result.value("data"); data != nil {
		return data
	}
	if size := result.object("fit").object("data").number("bytes"); size > 0 {
		return fmt.Sprintf("The result, of %.0f bytes, was too large to send. Ask for less.", size)
	}
	return nil
}
