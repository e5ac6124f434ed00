package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/copane/copane/internal/model/catalog"
)

// A listing is one model of a server's list, with its window under the names that servers give it.
type listing struct {
	ID            string `json:"id"`
	Owner         string `json:"owned_by"`
	MaxInput      int    `json:"max_input_tokens"`      // Anthropic
	MaxModelLen   int    `json:"max_model_len"`         // vLLM
	ContextLength int    `json:"context_length"`        // OpenRouter
	ContextWindow int    `json:"context_window"`        // Groq
	Loaded        int    `json:"loaded_context_length"` // LM Studio
	MaxOutput     int    `json:"max_tokens"`            // Anthropic
	Meta          struct {
		Context int `json:"n_ctx"`
	} `json:"meta"` // llama.cpp
	Architecture struct {
		Inputs []string `json:"input_modalities"`
	} // OpenRouter
}

func (l listing) window() int {
	return cmp.Or(l.Loaded, l.Meta.Context, l.MaxModelLen, l.MaxInput, l.ContextLength, l.ContextWindow)
}

// window asks in each server's way until one answers. What a model was trained
// for is no answer: a local server often loads it with far less.
func (c *client) window(ctx context.Context) int {
	if c.Provider == wireRelay {
		return 0
	}
	if model, _ := c.describe(ctx); model.window() > 0 {
		return model.window()
	}
	for _, ask := range []func() int{
		func() int { return c.listedWindow(ctx, c.listURL()) },
		func() int { return c.loadedWindow(ctx) },
		func() int { return c.listedWindow(ctx, c.nativeURL("api/v0/models")) },
		func() int { return c.llamaWindow(ctx) },
	} {
		if window := ask(); window > 0 {
			return window
		}
	}
	return 0
}

// knownWindow is the window by the settings, the server or the catalog, or 0.
func (c *client) knownWindow(ctx context.Context) int {
	if c.Window > 0 {
		return c.Window
	}
	return cmp.Or(c.window(ctx), c.published().Window)
}

func (c *client) listedWindow(ctx context.Context, at *url.URL) int {
	var list struct{ Data []listing }
	c.lookUp(ctx, at, nil, &list)
	for _, model := range list.Data {
		if model.ID == c.Model || len(list.Data) == 1 && model.Owner == "llamacpp" { // which answers to any name
			return model.window()
		}
	}
	return 0
}

// llamaWindow is for versions of llama.cpp that list no window.
func (c *client) llamaWindow(ctx context.Context) int {
	var props struct {
		Settings struct {
			Context int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	c.lookUp(ctx, c.nativeURL("props"), nil, &props)
	return props.Settings.Context
}

func (c *client) mayBeLocal() bool {
	return c.Provider != wireRelay && !c.isAt(hostAnthropic, hostGemini, hostOpenAI, hostOpenRouter) &&
		c.published().Window == 0
}

// nativeURL returns the URL of a path in a local server's native API, next to its /v1, or nil for a hosted service.
func (c *client) nativeURL(path string) *url.URL {
	if !c.mayBeLocal() {
		return nil
	}
	root := *c.base
	root.Path = strings.TrimSuffix(root.Path, "/v1")
	return root.JoinPath(path)
}

// lookUp decodes as much of the response as it can into answer, and reports whether the server responded at all. A
// refusal here says nothing about the key or the model.
func (c *client) lookUp(ctx context.Context, at *url.URL, question []byte, answer any) bool {
	if at == nil {
		return true
	}
	method := http.MethodGet
	if question != nil {
		method = http.MethodPost
	}
	request, err := c.newRequest(ctx, method, at, question)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	response, err := c.http.Do(request.WithContext(ctx))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if data, err := readAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		_ = json.Unmarshal(data, answer) // a field of another type is skipped
	}
	return true
}

// published is what the catalog says of the model at this address. Settings and the server both override it.
func (c *client) published() catalog.Model { return catalog.Lookup(c.base, c.Model) }

// replyWindow is the window that a reply reports, given the one that came with it. A session keeps the first that
// it is told, so the server is asked before the catalog's is given out.
func (r *runner) replyWindow(ctx context.Context, reported int) int {
	if known := cmp.Or(r.Window, reported); known > 0 {
		return known
	}
	published := r.published().Window
	if published == 0 {
		return 0
	}
	if r.vendorWindow.Load() == 0 {
		said := r.window(ctx)
		if ctx.Err() != nil {
			return said
		}
		r.vendorWindow.Store(int64(cmp.Or(said, published)))
	}
	return int(r.vendorWindow.Load())
}
