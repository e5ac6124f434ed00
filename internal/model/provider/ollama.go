package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/surfaces"
)

// Ollama's /v1 API cannot set the context window, and silently truncates a longer prompt. Its native API does neither.
const (
	// ollamaDefault is the window that Ollama gives a model on most machines. The tools nearly fill it.
	ollamaDefault = 4096
	// A window costs memory, so the larger one is asked for only once a conversation needs it.
	ollamaFirst = 16384
	ollamaMax   = 32768
)

// An ollamaWindow is the window in tokens to ask Ollama for, now and at most. It is zero for any other server.
type ollamaWindow struct{ now, most, trained int }

// detectOllama detects Ollama by its version route. Known hosted services are not asked.
func (c *client) detectOllama(ctx context.Context) (ollama, answered bool) {
	var server struct{ Version string }
	answered = c.lookUp(ctx, c.nativeURL("api/version"), nil, &server)
	return server.Version != "", answered
}

// askOllama finds out which window the model should have, and reports whether the server answered.
func (c *client) askOllama(ctx context.Context) (_ ollamaWindow, answered bool) {
	var shown struct {
		Parameters string
		Remote     string                     `json:"remote_host"`
		Info       map[string]json.RawMessage `json:"model_info"`
	}
	question := jsonfmt.Raw(map[string]string{"model": c.Model})
	answered = c.lookUp(ctx, c.nativeURL("api/show"), question, &shown)
	trained, _ := strconv.Atoi(string(shown.Info[valueText(shown.Info["general.architecture"])+".context_length"]))
	inCloud := shown.Remote != "" || strings.HasSuffix(c.Model, "cloud") // where a model has its whole window
	if trained <= 0 || inCloud {
		return ollamaWindow{}, answered && shown.Info != nil // a missing model may yet be pulled
	}
	chosen := cmp.Or(c.Window, numCtx(shown.Parameters))
	if chosen == 0 {
		chosen = c.serverDefault(ctx, question)
	}
	// Any other size was set on purpose. An earlier run may have left the model loaded with ollamaFirst.
	if c.Window == 0 && (chosen <= 0 || chosen == ollamaDefault || chosen == ollamaFirst) {
		return ollamaWindow{min(ollamaFirst, trained), min(ollamaMax, trained), trained}, true
	}
	return ollamaWindow{min(chosen, trained), min(chosen, trained), trained}, true
}

// numCtx returns the window that a model's own parameters set, or 0.
func numCtx(parameters string) (tokens int) {
	for line := range strings.Lines(parameters) {
		if value, ok := strings.CutPrefix(line, "num_ctx "); ok {
			tokens, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	return tokens
}

// serverDefault returns the window that the model has when none is asked for. Only loading it tells that.
func (c *client) serverDefault(ctx context.Context, model []byte) int {
	if loaded := c.loadedWindow(ctx); loaded >= ollamaDefault { // less may be what another client asked for
		return loaded
	}
	// If this fails, so will the request that follows, and that one is explained.
	_ = c.send(ctx, http.MethodPost, c.nativeURL("api/generate"), model, func(*body) error { return nil })
	return c.loadedWindow(ctx)
}

// loadedWindow returns the window with which Ollama holds the model in memory, or 0.
func (c *client) loadedWindow(ctx context.Context) int {
	var loaded struct {
		Models []struct {
			Name    string `json:"name"`
			Context int    `json:"context_length"`
		}
	}
	c.lookUp(ctx, c.nativeURL("api/ps"), nil, &loaded)
	for _, model := range loaded.Models {
		if strings.EqualFold(model.Name, c.Model) || strings.EqualFold(model.Name, c.Model+":latest") {
			return model.Context
		}
	}
	return 0
}

// growOllamaWindow asks for the larger window while there is still room for a long reply in the smaller one.
func (a *attempt) growOllamaWindow() {
	if a.ollama.now < a.ollama.most && a.characters()/charsPerToken > a.ollama.now*5/8 {
		a.ollama.now = a.ollama.most
	}
}

// resize changes the window to meet a refusal, and reports whether it could.
func (w *ollamaWindow) resize(e *Error) bool {
	switch {
	case e.Overflow && w.now < w.most:
		w.now = w.most
	case mentions(e.said, "memory") && w.now > ollamaDefault:
		w.now = max(w.now/2, ollamaDefault)
		w.most = w.now
	default:
		return false
	}
	return true
}

// advice says how to get more than the window that the model has.
func (w ollamaWindow) advice(window int) string {
	if window == w.trained {
		return "The model takes no more than that, so pick another with /model."
	}
	more := max(2*window, ollamaMax)
	if w.most == 0 {
		return fmt.Sprintf("Start Ollama with OLLAMA_CONTEXT_LENGTH=%d, or set the context length in its app.", more)
	}
	return fmt.Sprintf("If there is memory for it, set context_window: %d in the profile.", min(more, w.trained))
}

// callMarkup is what models write before a tool's name. Ollama takes the first name that it finds anywhere in a call,
// so it would read every <tool_call> as one to the tool "call".
const callMarkup = `<tool_calls> <function_calls> functools begin start section {"id" {"type" {"name"`

// nameForOllama returns the tool under a name that Ollama cannot find in that markup.
func (a *attempt) nameForOllama(tool surfaces.Tool, all []surfaces.Tool) surfaces.Tool {
	if !a.has(isOllama) || !strings.Contains(callMarkup, tool.Name) {
		return tool
	}
	alias := tool.Name + "_tool"
	for slices.ContainsFunc(all, func(other surfaces.Tool) bool { return other.Name == alias }) {
		alias += "_"
	}
	a.aliases[tool.Name] = alias
	tool.Description += ` This is the tool "` + tool.Name + `".`
	tool.Name = alias
	return tool
}

// originalName is the name of the tool that was offered under this one.
func (a *attempt) originalName(offered string) string {
	for name, alias := range a.aliases {
		if alias == offered {
			return name
		}
	}
	return offered
}
