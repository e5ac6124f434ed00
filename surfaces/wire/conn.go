package wire

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/syncmap"
)

var (
	errTooLarge = errors.New("the message is over the limit of 1,000,000 bytes")
	errClosed   = errors.New("the other side closed the connection")
)

// A conn is a transport in one of the two framings. Sending never blocks: one
// goroutine writes, and a peer that falls too far behind is dropped.
type conn struct {
	transport transport
	socketIO  bool
	// pings is false only for a Socket.IO client, which answers them.
	pings bool
	// idleTimeout is how long a peer may send nothing, not even a pong.
	idleTimeout time.Duration

	ctx context.Context
	end context.CancelCauseFunc

	nextAck atomic.Int64
	acks    syncmap.Map[int64, func(members)]

	mu      sync.Mutex
	queue   [][]byte
	backlog int
	wake    chan struct{}
}

// newConn returns a conn that lasts until ctx ends, or end is called.
func newConn(ctx context.Context, t transport, socketIO bool) *conn {
	c := &conn{
		transport: t, socketIO: socketIO, pings: true, idleTimeout: pingInterval + pingTimeout,
		wake: make(chan struct{}, 1),
	}
	c.ctx, c.end = context.WithCancelCause(ctx)
	context.AfterFunc(c.ctx, t.close)
	return c
}

// run hands each event to handle, in order, and returns why the connection ended.
func (c *conn) run(handle func(packet)) error {
	var writer sync.WaitGroup
	crash.GoIn(&writer, func() { c.end(c.writeAll()) })
	c.end(c.readAll(handle))
	writer.Wait()
	return context.Cause(c.ctx)
}

func (c *conn) readAll(handle func(packet)) error {
	c.transport.SetReadLimit(maxFrame)
	if ws, ok := c.transport.(webSocket); ok {
		ws.SetPongHandler(func(string) error { return ws.SetReadDeadline(time.Now().Add(c.idleTimeout)) })
	}
	frames := frameRate()
	for c.ctx.Err() == nil {
		p, size, err := c.read(time.Now().Add(c.idleTimeout))
		switch {
		case err != nil:
			return err
		case p.namespace != "" && p.kind == kindJoin:
			c.post(rejection(p.namespace, "Invalid namespace").socketIO())
		case p.namespace != "":
		case p.kind == kindClose:
			return errClosed
		case p.kind == kindPing:
			c.post([]byte(socketIOPong))
		case p.kind == kindAck:
			if onAck, found := c.acks.Take(p.ack); found {
				onAck(as[members](p.payload))
			}
		case p.kind == kindEvent:
			handle(p)
		}
		frames.wait(c.ctx, 1+size/frameUnit)
	}
	return nil
}

func (c *conn) read(deadline time.Time) (p packet, size int, err error) {
	frame, err := c.transport.read(deadline)
	switch {
	case err != nil:
		return p, 0, explain(err)
	case c.socketIO:
		p = parseSocketIO(frame)
	default:
		p = parsePlain(frame)
	}
	return p, len(frame), nil
}

func explain(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errors.New("the other side stopped answering")
	}
	if _, ok := errors.AsType[*websocket.CloseError](err); ok {
		return errClosed
	}
	if errors.Is(err, websocket.ErrReadLimit) {
		return errTooLarge
	}
	return err
}

func (c *conn) writeAll() error {
	var ping <-chan time.Time
	for {
		if c.pings && ping == nil {
			ping = time.After(pingInterval)
		}
		var err error
		select {
		case <-c.ctx.Done():
			return nil
		case <-c.wake:
			err = c.flush()
		case <-ping:
			ping, err = nil, c.ping()
		}
		if err != nil {
			return explain(err)
		}
	}
}

func (c *conn) ping() error {
	if ws, ok := c.transport.(webSocket); ok && !c.socketIO {
		return ws.WriteControl(websocket.PingMessage, nil, time.Now().Add(writeTimeout))
	}
	return c.transport.write([]byte(socketIOPing))
}

func (c *conn) flush() error {
	c.mu.Lock()
	frames := c.queue
	c.queue = nil
	c.mu.Unlock()
	for batch := range slices.Chunk(frames, maxBatch) {
		if err := c.transport.write(batch...); err != nil {
			return err
		}
		c.mu.Lock()
		for _, frame := range batch {
			c.backlog -= len(frame)
		}
		c.mu.Unlock()
	}
	return nil
}

func (c *conn) post(frame []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backlog += len(frame)
	if c.backlog > maxBacklog {
		c.queue = nil
		c.end(errors.New("the other side does not keep up with what it is sent"))
		return
	}
	c.queue = append(c.queue, frame)
	channel.Signal(c.wake)
}

// emit sends an event, and fails only if it is too large. In a framing that has
// acks, onAck may later be called by the reading goroutine.
func (c *conn) emit(e event, payload any, onAck func(members)) error {
	p := packet{kind: kindEvent, event: e, ack: noAck, payload: encode(payload)}
	var frame []byte
	if c.socketIO {
		p.ack = c.expect(onAck)
		frame = p.socketIO()
	} else {
		frame = p.plain()
	}
	if len(frame) > maxFrame {
		return errTooLarge
	}
	c.post(frame)
	return nil
}

// expect forgets the oldest of the acks that never came.
func (c *conn) expect(onAck func(members)) int64 {
	if onAck == nil {
		return noAck
	}
	id := c.nextAck.Add(1) - 1
	c.acks.Add(id, onAck)
	c.acks.Take(id - maxAcks)
	return id
}

// A receipt is the body of most acks.
type receipt struct {
	OK     bool   `json:"ok"`
	Reason string `json:"reason,omitempty"`
}

// ack reports whether the event wanted one.
func (c *conn) ack(p packet, body any) bool {
	if p.ack != noAck {
		c.post(packet{kind: kindAck, ack: p.ack, payload: encode(body)}.socketIO())
	}
	return p.ack != noAck
}

// refusal returns why an ack says no, or "".
func refusal(ack members) string {
	if string(ack["ok"]) != "false" {
		return ""
	}
	return cmp.Or(brief(ack.text("error")), brief(ack.text("reason")), "refused")
}

func rejection(namespace, message string) packet {
	return packet{kind: kindRejected, namespace: namespace, payload: encode(map[string]string{"message": message})}
}
