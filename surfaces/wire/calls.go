package wire

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/copane/copane/surfaces"
)

var (
	errRefused = failure(surfaces.CodeDenied, "The application refused the request")
	errNoFinal = errors.New("no final result will come")
)

type request struct {
	RequestID     string             `json:"requestId"`
	SurfaceID     string             `json:"surfaceId"`
	ActionID      string             `json:"actionId"`
	Params        json.RawMessage    `json:"params"`
	Timestamp     int64              `json:"timestamp"`
	TurnID        string             `json:"turnId,omitempty"`
	Approval      *surfaces.Approval `json:"approval,omitempty"`
	KnownSurfaces string             `json:"knownSurfaces,omitempty"`
}

// A call has room for one of each answer, so a peer's repeats are dropped.
type call struct {
	request
	alive context.Context          // ends soon after its surface is removed
	files map[string]surfaces.File // by id, for the peer to fetch; it belongs to the reading goroutine

	receipt        chan members
	status         chan json.RawMessage // the latest value of its status observation
	interim, final chan answer

	// The rest belongs to whoever awaits it.
	started members // the interim result, once it is a job
	noFinal bool    // its status has said that no final result will come
}

// An answer is a peer's result, and its place among those of the connection.
type answer struct {
	members
	serial uint64
}

// start sends a request. The caller takes the call out of l.calls when it is done.
func (l *link) start(ctx, alive context.Context, r request, files map[string]surfaces.File) (*call, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if l.ctx.Err() != nil || alive.Err() != nil {
		return nil, failure(codeUnavailable, "Not sent: the application or its surface has gone.")
	}
	r.RequestID, r.Params, r.Timestamp = rand.Text(), orJSON(r.Params, "{}"), time.Now().UnixMilli()
	r.KnownSurfaces = l.discovery.knownHash()
	c := &call{
		request: r, alive: alive, files: files,
		receipt: make(chan members, 1), status: make(chan json.RawMessage, 1),
		interim: make(chan answer, 1), final: make(chan answer, 1),
	}
	if !l.calls.Add(c.RequestID, c) {
		return nil, failure(codeBusy, "Not sent: %d calls to this application are unfinished.", maxCalls)
	}
	if err := l.emit(eventRequest, r, func(ack members) { c.receipt <- ack }); err != nil {
		l.calls.Take(c.RequestID)
		return nil, failure(surfaces.CodeInvalidParams, "Not sent: %v.", err)
	}
	return c, nil
}

// query makes a request on our own behalf, which changes nothing.
func (l *link) query(ctx context.Context, r request) (answer, error) {
	ctx, done := context.WithTimeout(ctx, queryTimeout)
	defer done()
	c, err := l.start(ctx, l.ctx, r, nil)
	if err != nil {
		return answer{}, err
	}
	defer l.calls.Take(c.RequestID)
	return l.await(ctx, c, queryTimeout, func(surfaces.Progress) {})
}

// await returns the first result of a call, or the final one of a job.
func (l *link) await(ctx context.Context, c *call, limit time.Duration, report reporter) (answer, error) {
	const unknown = "It may have done the work: check before trying again."
	timeout, isJob := time.After(limit), c.started != nil
	var lost error
	for lost == nil {
		// The status may have come ahead of the acknowledgment, so this is checked before each wait.
		if isJob && c.noFinal {
			lost = errNoFinal
			break
		}
		select {
		case result := <-c.interim:
			if result.value("progress") != nil {
				report(progressOf(encode(members{"progress": result.value("progress")})))
			}
			if !isJob || !result.flag("success") {
				return result, nil
			}
		case result := <-c.final:
			return result, nil
		case status := <-c.status:
			report(progressOf(status))
			c.noFinal = endsWithoutResult(as[members](status))
		case ack := <-c.receipt:
			if reason := refusal(ack); reason != "" && !isJob {
				return answer{}, fmt.Errorf("%w: %s", errRefused, reason)
			}
			if ack.flag("ok") && !isJob {
				limit, timeout = receivedTimeout, time.After(receivedTimeout)
			}
		case <-timeout:
			lost = failure(surfaces.CodeTimeout, "The application did not answer within %v. %s", limit, unknown)
		case <-l.ctx.Done():
			lost = failure(codeUnavailable, "The application disconnected before it answered. %s", unknown)
		case <-c.alive.Done():
			lost = failure(codeUnavailable, "The application removed the surface before it answered. %s", unknown)
		case <-ctx.Done():
			lost = ctx.Err()
		}
	}
	select { // a peer may answer and then disconnect at once
	case result := <-c.final:
		return result, nil
	default:
		return answer{}, lost
	}
}

// handleResult passes a result to its call, after the values that it reports.
func (l *link) handleResult(body members) {
	l.results++
	c, result := l.calls.Get(body.text("requestId")), answer{body, l.results}
	if l.discovery.announces.Load() {
		l.discovery.setKnownHash(result.text("surfacesHash"))
	}
	if c == nil {
		return
	}
	l.takeValues(body)
	next := c.interim
	if !result.flag("interim") {
		next, c.files = c.final, nil // the peer's access to the files ends
	}
	select {
	case next <- result:
	default:
	}
}
