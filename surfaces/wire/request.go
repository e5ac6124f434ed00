package wire

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

const (
	// runtimeID names the surface of "describe" and "read".
	runtimeID = "oui"
	codeBusy  = "copane:busy"
)

func isID(id string) bool { return id != "" && len(id) <= maxID }

// accept gives a request its receipt, and starts it unless it is a repeat.
func (l *link) accept(p packet, body members) {
	id, request := body.text("requestId"), l.requestOf(body)
	refuse := func(code, reason string) {
		// Without a receipt to carry the reason, the caller would wait in vain.
		if !l.ack(p, receipt{Reason: reason}) && isID(id) {
			l.answer(&entry{id: id, brief: true}, outcome{err: &surfaces.Error{Code: code, Message: reason}}, 0, "")
		}
	}
	if !isID(id) || !isID(request.Surface) || !isID(request.Action) {
		refuse(surfaces.CodeInvalidParams, fmt.Sprintf("A request needs requestId, surfaceId and actionId, each a string of 1 to %d bytes.", maxID))
		return
	}
	known := truncate.Shorten(body.text("knownSurfaces"), maxID)
	e := &entry{id: id, content: fingerprint(request), known: known, brief: request.Surface == runtimeID}
	// A repeat is never refused: its caller would take work that goes on for failed.
	busy := l.busy()
	first, again := l.side.requestLog.claim(e, l, busy != "")
	if first == nil {
		refuse(codeBusy, busy)
		return
	}
	l.ack(p, receipt{OK: true})
	for _, o := range again {
		l.answer(first, o, 0, "")
	}
	if first == e {
		l.running <- struct{}{}
		crash.GoIn(&l.side.work, func() { l.perform(e, request) })
	}
}

// busy returns why no new request can start just now, or "".
func (l *link) busy() string {
	switch {
	case !l.requests.allow():
		return fmt.Sprintf("More than %g requests a second. Send this one again later.", l.requests.perSecond)
	case len(l.running) == maxRequests:
		return fmt.Sprintf("%d requests are waiting already. Send this one again when one is answered.", maxRequests)
	}
	return ""
}

// requestOf leaves out turnId, as the caller has no turn of ours, and requestId,
// as the gate's memory of ids is shared with other callers.
func (l *link) requestOf(body members) surfaces.Request {
	request := surfaces.Request{
		Surface: body.text("surfaceId"), Action: body.text("actionId"), Params: orJSON(body.value("params"), "{}"),
		Caller: callerPrefix + l.name, Identity: surfaces.Peer, Sees: l.side.Offer,
	}
	approval := body.object("approval")
	if claim := (surfaces.Approval{ID: approval.text("approvalId"), ArgsHash: approval.text("argsHash")}); claim.ID != "" {
		request.Approval = &claim
	}
	return request
}

func fingerprint(r surfaces.Request) [sha256.Size]byte {
	params, _ := oui.Parse(r.Params) // it is part of a frame that parsed
	return sha256.Sum256(oui.Encode([]oui.Value{r.Caller, r.Surface, r.Action, oui.ArgsHash(params)}))
}

// perform runs a request and delivers its results on every link that has sent it.
func (l *link) perform(e *entry, request surfaces.Request) {
	began := time.Now()
	result, wanted := l.attempt(e, request)
	<-l.running
	if !wanted {
		return
	}
	first := outcome{data: result.Data, err: result.Error, note: result.Note, took: new(time.Since(began).Milliseconds())}
	if result.Final == nil {
		l.side.deliver(e, first)
		return
	}
	first.interim = new(true)
	l.side.deliver(e, first)
	select {
	case final := <-result.Final:
		l.side.deliver(e, outcome{data: final.Data, err: final.Error, interim: new(false)})
	case <-l.side.ctx.Done():
	}
}

// attempt runs a request for as long as its caller is connected. One that is
// withdrawn before its handler starts has not run, so a resend starts it afresh.
func (l *link) attempt(e *entry, request surfaces.Request) (result surfaces.Result, wanted bool) {
	for {
		ctx, cancel := context.WithCancel(context.WithValue(l.side.ctx, linkKey{}, l))
		l.side.requestLog.bind(e, cancel)
		result = l.side.Do(ctx, request)
		withdrawn := ctx.Err() != nil && !result.Started && result.Error != nil && result.Error.Code == surfaces.CodeStopped
		l.side.requestLog.bind(e, nil)
		cancel()
		if !withdrawn {
			return result, true
		}
		if l.side.requestLog.removeIfOrphaned(e) {
			return result, false
		}
	}
}

func (s *side) deliver(e *entry, o outcome) {
	for _, l := range s.requestLog.record(e, o) {
		l.answer(e, o, 0, "")
	}
}
