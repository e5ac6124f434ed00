package wire

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// frameSeparator parts the frames in one body. JSON cannot hold it unescaped.
const frameSeparator = "\x1e"

// A poller is Engine.IO's HTTP long-polling, with which a stock Socket.IO client
// begins. The client takes frames with a GET and sends them with a POST, until
// it moves the session to a WebSocket.
type poller struct {
	id  string
	ctx context.Context
	end context.CancelCauseFunc

	// Neither channel has a buffer, so no frame is left behind by an upgrade.
	in    chan []byte
	out   chan [][]byte
	limit atomic.Int64

	// The protocol allows one request of each kind at a time.
	getting, posting, upgrading sync.Mutex

	upgraded chan struct{} // closed once ws is set
	ws       webSocket
}

// newPoller opens a session. It returns nil if there are too many.
func (s *Server) newPoller() *poller {
	p := &poller{id: rand.Text(), in: make(chan []byte), out: make(chan [][]byte), upgraded: make(chan struct{})}
	p.ctx, p.end = context.WithCancelCause(s.side.ctx)
	if !s.pollers.Add(p.id, p) {
		p.close()
		return nil
	}
	context.AfterFunc(p.ctx, func() { s.pollers.Take(p.id) })
	return p
}

func (p *poller) SetReadLimit(bytes int64) { p.limit.Store(bytes) }

func (p *poller) close() { p.end(errClosed) }

func (p *poller) read(deadline time.Time) ([]byte, error) {
	select {
	case frame := <-p.in:
		return frame, nil
	case <-p.upgraded:
		p.ws.SetReadLimit(p.limit.Load())
		return p.ws.read(deadline)
	case <-time.After(time.Until(deadline)):
		return nil, os.ErrDeadlineExceeded
	case <-p.ctx.Done():
		return nil, context.Cause(p.ctx)
	}
}

func (p *poller) write(frames ...[]byte) error {
	select {
	case p.out <- frames:
		return nil
	case <-p.upgraded:
		return p.ws.write(frames...)
	case <-time.After(writeTimeout):
		return os.ErrDeadlineExceeded
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// serve answers one HTTP request of the session. Any fault ends the session, as frames may have been lost.
func (p *poller) serve(w http.ResponseWriter, r *http.Request) {
	exclusive, exchange := &p.getting, p.get
	if r.Method == http.MethodPost {
		exclusive, exchange = &p.posting, p.post
	}
	if channel.Closed(p.upgraded) {
		http.Error(w, "this session has moved to a WebSocket", http.StatusBadRequest)
		return
	}
	var body []byte
	err := errors.New("two polling requests of one kind overlap")
	if exclusive.TryLock() {
		defer exclusive.Unlock()
		body, err = exchange(r)
	}
	// The server's deadline ran from the start of the request. Without a new one the write fails.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	switch {
	case errors.Is(err, errTooLarge):
		http.Error(w, "the body is too large", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=UTF-8")
		w.Header().Set("Cache-Control", "no-store")
		_, err = w.Write(body)
	}
	if err != nil {
		p.end(err)
	}
}

func (p *poller) get(r *http.Request) ([]byte, error) {
	select {
	case frames := <-p.out:
		return bytes.Join(frames, []byte(frameSeparator)), nil
	case <-p.upgraded:
		return []byte(socketIONoop), nil
	case <-p.ctx.Done():
		return []byte(socketIOClose), nil
	case <-r.Context().Done():
		return nil, errClosed
	}
}

func (p *poller) post(r *http.Request) ([]byte, error) {
	limit := p.limit.Load()
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(body)) > limit {
		return nil, errTooLarge
	}
	for frame := range bytes.SplitSeq(body, []byte(frameSeparator)) {
		if !channel.Send(p.ctx, p.in, frame) {
			return nil, errClosed
		}
	}
	return []byte("ok"), nil
}

// upgrade moves the session to ws. If that fails, the session goes on polling.
func (p *poller) upgrade(ws webSocket) {
	unwatch := context.AfterFunc(p.ctx, ws.close)
	if p.upgrading.TryLock() {
		if p.probe(ws) {
			p.ws = ws
			close(p.upgraded)
			return // the lock is kept, as a session moves only once
		}
		p.upgrading.Unlock()
	}
	unwatch()
	ws.close()
}

func (p *poller) probe(ws webSocket) bool {
	deadline := time.Now().Add(handshakeTimeout)
	expect := func(want string) bool {
		frame, err := ws.read(deadline)
		return err == nil && string(frame) == want
	}
	ws.SetReadLimit(maxHandshake)
	if !expect(socketIOPing+"probe") || ws.write([]byte(socketIOPong+"probe")) != nil {
		return false
	}
	ctx, done := context.WithCancel(p.ctx)
	defer done()
	crash.Go(func() { p.endPolls(ctx) })
	return expect(socketIOUpgrade)
}

// endPolls answers each GET with nothing, as the client upgrades only when it has none under way.
func (p *poller) endPolls(ctx context.Context) {
	for going := true; going; going = channel.Sleep(ctx, noopInterval) {
		channel.Send(ctx, p.out, [][]byte{[]byte(socketIONoop)})
	}
}
