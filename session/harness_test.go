package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/copane/copane/surfaces"
)

// A step is one scripted reply.
type step func(ctx context.Context, emit func(Delta)) (Reply, error)

func says(text string) step {
	return func(_ context.Context, emit func(Delta)) (Reply, error) {
		emit(Delta{Text: text})
		return Reply{Stop: StopEnd}, nil
	}
}

func calls(stop StopReason, names ...string) step {
	return func(context.Context, func(Delta)) (Reply, error) {
		reply := Reply{Stop: stop}
		for i, name := range names {
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: fmt.Sprint("c", i), Name: name, Args: json.RawMessage(`{}`)})
		}
		return reply, nil
	}
}

func fails(after string, err error) step {
	return func(_ context.Context, emit func(Delta)) (Reply, error) {
		emit(Delta{Text: after})
		return Reply{ToolCalls: []ToolCall{{ID: "half", Name: "count"}}}, err
	}
}

// holds says text, then ends when released or stopped.
func holds(text string, release <-chan struct{}) step {
	return func(ctx context.Context, emit func(Delta)) (Reply, error) {
		emit(Delta{Text: text})
		select {
		case <-release:
		case <-ctx.Done():
		}
		return Reply{Stop: StopEnd}, ctx.Err()
	}
}

// A harness is a session with a scripted model, a few actions and a store in memory.
type harness struct {
	*Session
	t   *testing.T
	job chan error // ends the background action

	mu       sync.Mutex
	script   []step
	requests []Request
	count    int
	saved    []Message
	diskFull bool
}

func newHarness(t *testing.T, options Options, script ...step) *harness {
	h := &harness{t: t, script: script, job: make(chan error)}
	options.Gate = surfaces.NewGate(surfaces.Options{Ask: func(ctx context.Context, c surfaces.Card) surfaces.Decision { return h.Ask(ctx, c) }})
	options.Runner, options.Store = h, h
	action := func(id string, run surfaces.Handler) surfaces.Action {
		return surfaces.Action{ID: id, Description: id, Input: json.RawMessage(`{"type":"object"}`), Tool: true, Run: run, Confirm: id == "guarded", Async: id == "job"}
	}
	count := func(context.Context, *surfaces.Call) (any, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.count++
		return "counted", nil
	}
	_, err := options.Gate.Mount(surfaces.Surface{
		ID: "test", Name: "Test", Description: "Test.",
		Actions: []surfaces.Action{
			action("count", count), action("guarded", count),
			action("flood", func(context.Context, *surfaces.Call) (any, error) { return strings.Repeat("é", 30_000), nil }),
			action("job", func(context.Context, *surfaces.Call) (any, error) {
				return &surfaces.Pending{Data: "started", Wait: func(context.Context, *surfaces.Call) (any, error) { return "last words", <-h.job }}, nil
			}),
		},
		Observations: []surfaces.Observation{{ID: "total", Description: "Count.", Value: func() any { return h.counted() }}},
	})
	if err != nil {
		t.Fatal(err)
	}
	h.Session = New(options)
	return h
}

func (h *harness) counted() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

func (h *harness) Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error) {
	h.mu.Lock()
	h.requests = append(h.requests, request)
	next := fails("", errors.New("the script has run out"))
	if len(h.script) > 0 {
		next, h.script = h.script[0], h.script[1:]
	}
	h.mu.Unlock()
	return next(ctx, emit)
}

func (h *harness) Save(messages map[int]Message, length int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.diskFull {
		return errors.New("disk full")
	}
	h.saved = append(h.saved, make([]Message, length)...)[:length]
	for i, m := range messages {
		h.saved[i] = m
	}
	return nil
}

func (h *harness) send(text string) {
	h.t.Helper()
	if err := h.Send(Message{Text: text}); err != nil {
		h.t.Fatal(err)
	}
}

func (h *harness) turn(text string, want Ending) Status {
	h.t.Helper()
	h.send(text)
	return h.ends(want)
}

func (h *harness) ends(want Ending) Status {
	h.t.Helper()
	status := h.Wait()
	if status.Last != want {
		h.t.Fatalf("the turn ended as %d (%s), want %d", status.Last, status.Error, want)
	}
	return status
}

// sees checks what the model would be sent now.
func (h *harness) sees(want string) {
	h.t.Helper()
	if got := sketch(h.Request().Messages); got != want {
		h.t.Errorf("the model sees\n %s\nwant\n %s", got, want)
	}
}

// sketch writes messages as "user:hi | assistant:(c0) | tool:c0=ok", with ~ for partial, ! for errors and + for notices.
func sketch(messages []Message) string {
	var parts []string
	for _, m := range messages {
		part := string(m.Role) + ":" + m.Text
		for _, call := range m.ToolCalls {
			part += "(" + call.ID + ")"
		}
		for _, result := range m.ToolResults {
			word, _, _ := strings.Cut(result.Error, ":")
			if word == "" || result.Code == surfaces.CodeDenied {
				word = map[bool]string{true: "ok", false: "declined"}[word == ""]
			}
			part += result.ID + "=" + word + ";"
		}
		if m.Partial {
			part += "~"
		}
		if m.Error != "" {
			part += "!"
		}
		parts = append(parts, part+strings.Repeat("+", len(m.Notices)))
	}
	return strings.Join(parts, " | ")
}
