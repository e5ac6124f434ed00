package provider

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/copane/copane/internal/model/headers"
	"github.com/copane/copane/internal/sys/crash"
)

const (
	defaultTimeout = 5 * time.Minute
	// A server on plain HTTP is a local one, which on a CPU may read a prompt for this long before it sends a byte.
	localTimeout   = 30 * time.Minute
	connectTimeout = 15 * time.Second
	// Waiting longer for the end of a body costs more than a new connection.
	drainTimeout = 100 * time.Millisecond
	maxDrain     = 64 << 10
	maxRedirects = 5
	idleTimeout  = 90 * time.Second
)

var errStalled = errors.New("the server went silent")

// A client sends requests to one endpoint.
type client struct {
	Endpoint
	wire wire
	base *url.URL
	http *http.Client

	readingKey chan struct{} // full while the key is being read

	mu      sync.Mutex
	key     string // the last one read
	hasKey  bool
	allKeys []string // refused ones too, so that they stay hidden
}

func newClient(e Endpoint) (*client, error) {
	e.Provider = cmp.Or(e.Provider, wireChat)
	format, ok := wires[e.Provider]
	if !ok {
		return nil, fmt.Errorf("there is no provider %q: use openai, responses, anthropic or runner", e.Provider)
	}
	base, err := parseBase(e.BaseURL, e.Provider, format.path)
	if err != nil {
		return nil, err
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("a configured header holds a character that HTTP does not allow: check the headers for spaces in a name and line breaks in a value")
		}
	}
	if base.Scheme == "http" && e.Provider != wireRelay {
		e.Timeout = cmp.Or(e.Timeout, localTimeout)
	}
	e.Timeout = cmp.Or(e.Timeout, defaultTimeout)
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		IdleConnTimeout:     idleTimeout,
		ForceAttemptHTTP2:   true,
	}
	c := &client{Endpoint: e, wire: format, base: base, http: &http.Client{Transport: transport, CheckRedirect: stayOnServer}}
	c.readingKey = make(chan struct{}, 1)
	if e.Debug != nil {
		c.http.Transport = loggedTransport{transport, c}
	}
	return c, nil
}

// parseBase never quotes the URL in an error: there is no telling which part of it is secret.
func parseBase(address, provider, path string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" && !isSocket(base):
		return nil, errors.New("the base URL is not an http:// or https:// address: give one such as http://localhost:11434/v1")
	case provider == wireRelay:
		return base, nil
	case isSocket(base):
		return nil, errors.New("only the runner wire takes a ws:// or wss:// address: add --provider runner, or give an http:// or https:// one")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/"+path)
	if provider == wireAnthropic {
		base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1"
	}
	return base, nil
}

func (c *client) apiURL(path string) *url.URL {
	if path == "" {
		return c.base
	}
	return c.base.JoinPath(path)
}

// stayOnServer follows a redirect only if the same request goes to the same
// server, so that neither the key nor the conversation reaches another.
func stayOnServer(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > maxRedirects || next.Method != first.Method ||
		next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

func (c *client) newRequest(ctx context.Context, method string, at *url.URL, body []byte) (*http.Request, error) {
	key, err := c.loadKey(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, at.String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(err)
	}
	request.Header.Set("User-Agent", "copane")
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Accept", "text/event-stream, application/json")
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Provider == wireAnthropic {
		request.Header.Set("Anthropic-Version", "2023-06-01")
		if key != "" && !strings.HasPrefix(c.base.Host, "bedrock-") { // which refuses a key in both headers
			request.Header.Set("X-Api-Key", key)
		}
	}
	if key != "" && (c.Provider != wireAnthropic || !c.isAt(hostAnthropic)) { // gateways to Anthropic differ in which they read
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if err := headers.Set(request.Header, c.Headers); err != nil {
		return nil, failf("Could not send the request: %s.", c.quote(err.Error()))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request, nil
}

// send makes a request, and hands a successful reply's body to read. betas are features of Anthropic's to turn on.
func (c *client) send(
	parent context.Context, method string, at *url.URL, payload []byte, read func(*body) error, betas ...string,
) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	request, err := c.newRequest(ctx, method, at, payload)
	if err != nil {
		return err
	}
	if len(betas) > 0 {
		betas = slices.Concat(request.Header.Values("Anthropic-Beta"), betas)
		request.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	watch := &watchdog{timeout: c.Timeout, timer: crash.After(c.Timeout, func() { cancel(errStalled) })}
	defer watch.timer.Stop()

	err = c.exchange(request, watch, read)
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case errors.Is(context.Cause(ctx), errStalled):
		return c.stall()
	}
	return err
}

func (c *client) exchange(request *http.Request, watch *watchdog, read func(*body) error) error {
	response, err := c.http.Do(request)
	if err != nil {
		return c.unreachable(err)
	}
	defer response.Body.Close()
	watch.source = response.Body
	if response.StatusCode/100 != 2 {
		watch.expectEnd(min(c.Timeout, connectTimeout))
		data, _ := io.ReadAll(io.LimitReader(watch, maxDrain)) // the status alone says enough
		return c.refusal(response, data)
	}
	b := &body{Reader: bufio.NewReaderSize(watch, 16<<10), watchdog: watch}
	if b.first() == '<' {
		return failf("%s answered with a web page, not JSON. %s", c.address(), c.urlAdvice())
	}
	if err := read(b); err != nil {
		return err
	}
	watch.expectEnd(drainTimeout)
	_, _ = io.CopyN(io.Discard, watch, maxDrain) // only so that the connection can be used again
	return nil
}
