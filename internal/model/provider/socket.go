package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/sys/crash"
)

const (
	heartbeat   = 15 * time.Second
	missedBeats = 2
)

func isSocket(u *url.URL) bool { return u.Scheme == "ws" || u.Scheme == "wss" }

// A socket carries the runner wire over WebSocket: a request is one message,
// and so is each event. A connection has one turn at a time, and a turn that
// ends in any way but its "done" closes it, so messages need no ids.
type socket struct {
	*client
	heartbeat time.Duration
	connected atomic.Bool // ever

	pool   sync.Mutex
	idle   *link
	expiry *time.Timer
}

// turn sends a request, and gives each event to take until that reports the last.
func (s *socket) turn(ctx context.Context, request []byte, take func([]byte) (bool, error)) error {
	if l := s.takeIdle(); l != nil {
		heard := false
		err := s.roundTrip(ctx, l, request, func(message []byte) (bool, error) {
			heard = true
			return take(message)
		})
		// If the connection died while idle, dial again at once, without a retry's delay.
		if e, ok := errors.AsType[*Error](err); !ok || heard || e.stalled {
			return err
		}
	}
	l, err := s.dial(ctx)
	if err != nil {
		return err
	}
	return s.roundTrip(ctx, l, request, take)
}

func (s *socket) roundTrip(ctx context.Context, l *link, request []byte, take func([]byte) (bool, error)) error {
	s.log(">", string(request))
	err := s.await(ctx, l, request, take)
	if err != nil {
		l.close()
	} else {
		s.putIdle(l)
	}
	return err
}

func (s *socket) await(ctx context.Context, l *link, request []byte, take func([]byte) (bool, error)) error {
	written := make(chan error, 1)
	crash.Go(func() { written <- l.write(request) })
	silence := time.NewTimer(s.Timeout)
	defer silence.Stop()
	var beat <-chan time.Time // none until the request is out, as a ping would wait behind it
	for unanswered := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-silence.C:
			return s.stall()
		case err := <-written:
			if err != nil {
				return s.cutShort(err)
			}
			beat = time.After(s.heartbeat)
		case <-beat:
			if unanswered == missedBeats {
				return retryf("%s stopped answering heartbeats. Check the server and your network, then try again.", s.address())
			}
			unanswered, beat = unanswered+1, time.After(s.heartbeat)
			_ = l.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second)) // a lost ping counts as missed
		case <-l.pongs:
			unanswered = 0
		case message, ok := <-l.messages:
			if !ok {
				return s.cutShort(l.err)
			}
			s.log("<", string(message))
			if last, err := take(message); last || err != nil {
				return err
			}
			unanswered = 0
			silence.Reset(s.Timeout)
		}
	}
}

func (s *socket) dial(ctx context.Context) (*link, error) {
	request, err := s.newRequest(ctx, http.MethodGet, s.base, nil)
	if err != nil {
		return nil, err
	}
	if user := s.base.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	request.URL.User = nil
	s.logRequest(request)
	conn, response, err := handshake(ctx, request)
	if response != nil {
		defer response.Body.Close()
		s.logResponse(response)
	}
	switch {
	case err == nil:
		s.connected.Store(true)
		return newLink(conn), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case response == nil:
		e := s.unreachable(err)
		e.Retryable = e.Retryable || s.connected.Load() // it may be restarting
		return nil, e
	case response.StatusCode < http.StatusMultipleChoices:
		return nil, failf("%s did not open a WebSocket. Check the base URL, or start it with http:// or https:// instead.", s.address())
	}
	data, _ := io.ReadAll(response.Body) // the status alone says enough
	response.Request = request
	return nil, s.refusal(response, data)
}

// takeIdle returns the idle connection, unless it has closed or sent an unexpected message.
func (s *socket) takeIdle() *link {
	l := s.swapIdle(nil)
	if l != nil {
		select {
		case <-l.messages:
			l.close()
			return nil
		default:
		}
	}
	return l
}

func (s *socket) putIdle(l *link) {
	if old := s.swapIdle(l); old != nil {
		old.close()
	}
}

func (s *socket) closeIdle() { s.putIdle(nil) }

func (s *socket) swapIdle(l *link) (old *link) {
	s.pool.Lock()
	defer s.pool.Unlock()
	if s.expiry != nil {
		s.expiry.Stop()
	}
	if l != nil {
		s.expiry = crash.After(idleTimeout, s.closeIdle)
	}
	old, s.idle = s.idle, l
	return old
}
