package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

// A runner serves replies from one endpoint. It remembers what that server
// has refused and what the user has been told, and nothing of a conversation.
type runner struct {
	*client
	socket   *socket // nil over HTTP
	attempts int
	backoff  time.Duration

	tokens *[]Token // receives the tokens of a reply, if logprobs are wanted

	vendorWindow atomic.Int64 // of a model in the catalog, once its server has been asked
	limit        atomic.Int64 // the window that an overflow has shown, which overrides what the server lists

	askedVision atomic.Bool
	inspected   atomic.Bool
	warned      sync.Map // topics

	learnedMu sync.Mutex
	learned   quirks
}

func newRunner(e Endpoint) (*runner, error) {
	c, err := newClient(e)
	if err != nil {
		return nil, err
	}
	r := &runner{
		client: c, attempts: maxAttempts, backoff: firstBackoff,
		learned: quirks{flags: c.knownQuirks(), refused: map[string]bool{}},
	}
	if isSocket(c.base) {
		r.socket = &socket{client: c, heartbeat: heartbeat}
	}
	return r, nil
}

func (r *runner) close() {
	r.http.CloseIdleConnections()
	if r.socket != nil {
		r.socket.closeIdle()
	}
}

func (r *runner) Run(ctx context.Context, request session.Request, emit func(session.Delta)) (session.Reply, error) {
	if _, err := r.loadKey(ctx); err != nil { // or else each look-up would run a command that may prompt
		return session.Reply{Model: r.Model}, err
	}
	r.checkVision(ctx, request.Messages)
	r.inspectServer(ctx)
	fallbacks, stored := fallback{quirks: r.quirks()}, r.loadQuirks(request.Messages)
	fallbacks.add(stored)
	waits := retries{attempts: r.attempts, backoff: r.backoff}
	for {
		a := r.prepare(request, fallbacks.quirks)
		a.tokens = r.tokens
		accept := sync.OnceFunc(func() { r.accept(a, emit) })
		var text strings.Builder
		d := &draft{attempt: a, emit: func(delta session.Delta) {
			accept()
			text.WriteString(delta.Text)
			emit(delta)
		}}
		err := r.try(ctx, d)
		if err == nil {
			accept()
			r.afterReply(ctx, d, emit)
			d.Stored = a.quirksToStore(stored)
			return d.reply(request.Messages), nil
		}
		switch e, ok := errors.AsType[*Error](err); {
		case !ok:
		case d.emittedText() && !e.malformed:
			r.afterFailure(ctx, a, e)
		case fallbacks.next(a, e):
			continue
		default:
			r.afterFailure(ctx, a, e)
			err = waits.wait(ctx, e, emit)
		}
		if err != nil {
			return session.Reply{Model: r.Model, Usage: d.pricedUsage()}, err
		}
		if text.Len() > 0 { // it stays on screen, so the model goes on from there
			request.Messages = afterMalformedCall(request.Messages, text.String())
			emit(session.Delta{Text: "\n\n"})
		}
	}
}

// inspectServer asks what must be known before a request, until the server has answered, or a reply has shown that it
// is not Ollama.
func (r *runner) inspectServer(ctx context.Context) {
	if r.inspected.Load() {
		return
	}
	var model listing
	var window ollamaWindow
	ollama, answered := r.detectOllama(ctx)
	switch {
	case ollama && r.Provider == wireChat:
		window, answered = r.askOllama(ctx)
	case r.Provider == wireAnthropic && r.MaxOutput == 0:
		model, answered = r.describe(ctx)
	}
	r.learnedMu.Lock()
	defer r.learnedMu.Unlock()
	if ollama {
		r.learned.flags |= isOllama
	}
	if answered && ctx.Err() == nil && !r.inspected.Swap(true) {
		r.learned.ollama, r.learned.describedOutput = window, max(model.MaxOutput, 0)
	}
}

// afterReply learns from a whole reply, and settles the window that it reports.
func (r *runner) afterReply(ctx context.Context, d *draft, emit func(session.Delta)) {
	if d.fromOllama {
		d.window = r.loadedWindow(ctx)
	} else {
		r.inspected.Store(true)
	}
	if d.wire.name == wireOllama {
		d.window = d.ollama.most
	}
	if d.hidThinking {
		d.flags |= hidesThinking
	}
	cutWarnings := d.checkCut(ctx)
	r.accept(d.attempt, emit)
	if len(d.tools) > 0 && d.wire.name != wireRelay {
		r.warnOnce(emit, r.smallWindowWarning(d.window)...)
	}
	r.warnOnce(emit, cutWarnings...)
	if d.promptCut {
		r.limit.Store(int64(d.window))
		return
	}
	d.window = r.replyWindow(ctx, cmp.Or(int(r.limit.Load()), d.window))
}

// afterFailure handles an error that no fallback avoids: it records any window and adds advice to the message.
func (r *runner) afterFailure(ctx context.Context, a *attempt, e *Error) {
	switch {
	case e.unknownModel:
		e.text += r.modelsHint(ctx)
	case e.Overflow && a.wire.name == wireOllama && a.ollama.now < a.ollama.most: // the reply itself filled it
		e.text = fmt.Sprintf("%s Try again, which will give it %d tokens.", e.cause(), a.ollama.most)
		r.learnedMu.Lock()
		r.learned.ollama.now = r.learned.ollama.most
		r.learnedMu.Unlock()
	case e.Overflow && a.wire.name == wireOllama:
		e.Window = a.ollama.now
		e.text = fmt.Sprintf("%s Its window is %d tokens. %s", e.cause(), e.Window, a.ollama.advice(e.Window))
	case e.Window > 0:
		r.limit.Store(int64(e.Window))
	}
}

func (r *runner) try(ctx context.Context, d *draft) error {
	payload, err := jsonfmt.Marshal(d.wire.request(d.attempt))
	if err != nil {
		return failf("The conversation cannot be sent (%s). Start a new one.", r.quote(err.Error()))
	}
	return r.withFreshKey(ctx, func() (bool, error) {
		*d = draft{attempt: d.attempt, emit: d.emit}
		err := r.transmit(ctx, payload, d)
		return !d.emittedText(), err
	})
}

func (r *runner) transmit(ctx context.Context, payload []byte, d *draft) error {
	stream := d.wire.decoder(d)
	defer stream.end()
	if d.tokens != nil {
		*d.tokens = nil
	}
	if r.socket != nil {
		return r.socket.turn(ctx, payload, func(message []byte) (bool, error) {
			err := d.take(message, stream.event)
			return d.over, err
		})
	}
	at := r.apiURL(d.wire.path)
	if d.wire.name == wireOllama {
		at = r.nativeURL(d.wire.path)
	}
	var betas []string
	if d.dropsStale() {
		betas = []string{bindingBeta}
	}
	return r.send(ctx, http.MethodPost, at, payload, func(b *body) error { return d.read(b, stream) }, betas...)
}

func (r *runner) quirks() quirks {
	r.learnedMu.Lock()
	defer r.learnedMu.Unlock()
	return r.learned.clone()
}

// accept records the quirks of a request that the server has accepted, and emits its warnings. Only acceptance proves
// that what was left out was the cause of the refusal.
func (r *runner) accept(a *attempt, emit func(session.Delta)) {
	r.learnedMu.Lock()
	r.learned.flags |= a.flags
	r.learned.output = cmp.Or(a.output, r.learned.output)
	if a.wire.name == wireOllama {
		r.learned.ollama = a.ollama
	} else if a.has(viaChat) {
		r.learned.ollama = ollamaWindow{}
	}
	maps.Copy(r.learned.refused, a.refused)
	r.learnedMu.Unlock()
	r.warnOnce(emit, a.warnings...)
}

// A warning is given once for its topic.
type warning struct{ topic, text string }

func (r *runner) warnOnce(emit func(session.Delta), warnings ...warning) {
	for _, w := range warnings {
		if _, warned := r.warned.Swap(w.topic, true); !warned {
			emit(session.Delta{Warning: w.text})
		}
	}
}
