package wire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

const codeUnavailable = "SURFACE_UNAVAILABLE"

// A target is one action of a peer.
type target struct {
	*remote
	action     string
	declared   members
	jobTimeout time.Duration
	// confirms says that the application's own user must approve each call.
	confirms bool
	// noFinal says that the work's end is published elsewhere, and no second result comes.
	noFinal bool
}

func failure(code, format string, args ...any) error {
	return &surfaces.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// dispatch is the handler of every remote action.
//
// Over Socket.IO the application is asked for an approval first, as a relay
// does. In the plain framing, which has no such convention, it is asked once it refuses.
func (l *link) dispatch(ctx context.Context, t target, from *surfaces.Call) (any, error) {
	if t.confirms && l.socketIO {
		return l.askFirst(ctx, t, from)
	}
	value, refused := l.send(ctx, t, from, nil)
	if !lacksApproval(refused) {
		return value, refused
	}
	q, err := l.askApproval(t, from)
	if err != nil {
		return nil, err
	}
	defer l.withdraw(q)
	return l.sendOnceApproved(ctx, t, from, q, refused)
}

// askFirst also serves an application that ignores the question, and prompts when the request comes. Nothing tells
// that one from a user who is slow, so both get the request without a grant. The protocol has the second refuse it.
func (l *link) askFirst(ctx context.Context, t target, from *surfaces.Call) (any, error) {
	q, err := l.askApproval(t, from)
	if err != nil {
		return nil, err
	}
	defer l.withdraw(q)
	err = l.awaitDecision(ctx, t, from, q, questionLeadTime)
	switch {
	case err == nil:
		return l.sendApproved(ctx, t, from, q.Approval)
	case errors.Is(err, errAsksItself):
		return l.send(ctx, t, from, nil)
	case !errors.Is(err, errUnconfirmed):
		return nil, err
	}
	value, refused := l.send(ctx, t, from, nil)
	if !lacksApproval(refused) {
		return value, refused
	}
	return l.sendOnceApproved(ctx, t, from, q, refused)
}

// sendOnceApproved follows a request that was refused for lack of a grant.
func (l *link) sendOnceApproved(
	ctx context.Context, t target, from *surfaces.Call, q *question, refused error,
) (any, error) {
	switch err := l.awaitDecision(ctx, t, from, q, time.Until(q.expires)); {
	case errors.Is(err, errAsksItself):
		return nil, refused
	case err != nil:
		return nil, err
	}
	return l.sendApproved(ctx, t, from, q.Approval)
}

func lacksApproval(err error) bool {
	fault, ok := errors.AsType[*surfaces.Error](err)
	return ok && fault.Code == surfaces.CodeApprovalRequired
}

// sendApproved gives the application time to store its grant. One that reads the
// grant and the request together may handle the request first, so a refusal gets
// a second try. That is safe: nothing ran, and a grant can be used only once.
func (l *link) sendApproved(ctx context.Context, t target, from *surfaces.Call, a surfaces.Approval) (any, error) {
	channel.Sleep(ctx, grantDelay)
	value, err := l.send(ctx, t, from, &a)
	if (lacksApproval(err) || errors.Is(err, errRefused)) && channel.Sleep(ctx, grantRetryDelay) {
		return l.send(ctx, t, from, &a)
	}
	return value, err
}

// send makes one request, and returns its outcome or a *surfaces.Pending.
func (l *link) send(ctx context.Context, t target, from *surfaces.Call, approval *surfaces.Approval) (any, error) {
	if !channel.Send(ctx, t.turn, struct{}{}) {
		return nil, ctx.Err()
	}
	defer func() { <-t.turn }()
	r := request{SurfaceID: t.id, ActionID: t.action, Params: from.Params, TurnID: from.TurnID, Approval: approval}
	c, err := l.start(ctx, t.alive, r, filesOf(t, from))
	if err != nil {
		return nil, err
	}
	result, err := l.awaitFirst(ctx, t, c, from.Report)
	if err == nil {
		l.applySurfaces(result)
	}
	if err != nil || !result.flag("interim") || !result.flag("success") {
		l.calls.Take(c.RequestID)
		return outcomeOf(result.members, err)
	}
	if t.noFinal {
		l.calls.Take(c.RequestID)
		return startedOnly(t, result.members, from), nil
	}
	// The timer frees the call's place even if nobody waits for the job.
	expiry := crash.After(t.jobTimeout, func() { l.calls.Take(c.RequestID) })
	c.started = result.members
	return &surfaces.Pending{Data: dataOf(c.started), Wait: func(ctx context.Context, from *surfaces.Call) (any, error) {
		defer expiry.Stop()
		defer l.calls.Take(c.RequestID)
		return l.awaitJob(ctx, t, c, from)
	}}, nil
}

// awaitFirst waits longer for a confirmed action without a grant, as the application may be asking its user.
func (l *link) awaitFirst(ctx context.Context, t target, c *call, report reporter) (answer, error) {
	if !t.confirms || c.Approval != nil {
		return l.await(ctx, c, callTimeout, report)
	}
	report(surfaces.Progress{Message: confirmThere})
	defer report(surfaces.Progress{})
	return l.await(ctx, c, receivedTimeout, report)
}

func (l *link) awaitJob(ctx context.Context, t target, c *call, from *surfaces.Call) (any, error) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	if !l.discovery.announces.Load() {
		crash.Go(func() { l.pollStatus(ctx, c) })
	}
	result, err := l.await(ctx, c, t.jobTimeout, from.Report)
	if errors.Is(err, errNoFinal) {
		return startedOnly(t, c.started, from), nil
	}
	if err == nil {
		l.applySurfaces(result)
	}
	return outcomeOf(result.members, err)
}
