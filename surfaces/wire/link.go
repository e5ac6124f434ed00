package wire

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/copane/copane/internal/crash"
)

// callerPrefix keeps a claimed name from passing for the user or their agent.
const callerPrefix = "ws/"

// A link is one connection that has shown the token, in both of its roles.
type link struct {
	*conn
	side *side
	name string

	// What is offered to the peer.
	requests rate
	running  chan struct{} // one element for each request that is not yet answered
	telling  sync.Mutex    // held from reading the surfaces' state until it is sent, so that news stays in order
	told     state

	// What the peer offers.
	remotes remotes
	calls   calls
}

func newLink(s *side, c *conn, name string) *link {
	l := &link{conn: c, side: s, name: cleanName(name), requests: requestRate(), running: make(chan struct{}, maxRequests)}
	l.remotes.link = l
	return l
}

// run serves the connection, and returns why it ended.
func (l *link) run() error {
	defer l.side.release(l)
	if l.side.Join != nil {
		l.remotes.open(l.side.Join(Peer{Name: l.name}))
		defer l.remotes.close()
	}
	defer l.side.ledger.leave(l)
	changes, unwatch := l.side.Gate.Watch()
	defer unwatch()
	l.announce()
	crash.GoIn(&l.side.work, func() { l.announceChanges(changes) })
	return l.conn.run(l.handle)
}

// handle runs on the reading goroutine, so it never waits for an action.
func (l *link) handle(p packet) {
	body := as[members](p.payload)
	var err error
	switch p.event {
	case eventRequest:
		l.accept(p, body)
		return
	case eventResult:
		l.received(body)
	case eventPull:
		l.pulled(body)
	case eventRegister:
		err = l.remotes.register(body["surface"])
	case eventDeregister:
		l.remotes.deregister(body.text("surfaceId"))
	case eventUpdate:
		l.remotes.update(body.text("surfaceId"), body.text("observationId"), body.value("value"), body.number("timestamp"))
	case eventRefused:
		l.side.report(fmt.Errorf("the surface %s was refused: %s", brief(body.text("surfaceId")), brief(body.text("reason"))))
	default:
		return
	}
	if err != nil {
		l.ack(p, receipt{Reason: err.Error()})
	} else {
		l.ack(p, receipt{OK: true})
	}
}

// news is the payload of every event but a request and a result.
type news struct {
	Surface       json.RawMessage `json:"surface,omitempty"`
	SurfaceID     string          `json:"surfaceId,omitempty"`
	ObservationID string          `json:"observationId,omitempty"`
	Value         json.RawMessage `json:"value,omitempty"`
	Fit           *fit            `json:"fit,omitempty"`
	RequestID     string          `json:"requestId,omitempty"`
	Reason        string          `json:"reason,omitempty"`
	Timestamp     int64           `json:"timestamp"`
}

func (l *link) tell(e event, n news) {
	n.Timestamp = time.Now().UnixMilli()
	if err := l.emit(e, n, nil); err != nil {
		l.side.report(fmt.Errorf("cannot send %s: %w", e, err))
	}
}
