package wire

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/syncmap"
	"github.com/copane/copane/internal/text/truncate"
)

// callerPrefix keeps a claimed name from passing for the user or their agent.
const callerPrefix = "ws/"

// A link is one connection that has shown the token, in both of its roles.
type link struct {
	*conn
	side  *side
	name  string
	began time.Time

	// What is offered to the peer.
	requests   rate
	running    chan struct{} // one element for each request that is not yet answered
	announceMu sync.Mutex    // held from reading the surfaces' state until it is sent, so that notifications stay in order
	announced  state
	fetches    syncmap.Map[string, chan chunk] // the parts of attachments that we have asked for

	// What the peer offers.
	remotes   remotes
	calls     syncmap.Map[string, *call] // the requests that wait for a result
	results   uint64                     // so far; it belongs to the reading goroutine
	approvals syncmap.Map[string, *question]
	discovery discovery
}

func newLink(s *side, c *conn, name string) *link {
	l := &link{
		conn: c, side: s, name: cleanName(name), began: time.Now(),
		requests: requestRate(), running: make(chan struct{}, maxRequests),
	}
	l.remotes.link = l
	l.calls.Limit, l.approvals.Limit = maxCalls, maxCalls
	return l
}

// run serves the connection, and returns why it ended.
func (l *link) run() error {
	defer l.side.release(l)
	if l.side.Join != nil {
		l.remotes.open(l.side.Join(Peer{Name: l.name}))
		defer l.remotes.close()
		l.probe()
	}
	defer l.side.requestLog.leave(l)
	changes, unwatch := l.side.Gate.Watch()
	defer unwatch()
	l.announce()
	crash.GoIn(&l.side.work, func() { l.announceChanges(changes) })
	return l.conn.run(l.handle)
}

// handle runs on the reading goroutine, so it never waits for an action.
func (l *link) handle(p packet) {
	body := as[members](p.payload)
	switch p.event {
	case eventRequest:
		l.accept(p, body)
		return
	case eventDecide:
		l.decide(p, body)
		return
	case eventAttachmentRequest:
		l.serveAttachment(p, body)
		return
	case eventSubscribe: // requests go to the connection that has the surface, so it is in every room
		l.ack(p, subscribed{OK: true, Joined: append([]string{}, as[[]string](body["rooms"])...)})
		return
	case eventUnsubscribe:
	case eventApprovalRequired: // a gate asks its own user when the request comes
		l.notify(eventAsksItself, notification{ApprovalID: truncate.Shorten(body.text("approvalId"), maxID)})
	case eventAsksItself:
		l.handleAsksItself(body.text("approvalId"))
	case eventAttachmentData:
		l.handleChunk(as[chunk](p.payload))
	case eventResult:
		l.handleResult(body)
	case eventPull:
		l.handlePull(body)
	case eventRegister:
		l.discovery.announces.Store(true)
		if err := l.remotes.register(body["surface"]); err != nil {
			l.ack(p, receipt{Reason: err.Error()})
			return
		}
	case eventDeregister:
		l.remotes.deregister(body.text("surfaceId"))
	case eventUpdate:
		l.observed(body.text("surfaceId"), body.text("observationId"), body.value("value"), body.number("timestamp"))
	case eventRefused:
		l.side.report(fmt.Errorf("the surface %s was refused: %s", brief(body.text("surfaceId")), brief(body.text("reason"))))
	default:
		return
	}
	l.ack(p, receipt{OK: true})
}

type subscribed struct {
	OK     bool     `json:"ok"`
	Joined []string `json:"joined"`
}

// reply answers an event by its ack, or if it wanted none, by the event e.
func (l *link) reply(to packet, e event, body any) {
	if !l.ack(to, body) {
		_ = l.emit(e, body, nil) // every reply is bounded to fit a frame
	}
}

// notification is the payload of the events that only inform.
type notification struct {
	Surface       json.RawMessage `json:"surface,omitempty"`
	SurfaceID     string          `json:"surfaceId,omitempty"`
	ObservationID string          `json:"observationId,omitempty"`
	Value         json.RawMessage `json:"value,omitempty"`
	Fit           *fit            `json:"fit,omitempty"`
	RequestID     string          `json:"requestId,omitempty"`
	ApprovalID    string          `json:"approvalId,omitempty"`
	Reason        string          `json:"reason,omitempty"`
	Timestamp     int64           `json:"timestamp"`
}

func (l *link) notify(e event, n notification) {
	n.Timestamp = time.Now().UnixMilli()
	if err := l.emit(e, n, nil); err != nil {
		l.side.report(fmt.Errorf("cannot send %s: %w", e, err))
	}
}
