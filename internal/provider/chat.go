package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/copane/copane/session"
)

const (
	listTimeout = 5 * time.Second // for the list that only improves an error
	maxListed   = 12
)

// A chat speaks OpenAI's chat completions.
type chat struct {
	*client
	refusesOptions atomic.Bool // the server has refused stream_options
}

// Run implements [session.Runner].
func (c *chat) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	payload, err := encode(chatRequestFor(c.Model, request, !c.refusesOptions.Load()))
	if err != nil {
		return session.Reply{}, failf("The conversation cannot be sent (%s). Start a new one.", c.quote(err.Error()))
	}
	stream := &chatStream{client: c.client, emit: emit}
	err = c.send(ctx, http.MethodPost, "chat/completions", payload, stream.read)
	if err == nil {
		return stream.reply(request.Messages), nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Status/100 == 4 && !stream.began && mentions(e.said, "stream_options") && !c.refusesOptions.Swap(true) {
			return c.Run(ctx, request, emit)
		}
		if e.unknownModel {
			e.text += c.offer(ctx)
		}
	}
	return session.Reply{Model: c.Model, Usage: stream.usage}, err
}

// offer names the server's models, if it lists them, those like the one asked for first.
func (c *chat) offer(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, err := c.models(ctx)
	if err != nil || len(names) == 0 {
		return ""
	}
	slices.SortStableFunc(names, func(a, b string) int { return sharedStart(b, c.Model) - sharedStart(a, c.Model) })
	listed := c.quote(strings.Join(names[:min(len(names), maxListed)], ", "))
	if len(names) > maxListed {
		listed += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return " The server has: " + listed + "."
}

func sharedStart(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (c *chat) models(ctx context.Context) ([]string, error) {
	var names []string
	err := c.send(ctx, http.MethodGet, "models", nil, func(b *body) error {
		data, err := readAll(b)
		if err != nil {
			return c.cutShort(err)
		}
		names, err = c.parseModels(data)
		return err
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *chat) parseModels(data []byte) ([]string, error) {
	var list struct {
		Object string
		Data   []struct{ ID string }
		Error  json.RawMessage
	}
	err := json.Unmarshal(data, &list)
	if err != nil {
		err = json.Unmarshal(data, &list.Data) // Together sends the bare array
	}
	if isSet(list.Error) {
		return nil, c.reported(data)
	}
	if err != nil || list.Data == nil && list.Object != "list" {
		return nil, failf("%s did not answer with a list of models. %s", c.address(), c.urlAdvice())
	}
	var names []string
	for _, model := range list.Data {
		if model.ID != "" {
			names = append(names, model.ID)
		}
	}
	return names, nil
}

func isSet(value json.RawMessage) bool {
	return len(value) > 0 && string(value) != "null"
}
