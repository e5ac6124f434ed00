package provider

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// A link is a connection that is always being read, so that pings are answered.
type link struct {
	conn     *websocket.Conn
	messages chan []byte // closed once err is set
	err      error
	pongs    chan struct{}
	closed   chan struct{}
	writing  sync.Mutex // a reply can end before the write of its request has returned
}

// handshake ends with ctx, which the library heeds only until it has connected.
func handshake(ctx context.Context, request *http.Request) (*websocket.Conn, *http.Response, error) {
	stop := func() bool { return false }
	defer func() { stop() }()
	dialer := websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: connectTimeout}
	dialer.NetDialContext = func(dialing context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(dialing, network, address)
		if err != nil {
			return nil, err
		}
		stop = context.AfterFunc(ctx, func() { _ = conn.Close() }) // the handshake then fails
		return conn, nil
	}
	return dialer.DialContext(ctx, request.URL.String(), request.Header)
}

func newLink(conn *websocket.Conn) *link {
	l := &link{conn: conn, messages: make(chan []byte), pongs: make(chan struct{}, 1), closed: make(chan struct{})}
	conn.SetReadLimit(maxEvent)
	conn.SetPongHandler(func(string) error {
		channel.Signal(l.pongs)
		return nil
	})
	crash.Go(l.read)
	return l
}

func (l *link) read() {
	defer close(l.messages)
	for {
		_, message, err := l.conn.ReadMessage()
		l.err = err
		if errors.Is(err, websocket.ErrReadLimit) {
			l.err = errTooLong
		}
		if err != nil {
			return
		}
		select {
		case l.messages <- message:
		case <-l.closed:
			return
		}
	}
}

func (l *link) write(message []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.conn.WriteMessage(websocket.TextMessage, message)
}

func (l *link) close() {
	close(l.closed)
	closeFrame := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = l.conn.WriteControl(websocket.CloseMessage, closeFrame, time.Now().Add(drainTimeout)) // best effort
	_ = l.conn.Close()                                                                        // nothing more is sent
}
