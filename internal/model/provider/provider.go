// Package provider turns a model server into a [session.Runner].
//
// A runner (run.go) fits the history to its model (history.go), sends it, and
// tries again after a passing fault (retry.go) or without what the server
// refused (quirks.go). A client (client.go) carries requests and explains their
// failures. Each wire format only builds a request and decodes events into a
// draft: chat*.go, responses*.go, anthropic*.go, ollama*.go and relay*.go.
package provider

import (
	"context"
	"io"
	"time"

	"github.com/copane/copane/internal/model/catalog"
	"github.com/copane/copane/session"
)

// An Endpoint is a model and the way to reach it.
type Endpoint struct {
	Provider string // the wire format; empty means "openai"
	BaseURL  string
	Model    string
	// Key is called when a request first needs it, and again after the server
	// has refused it. Nil means that there is no key.
	Key func(context.Context) (string, error)
	// KeySource completes "the key from ...", such as "OPENAI_API_KEY".
	KeySource string
	// Headers may name environment variables, as ${NAME}.
	Headers map[string]string
	// Timeout is how long the server may stay silent. Zero means five minutes, or thirty for a local server.
	Timeout time.Duration

	// Effort is how hard the model reasons: none, minimal, low, medium, high,
	// xhigh or max. Empty leaves that to the server.
	Effort string
	// MaxOutput bounds a reply, in tokens. Zero leaves that to the server.
	MaxOutput int
	// Window is the context window in tokens. Zero leaves that to the server, or else the catalog.
	Window int
	// Tools and Vision say whether the model takes tools and images. Nil means
	// that they are sent until the server refuses them.
	Tools, Vision *bool
	Price         catalog.Price
	// Debug receives the traffic, without credentials. Endpoints may share one.
	Debug io.Writer
}

// The values of Endpoint.Provider.
const (
	wireChat      = "openai"
	wireResponses = "responses"
	wireAnthropic = "anthropic"
	wireRelay     = "runner"
)

// wireOllama is no value of Endpoint.Provider. It takes the place of wireChat at a server that is Ollama.
const wireOllama = "ollama"

// A wire is a format of requests and replies.
type wire struct {
	name    string
	path    string // below the base URL
	request func(*attempt) any
	decoder func(*draft) decoder
}

var wires = map[string]wire{
	wireChat:      {wireChat, "chat/completions", chatRequestFor, newChatStream},
	wireResponses: {wireResponses, "responses", responsesRequestFor, newResponsesStream},
	wireAnthropic: {wireAnthropic, "messages", anthropicRequestFor, newAnthropicStream},
	wireRelay:     {wireRelay, "", relayRequestFor, newRelayStream},
}

// wireWith returns the wire format for a request. Ollama's API or Responses may replace chat completions.
func (c *client) wireWith(l quirks) wire {
	switch {
	case c.Provider != wireChat || l.has(viaChat):
	case l.ollama.now > 0:
		return wire{wireOllama, "api/chat", ollamaRequestFor, newOllamaStream}
	case l.has(viaResponses):
		return wires[wireResponses]
	}
	return c.wire
}

// New returns a runner for the endpoint. It contacts nothing. What the runner
// fails with is an [*Error], or the context's error.
func New(e Endpoint) (session.Runner, error) {
	r, err := newRunner(e)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Models returns the names that the server lists, sorted. The runner wire has no list.
func Models(ctx context.Context, e Endpoint) ([]string, error) {
	c, err := newClient(e)
	if err != nil {
		return nil, err
	}
	defer c.http.CloseIdleConnections()
	return c.models(ctx)
}

// Window returns the context window in tokens that a conversation will have, or 0 if neither the server nor the
// catalog says. LM Studio knows it only once the model is loaded.
func Window(ctx context.Context, e Endpoint) int {
	c, err := newClient(e)
	if err != nil {
		return 0
	}
	defer c.http.CloseIdleConnections()
	if ollama, _ := c.detectOllama(ctx); ollama && c.Provider == wireChat {
		if asked, _ := c.askOllama(ctx); asked.most > 0 {
			return asked.most
		}
	}
	return c.knownWindow(ctx)
}
