package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

// A Client keeps one connection to a server.
type Client struct {
	side     *side
	url      *url.URL
	socketIO bool
	redial   chan struct{}
	// dialled ends with the first attempt to connect, or when that has been waited for long enough.
	dialled context.Context
}

// Connect dials a ws:// or wss:// URL in the background. Whenever that fails or
// the connection ends it dials again, after 1 second and then up to 30, and
// announces its surfaces afresh; see [Options.OnStatus].
//
// A path that ends in /socket.io/ selects that framing. No path means /oui/v1.
func Connect(address string, options Options) (*Client, error) {
	c := &Client{redial: make(chan struct{}, 1)}
	var err error
	if c.url, c.socketIO, err = parseURL(address, options.Name); err != nil {
		return nil, err
	}
	if c.url.Scheme == "ws" && !isLoopback(c.url.Hostname()) && !options.Insecure {
		return nil, fmt.Errorf("cannot connect to %s: %w", c.url.Host, ErrUnencrypted)
	}
	if c.side, err = newSide(options); err != nil {
		return nil, err
	}
	var attempted context.CancelFunc
	c.dialled, attempted = context.WithTimeout(c.side.ctx, refreshWait)
	crash.GoIn(&c.side.work, func() { c.keepConnected(attempted) })
	return c, nil
}

// URL returns the address that is dialled, without its query.
func (c *Client) URL() string { return c.url.Scheme + "://" + c.url.Host + c.url.EscapedPath() }

// Reconnect drops the connection, if there is one, and dials without delay.
func (c *Client) Reconnect() {
	channel.Signal(c.redial)
	for _, l := range c.side.connected() {
		l.end(errors.New("connecting afresh"))
	}
}

// Refresh is like [Server.Refresh]. It also waits up to 2 seconds for the first attempt to connect.
func (c *Client) Refresh(ctx context.Context) {
	if channel.Wait(ctx, c.dialled.Done()) {
		c.side.refresh(ctx)
	}
}

// Close ends the connection, and waits for the requests that this stops.
func (c *Client) Close() { c.side.close() }

func parseURL(address, name string) (u *url.URL, socketIO bool, err error) {
	// The address is left out of errors, as it may hold a secret.
	if u, err = url.Parse(address); err == nil {
		u.Scheme = strings.Replace(u.Scheme, "http", "ws", 1)
	}
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "ws" && u.Scheme != "wss":
		return nil, false, errors.New("that is not a WebSocket URL; give one like ws://127.0.0.1:7411/oui/v1 or wss://example.com/socket.io/")
	case u.User != nil:
		return nil, false, errors.New("the URL may not hold a user or password; the token is sent apart from it")
	case u.Path == "" || u.Path == "/":
		u.Path = plainPath
	}
	if _, _, err := splitAddress(u.Port()); u.Port() != "" && err != nil {
		return nil, false, fmt.Errorf("the port %s is over 65535", u.Port())
	}
	query, path := u.Query(), strings.TrimSuffix(u.Path, "/")
	socketIO = strings.HasSuffix(path, socketIOPath) || query.Has("EIO")
	if socketIO {
		u.Path = path + "/"
		query.Set("EIO", "4")
		query.Set("transport", "websocket")
	}
	if name != "" && !query.Has("name") {
		query.Set("name", name)
	}
	u.RawQuery, u.Fragment = query.Encode(), ""
	return u, socketIO, nil
}

func (c *Client) keepConnected(attempted func()) {
	for delay := firstRedial; c.side.ctx.Err() == nil; delay = min(2*delay, longestRedial) {
		l, err := c.dial()
		attempted()
		if l != nil {
			c.side.report(nil)
			began := time.Now()
			// A server that hangs up at once is not dialled every second for ever.
			err = l.run()
			if time.Since(began) > firstRedial {
				delay = firstRedial
			}
		}
		c.side.report(err)
		select {
		case <-time.After(delay):
		case <-c.redial:
		case <-c.side.ctx.Done():
		}
	}
}

func (c *Client) dial() (*link, error) {
	ws, err := c.upgrade()
	if err != nil {
		return nil, err
	}
	conn := newConn(c.side.ctx, webSocket{ws}, c.socketIO)
	if c.socketIO {
		err = c.join(conn)
	}
	if err != nil {
		conn.end(err)
		return nil, err
	}
	return c.side.admit(conn, c.url.Hostname()), nil
}

func (c *Client) upgrade() (*websocket.Conn, error) {
	// The dialer does not heed its context while it waits for the server's answer.
	unwatch := func() bool { return false }
	defer func() { unwatch() }()
	dialer := websocket.Dialer{
		TLSClientConfig: c.side.TLS, HandshakeTimeout: handshakeTimeout,
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := new(net.Dialer).DialContext(ctx, network, address)
			if err == nil {
				unwatch = context.AfterFunc(c.side.ctx, func() { _ = socket.Close() })
			}
			return socket, err
		},
	}
	if c.url.Scheme == "wss" { // a proxy would see the token of any other
		dialer.Proxy = http.ProxyFromEnvironment
	}
	ws, response, err := dialer.DialContext(c.side.ctx, c.url.String(), http.Header{"Authorization": {"Bearer " + c.side.Token}})
	if response != nil {
		defer response.Body.Close()
	}
	switch {
	case err == nil:
		return ws, nil
	case response == nil:
		return nil, explain(err)
	}
	body, _ := io.ReadAll(response.Body) // the dialer has read it, up to 1 KB
	return nil, fmt.Errorf("the server answered %d %s: %s", response.StatusCode, http.StatusText(response.StatusCode), c.quote(string(body)))
}

// quote takes out the token, which careless servers echo.
func (c *Client) quote(words string) string {
	return brief(strings.ReplaceAll(words, c.side.Token, "[token]"))
}

// join opens the main Socket.IO namespace.
func (c *Client) join(conn *conn) error {
	conn.pings = false
	conn.transport.SetReadLimit(maxHandshake)
	deadline := time.Now().Add(handshakeTimeout)
	for {
		p, _, err := conn.read(deadline)
		body := as[members](p.payload)
		switch p.kind {
		case kindOpen:
			if idleTimeout := millis(body.number("pingInterval")+body.number("pingTimeout"), time.Hour); idleTimeout > 0 {
				conn.idleTimeout = idleTimeout
			}
			auth := encode(map[string]string{"token": c.side.Token, "name": c.side.Name})
			err = conn.transport.write(packet{kind: kindJoin, payload: auth}.socketIO())
		case kindPing:
			err = conn.transport.write([]byte(socketIOPong))
		case kindRejected:
			err = fmt.Errorf("the server refused: %s", c.quote(body.text("message")))
		case kindJoin:
			return nil
		}
		if err != nil {
			return err
		}
	}
}
