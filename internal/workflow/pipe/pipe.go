// Package pipe lets two processes call each other's functions over a pair of pipes. Unlike net/rpc, either side may
// call, and a call that is cancelled still waits for its result, so that nothing is left running or open unseen.
package pipe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/jsonfmt"
)

// ErrClosed is the error of a call that the other side can no longer answer.
var ErrClosed = errors.New("the other process has ended")

// A message is a call if it has a method, a request to cancel one if it says so, and otherwise a reply.
type message struct {
	ID     int             `json:"id"`
	Method string          `json:"method,omitempty"`
	Cancel bool            `json:"cancel,omitempty"`
	Body   json.RawMessage `json:"body,omitempty"`
	Error  string          `json:"error,omitempty"`
}

type handler func(context.Context, json.RawMessage) (json.RawMessage, error)

// A Conn is one side. Its handlers must be set before Serve.
type Conn struct {
	// MaxUnanswered is the most bytes that the calls of this side may hold at a time. Zero is no limit.
	MaxUnanswered int

	input    io.Reader
	handlers map[string]handler
	closed   chan struct{}
	handling sync.WaitGroup

	writing sync.Mutex
	output  io.Writer

	mu         sync.Mutex
	lastID     int
	unanswered int
	replies    map[int]chan message
	cancels    map[int]context.CancelFunc
}

// New returns one end of a connection, with no handlers yet.
func New(input io.Reader, output io.Writer) *Conn {
	return &Conn{
		input: input, output: output, handlers: map[string]handler{}, closed: make(chan struct{}),
		replies: map[int]chan message{}, cancels: map[int]context.CancelFunc{},
	}
}

// A Method names a function with its argument and result, which travel as JSON. Of an error, only the text does.
type Method[In, Out any] string

// Handle answers the method's calls, each on its own goroutine. The result is sent even beside an error.
func (m Method[In, Out]) Handle(c *Conn, fn func(context.Context, In) (Out, error)) {
	c.handlers[string(m)] = func(ctx context.Context, body json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, err
		}
		out, failure := fn(ctx, in)
		body, err := jsonfmt.Marshal(out)
		return body, errors.Join(failure, err)
	}
}

// Call runs the method on the other side. The end of ctx ends the context there.
func (m Method[In, Out]) Call(ctx context.Context, c *Conn, in In) (out Out, err error) {
	body, err := jsonfmt.Marshal(in)
	if err != nil {
		return out, err
	}
	reply, err := c.call(ctx, string(m), body)
	if reply.Body != nil {
		err = json.Unmarshal(reply.Body, &out)
	}
	switch {
	case reply.Error == "":
		return out, err
	case ctx.Err() != nil:
		return out, ctx.Err()
	}
	return out, errors.New(reply.Error)
}

func (c *Conn) call(ctx context.Context, method string, body json.RawMessage) (message, error) {
	size, replied := len(body), make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.replies[id] = replied
	c.unanswered += size
	tooLarge := c.MaxUnanswered > 0 && c.unanswered > c.MaxUnanswered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.replies, id)
		c.unanswered -= size
	}()
	if tooLarge {
		return message{}, fmt.Errorf("over %d MB are passed at a time: keep long text in a file", c.MaxUnanswered>>20)
	}
	c.send(message{ID: id, Method: method, Body: body})
	defer context.AfterFunc(ctx, func() { c.send(message{ID: id, Cancel: true}) })()
	select {
	case reply := <-replied:
		return reply, nil
	case <-c.closed:
	}
	if len(replied) > 0 {
		return <-replied, nil
	}
	return message{}, ErrClosed
}

func (c *Conn) send(m message) {
	line := append(jsonfmt.Raw(m), '\n')
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = c.output.Write(line) // Serve notices that the other side has gone
}

// Serve reads until the input ends. Then it fails the calls that wait, and cancels the handlers that run.
func (c *Conn) Serve() {
	ctx, cancel := context.WithCancel(context.Background())
	defer close(c.closed)
	defer cancel()
	for decoder := json.NewDecoder(c.input); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return
		}
		c.receive(ctx, m)
	}
}

// Wait returns once Serve and every handler have.
func (c *Conn) Wait() {
	<-c.closed
	c.handling.Wait()
}

func (c *Conn) receive(ctx context.Context, m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case m.Method != "":
		ctx, c.cancels[m.ID] = context.WithCancel(ctx)
		crash.GoIn(&c.handling, func() { c.answer(ctx, m) })
	case m.Cancel && c.cancels[m.ID] != nil:
		c.cancels[m.ID]()
	case !m.Cancel && c.replies[m.ID] != nil:
		c.replies[m.ID] <- m
	}
}

func (c *Conn) answer(ctx context.Context, call message) {
	reply := message{ID: call.ID}
	err := fmt.Errorf("there is no method %s", call.Method)
	if handle := c.handlers[call.Method]; handle != nil {
		reply.Body, err = handle(ctx, call.Body)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	c.mu.Lock()
	c.cancels[call.ID]()
	delete(c.cancels, call.ID)
	c.mu.Unlock()
	c.send(reply)
}
