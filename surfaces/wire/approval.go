package wire

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/surfaces/internal/oui"
)

const confirmThere = "Confirm it in the application"

var (
	errAsksItself = errors.New("the application asks its user when the request comes")
	errDeclined   = failure(surfaces.CodeDenied, "Not run: the user declined it in the application.")

	errUnconfirmed = failure(surfaces.CodeApprovalRequired,
		"Not run: nobody confirmed it in the application within %.0f minutes.", approvalTimeout.Minutes())
)

// A question is one that a peer's user has not answered. Only the application
// can grant a call, once its own user agrees; we name the call and its hash.
type question struct {
	surfaces.Approval
	expires time.Time
	outcome chan error // nil for an approval
}

type approvalRequired struct {
	TurnID         string  `json:"turnId,omitempty"`
	ConversationID string  `json:"conversationId"`
	ApprovalID     string  `json:"approvalId"`
	Tool           string  `json:"tool"`
	SurfaceID      string  `json:"x-surfaceId"`
	Effect         string  `json:"effect"`
	Destructive    bool    `json:"destructive"`
	Preview        preview `json:"preview"`
	ExpiresAt      int64   `json:"expiresAt"`
	Timestamp      int64   `json:"timestamp"`
}

type preview struct {
	Title       string     `json:"title"`
	Consequence string     `json:"consequence,omitempty"`
	Arguments   []argument `json:"arguments"`
	Readback    string     `json:"readback"`
}

type argument struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Value string `json:"value"`
}

// A decided is the reply to a decision. For an approval it is what the application keeps as its grant.
type decided struct {
	OK         bool   `json:"ok"`
	ApprovalID string `json:"approvalId"`
	Decision   string `json:"decision,omitempty"`
	Token      string `json:"token,omitempty"`
	ArgsHash   string `json:"argsHash,omitempty"`
	ExpiresAt  int64  `json:"expiresAt,omitempty"`
	Channel    string `json:"channel,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Error      string `json:"error,omitempty"`
}

// askApproval has the application put a call to its user.
func (l *link) askApproval(t target, from *surfaces.Call) (*question, error) {
	params, _ := oui.Parse(orJSON(from.Params, "{}")) // the gate has checked them
	now := time.Now()
	q := &question{
		Approval: surfaces.Approval{ID: rand.Text(), ArgsHash: oui.ArgsHash(params)},
		expires:  now.Add(approvalTimeout), outcome: make(chan error, 1),
	}
	if !l.approvals.Add(q.ID, q) {
		return nil, failure(codeBusy, "Not sent: %d calls wait for this application's user.", maxCalls)
	}
	err := l.emit(eventApprovalRequired, approvalRequired{
		TurnID: from.TurnID, ConversationID: l.side.conversation, ApprovalID: q.ID,
		Tool: t.action, SurfaceID: t.id, Effect: cmp.Or(t.declared.text("effect"), "write"),
		Destructive: t.declared.flag("confirm"), Preview: previewOf(t, oui.AsObject(params), from),
		ExpiresAt: q.expires.UnixMilli(), Timestamp: now.UnixMilli(),
	}, nil)
	if err != nil {
		l.approvals.Take(q.ID)
		return nil, failure(surfaces.CodeInvalidParams, "Not sent: %v.", err)
	}
	return q, nil
}

// awaitDecision returns nil for an approval, and errUnconfirmed if the wait passes with no decision.
func (l *link) awaitDecision(ctx context.Context, t target, from *surfaces.Call, q *question, wait time.Duration) error {
	from.Report(surfaces.Progress{Message: confirmThere})
	defer from.Report(surfaces.Progress{})
	select {
	case err := <-q.outcome:
		return err
	case <-time.After(wait):
		return errUnconfirmed
	case <-l.ctx.Done():
		return failure(codeUnavailable, "Not run: the application disconnected before its user decided.")
	case <-t.alive.Done():
		return failure(codeUnavailable, "Not run: the application removed the surface before its user decided.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// withdraw closes a question that has no decision.
func (l *link) withdraw(q *question) {
	if _, open := l.approvals.Take(q.ID); open {
		l.notify(eventApprovalWithdrawn, notification{ApprovalID: q.ID})
	}
}

// previewOf takes every word but the values from the application's own declaration.
func previewOf(t target, params *oui.Object, from *surfaces.Call) preview {
	p := preview{
		Title: cmp.Or(t.declared.text("title"), t.action), Consequence: t.declared.text("description"),
		Arguments: []argument{},
	}
	properties, said := t.declared.object("input").object("properties"), []string{p.Title}
	for name, value := range params.All() {
		a := argument{Name: name, Label: cmp.Or(properties.object(name).text("title"), name)}
		text, isText := value.(string)
		var fileNames []string
		for _, file := range from.Files(name) {
			fileNames = append(fileNames, file.Name)
		}
		switch {
		case len(fileNames) > 0:
			a.Value = strings.Join(fileNames, ", ")
		case isText:
			a.Value = text
		default:
			a.Value = string(oui.Encode(value))
		}
		p.Arguments, said = append(p.Arguments, a), append(said, a.Label+": "+a.Value)
	}
	p.Readback = strings.Join(said, ". ") + "."
	return p
}

// decide handles the decision of the application's user. The reply is queued ahead of the request that it allows.
func (l *link) decide(p packet, body members) {
	id, decision := truncate.Shorten(body.text("approvalId"), maxID), body.text("decision")
	refuse := func(reason, words string) {
		l.reply(p, eventApprovalDecided, decided{ApprovalID: id, Reason: reason, Error: words})
	}
	if decision != "approve" && decision != "decline" {
		refuse("invalid", `the decision must be "approve" or "decline"`)
		return
	}
	q, open := l.approvals.Take(id)
	if !open {
		refuse("unknown", "no such approval is waiting: it was decided or withdrawn, or it has expired")
		return
	}
	reply, outcome := decided{OK: true, ApprovalID: id, Decision: decision}, errDeclined
	if decision == "approve" {
		// A relay's token starts the next turn. Here the turn goes on, so nothing redeems it.
		reply.Token, reply.ArgsHash, reply.Channel = rand.Text(), q.ArgsHash, "ui"
		reply.ExpiresAt, outcome = time.Now().Add(approvalTimeout).UnixMilli(), nil
	}
	l.reply(p, eventApprovalDecided, reply)
	q.outcome <- outcome
}

// handleAsksItself handles a peer's message that it wants the request without a grant.
func (l *link) handleAsksItself(approvalID string) {
	if q, open := l.approvals.Take(approvalID); open {
		q.outcome <- errAsksItself
	}
}
