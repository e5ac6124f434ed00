package session

import (
	"context"

	"github.com/copane/copane/surfaces"
)

// A Runner serves one model reply. It keeps no state and runs no tool.
type Runner interface {
	// Run streams the reply to emit and returns how it ended. An error means
	// that the reply is not whole: its text stays, and its calls never run.
	// The error's text is shown to the user, so it names the next step.
	Run(ctx context.Context, request Request, emit func(Delta)) (Reply, error)
}

// A Request is everything that a model is given. Every call in Messages is
// followed by its result, and none of them is local.
type Request struct {
	Instructions string
	Tools        []surfaces.Tool
	Messages     []Message
}

// A Delta is the next piece of a reply.
type Delta struct {
	Text      string
	Reasoning string
	// Calling names the tool whose arguments are now arriving.
	Calling string
}

// A Reply is the end of a stream.
type Reply struct {
	Model     string
	Stop      Stop
	ToolCalls []ToolCall
	Usage     *Usage
}

// A Stop is why the model stopped.
type Stop string

// StopLength means that the provider cut the reply short.
const (
	StopEnd     Stop = "end"
	StopToolUse Stop = "toolUse"
	StopLength  Stop = "length"
)

// A Store keeps one conversation. Its methods are called one at a time, away
// from the turn, and a call that failed is made again later.
type Store interface {
	// Save writes these messages, by their index in the transcript, and drops
	// any at length or beyond. It does all of that or nothing.
	Save(messages map[int]Message, length int) error
}
