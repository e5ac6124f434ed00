// Package provider turns a model server into a [session.Runner].
//
// A client (client.go) sends requests and explains their failures, whatever
// the wire format. Each format has its own files: chat*.go is OpenAI's chat
// completions, as the many compatible servers speak it.
package provider

import (
	"context"
	"fmt"
	"io"
	"time"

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
	Headers   map[string]string
	// Patience is how long the server may stay silent. Zero means five minutes.
	Patience time.Duration

	// Effort is how hard the model reasons: none, minimal, low, medium, high,
	// xhigh or max. Empty leaves that to the server.
	Effort string
	// MaxOutput bounds a reply, in tokens. Zero leaves that to the server.
	MaxOutput int
	// Tools and Vision say whether the model takes tools and images. Nil means
	// that they are sent until the server refuses them.
	Tools, Vision *bool
	Price         Price
	// Debug receives the traffic, without credentials. Endpoints may share one.
	Debug io.Writer
}

// A Price is in dollars for a million tokens. The zero value is no price.
type Price struct{ Input, Output, Cached, CacheWrite float64 }

// Window returns the model's context window in tokens, or 0 if the server does not say.
func Window(context.Context, Endpoint) int { return 0 }

// New returns a runner for the endpoint. It contacts nothing. What the runner
// fails with is an [*Error], or the context's error.
func New(e Endpoint) (session.Runner, error) {
	c, err := newChat(e)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Models returns the names that the server lists, sorted.
func Models(ctx context.Context, e Endpoint) ([]string, error) {
	c, err := newChat(e)
	if err != nil {
		return nil, err
	}
	defer c.http.CloseIdleConnections()
	return c.models(ctx)
}

// Probe checks that the model answers, with a tiny request that it abandons
// at the first delta.
func Probe(ctx context.Context, e Endpoint) error {
	c, err := newChat(e)
	if err != nil {
		return err
	}
	defer c.http.CloseIdleConnections()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := false
	request := session.Request{Messages: []session.Message{{Role: session.User, Text: "Say OK."}}}
	_, err = c.Run(ctx, request, func(session.Delta) {
		answered = true
		cancel()
	})
	if answered {
		return nil
	}
	return err
}

func newChat(e Endpoint) (*chat, error) {
	if e.Provider != "" && e.Provider != "openai" {
		return nil, fmt.Errorf("this copane cannot speak to the provider %q: use \"openai\" with the server's OpenAI-compatible URL", e.Provider)
	}
	c, err := newClient(e)
	if err != nil {
		return nil, err
	}
	return &chat{client: c}, nil
}
