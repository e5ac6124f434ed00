package provider

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/copane/copane/internal/text/termtext"
)

// logMu keeps lines whole, also where endpoints share a writer.
var logMu sync.Mutex

var base64Run = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/_-]{200,}=*`) })

// log writes one line of traffic: ">" is sent, "<" received, and "!" a failure.
func (c *client) log(mark, text string) {
	if c.Debug == nil || isBlank(text) {
		return
	}
	configured := slices.Collect(maps.Values(c.Headers))
	for _, values := range c.base.Query() {
		configured = append(configured, values...)
	}
	text = base64Run().ReplaceAllStringFunc(hide(text, c.secrets(configured...)), func(run string) string {
		return fmt.Sprintf("%s…[%d characters]", run[:24], len(run))
	})
	logMu.Lock()
	defer logMu.Unlock()
	fmt.Fprintf(c.Debug, "%s %s %s\n", time.Now().Format("15:04:05.000"), mark, termtext.Line(strings.TrimSpace(text)))
}

func (c *client) logRequest(r *http.Request) {
	c.log(">", r.Method+" "+r.URL.Scheme+"://"+r.URL.Host+r.URL.Path)
	c.logHeaders(">", r.Header, "accept", "content-type", "user-agent", "anthropic-version")
}

func (c *client) logResponse(r *http.Response) {
	c.log("<", r.Status)
	c.logHeaders("<", r.Header, "content-", "date", "retry", "ratelimit", "request-id")
}

// logHeaders shows the values of only those headers that are known to be harmless.
func (c *client) logHeaders(mark string, header http.Header, harmless ...string) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := hidden
		if mentions(name, harmless...) {
			value = strings.Join(header[name], ", ")
		}
		c.log(mark, name+": "+value)
	}
}

type loggedTransport struct {
	*http.Transport
	client *client
}

func (t loggedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.client.logRequest(r)
	if r.GetBody != nil {
		if copied, err := r.GetBody(); err == nil {
			data, _ := io.ReadAll(copied) // it is in memory
			t.client.log(">", string(data))
		}
	}
	response, err := t.Transport.RoundTrip(r)
	if err != nil {
		t.client.log("!", err.Error())
		return nil, err
	}
	t.client.logResponse(response)
	response.Body = &loggedBody{ReadCloser: response.Body, client: t.client}
	return response, nil
}

// A loggedBody logs whole lines, as a secret may be split between two reads.
type loggedBody struct {
	io.ReadCloser
	client *client
	line   []byte
}

func (b *loggedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for piece := range bytes.Lines(p[:n]) {
		b.line = append(b.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			b.flush()
		}
	}
	return n, err
}

func (b *loggedBody) Close() error {
	b.flush()
	return b.ReadCloser.Close()
}

func (b *loggedBody) flush() {
	b.client.log("<", string(b.line))
	b.line = b.line[:0]
}
