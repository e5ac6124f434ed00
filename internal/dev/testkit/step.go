package testkit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/copane/copane/internal/sys/channel"
)

// deltaSize is how many characters a delta carries: few enough to split words and markup.
const deltaSize = 7

// A Step is one part of a scripted reply.
type Step interface{ play(*reply) }

type stepFunc func(*reply)

func (f stepFunc) play(r *reply) { f(r) }

// Text streams part of the answer.
func Text(text string) Step {
	return stepFunc(func(r *reply) { r.stream(text, func(piece string) object { return object{"content": piece} }) })
}

// Reasoning streams part of the reasoning.
func Reasoning(text string) Step {
	return stepFunc(func(r *reply) {
		r.stream(text, func(piece string) object { return object{"reasoning_content": piece} })
	})
}

// Call streams a tool call. Its arguments are sent as given, so they may be broken.
func Call(name, args string) Step {
	return stepFunc(func(r *reply) {
		index := r.calls
		r.calls++
		id := fmt.Sprintf("call_%d_%d", r.number, r.calls)
		r.choice(object{"tool_calls": []object{{"index": index, "id": id, "type": "function", "function": object{"name": name, "arguments": ""}}}}, nil)
		r.stream(args, func(piece string) object {
			return object{"tool_calls": []object{{"index": index, "function": object{"arguments": piece}}}}
		})
	})
}

// Finish sets the finish reason, such as "length".
func Finish(reason string) Step {
	return stepFunc(func(r *reply) { r.finish = reason })
}

// Usage sets the counts of tokens that the reply ends with.
func Usage(input, output int) Step {
	return stepFunc(func(r *reply) { r.input, r.output = input, output })
}

// Raw sends bytes as they are.
func Raw(data string) Step {
	return stepFunc(func(r *reply) { r.send(data) })
}

// End ends the body in good order, but with no finish reason or [DONE].
func End() Step {
	return stepFunc(func(r *reply) { r.ended = true })
}

// Cut drops the connection.
func Cut() Step {
	return stepFunc(func(*reply) { panic(http.ErrAbortHandler) })
}

// Header sets a header of the response. It must come first.
func Header(name, value string) Step {
	return stepFunc(func(r *reply) { r.w.Header().Set(name, value) })
}

// Fail ends the reply with an error: an HTTP one, or once something has been sent, a chunk.
func Fail(status int, message string) Step {
	return stepFunc(func(r *reply) {
		r.ended = true
		if r.began {
			r.event(object{"error": object{"message": message, "code": status}})
		} else {
			refuse(r.w, status, message)
		}
	})
}

// A Hold is a step that pauses one reply until it is released, or the client hangs up.
type Hold struct {
	t                            testing.TB
	release                      sync.Once
	reached, released, abandoned chan struct{}
}

// Hold makes a hold, to be placed in one reply.
func (m *Model) Hold() *Hold {
	return &Hold{t: m.t, reached: make(chan struct{}), released: make(chan struct{}), abandoned: make(chan struct{})}
}

func (h *Hold) play(r *reply) {
	close(h.reached)
	select {
	case <-h.released:
	case <-r.gone:
		r.ended = true
		close(h.abandoned)
	}
}

// Release lets the reply go on. It may be called before the hold is reached.
func (h *Hold) Release() { h.release.Do(func() { close(h.released) }) }

// WaitReached waits until the steps before the hold have been sent.
func (h *Hold) WaitReached() {
	h.t.Helper()
	if !channel.WaitFor(h.reached, timeout) {
		h.t.Fatal("the reply never reached its hold")
	}
}

// WaitAbandoned waits until the client has hung up on the held reply.
func (h *Hold) WaitAbandoned() {
	h.t.Helper()
	if !channel.WaitFor(h.abandoned, timeout) {
		h.t.Fatal("the client never hung up on the held reply")
	}
}

// An object prints as JSON.
type object map[string]any

func (o object) String() string {
	data, _ := json.Marshal(o) // it holds only plain values
	return string(data)
}

// A reply is a script being played.
type reply struct {
	w      http.ResponseWriter
	gone   <-chan struct{}
	model  string
	number int // of the request

	began, ended  bool
	calls         int
	finish        string
	input, output int
}

func (r *reply) play(steps []Step) {
	for _, step := range steps {
		if step.play(r); r.ended {
			return
		}
	}
	usual := "stop"
	if r.calls > 0 {
		usual = "tool_calls"
	}
	r.choice(object{}, cmp.Or(r.finish, usual))
	r.event(object{"choices": []object{}, "usage": object{"prompt_tokens": r.input, "completion_tokens": r.output}})
	r.send("data: [DONE]\n\n")
}

func (r *reply) stream(text string, delta func(piece string) object) {
	for piece := range slices.Chunk([]rune(text), deltaSize) {
		r.output++
		r.choice(delta(string(piece)), nil)
	}
}

func (r *reply) choice(delta object, finish any) {
	r.event(object{"object": "chat.completion.chunk", "model": r.model, "choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (r *reply) event(data object) { r.send("data: " + data.String() + "\n\n") }

func (r *reply) send(data string) {
	if !r.began && r.w.Header().Get("Content-Type") == "" {
		r.w.Header().Set("Content-Type", "text/event-stream")
	}
	r.began = true
	fmt.Fprint(r.w, data)
	_ = http.NewResponseController(r.w).Flush() // a client may hang up at any time
}
