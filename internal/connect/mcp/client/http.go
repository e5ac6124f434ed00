package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/crash"
)

// httpTransport carries the requests of one connection over HTTP.
type httpTransport struct {
	settings config.MCPServer
	origin   *url.URL
	pool     *http.Transport
	// open outlasts the connection by a moment, for the request that ends the session.
	open   context.Context
	cancel context.CancelFunc
	status atomic.Int32 // of the last POST
}

func newHTTPTransport(ctx context.Context, s config.MCPServer) (*httpTransport, error) {
	origin, ok := webAddress(s.URL)
	if !ok {
		return nil, errors.New("with its variables filled in, its url is not an http or https address")
	}
	w := &httpTransport{settings: s, origin: origin, pool: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}}
	w.open, w.cancel = context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { crash.After(closeTimeout, w.cancel) })
	return w, nil
}

func (w *httpTransport) transport() mcp.Transport {
	client := &http.Client{Transport: w}
	if w.settings.Type == "sse" {
		return &mcp.SSEClientTransport{Endpoint: w.settings.URL, HTTPClient: client}
	}
	return &mcp.StreamableClientTransport{Endpoint: w.settings.URL, HTTPClient: client}
}

// RoundTrip adds the user's headers, which are for this origin alone.
func (w *httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != w.origin.Scheme || request.URL.Host != w.origin.Host {
		return nil, fmt.Errorf("the server points to %s://%s; if you trust that, make it the url", request.URL.Scheme, request.URL.Host)
	}
	ctx, cancel := context.WithCancel(request.Context())
	unwatch := context.AfterFunc(w.open, cancel)
	request = request.Clone(ctx)
	for name, value := range w.settings.Headers {
		request.Header.Set(name, value)
	}
	response, err := w.pool.RoundTrip(request)
	if err != nil {
		unwatch()
		cancel()
		return nil, err
	}
	if request.Method == http.MethodPost || w.settings.Type == "sse" {
		w.status.Store(int32(response.StatusCode))
	}
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	stream := media == "text/event-stream" && response.StatusCode == http.StatusOK
	response.Body = &body{ReadCloser: response.Body, stream: stream, closed: func() { unwatch(); cancel() }}
	return response, nil
}

// A body fails once it is longer than a message. The SDK bounds only the events of a stream.
type body struct {
	io.ReadCloser
	stream bool
	read   int
	closed func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read += n
	if b.read > maxMessage && !b.stream {
		return n, errTooLong
	}
	return n, err
}

func (b *body) Close() error {
	defer b.closed()
	return b.ReadCloser.Close()
}

func (w *httpTransport) explain(err error) error {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot reach %s: %w", w.origin.Host, cause.Err)
	}
	switch status := int(w.status.Load()); status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%s answered %d; give it a valid token in headers, as in Authorization: Bearer ${TOKEN}", w.origin.Host, status)
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return fmt.Errorf("%s answered %d; check the path of the url, and for an older server set type: sse", w.origin.Host, status)
	}
	return err
}

func (w *httpTransport) close() {
	w.cancel()
	w.pool.CloseIdleConnections()
}
