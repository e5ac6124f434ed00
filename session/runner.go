package session

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/copane/copane/surfaces"
)

// A Runner serves one model reply. It keeps no state and runs no tool.
//
// An agent that has a loop and a history of its own can be one too. It says so
// with a method KeepsHistory(), and the session then never compacts.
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
	// Break ends the text so far as a message of its own, as when a runner that
	// is an agent itself stops to act.
	Break bool
	// Retry says that the request failed before any text, and will be made again.
	Retry *Retry
	// Warning is for the user, such as that the model cannot see an image.
	Warning string
}

// A Retry is a wait before another attempt.
type Retry struct {
	Attempt, Of int       // which one comes next, and how many there may be
	At          time.Time // when
	Cause       string    // why the last one failed
}

// ErrOverflow matches the error of a request that is larger than the model's
// window. If that error has a method ContextWindow() int, the session learns the size from it.
var ErrOverflow = errors.New("the conversation is larger than the model's window")

// ErrRefused matches the error of a request that may have been refused for
// something that it held. The session then tries it without its newest parts.
var ErrRefused = errors.New("the server refused the request")

// A Reply is the end of a stream.
type Reply struct {
	Model     string
	Stop      StopReason
	ToolCalls []ToolCall
	Usage     *Usage
	Extra     json.RawMessage // for Message.Extra
	Window    int             // the model's context window in tokens, if the server has said
	// PromptCut says that the server read only Window tokens of a longer request, without refusing it.
	// The session sets such a reply aside, and asks again with less.
	PromptCut bool
}

// A StopReason is why the model stopped.
type StopReason string

// StopLength means that the provider cut the reply short.
const (
	StopEnd     StopReason = "end"
	StopToolUse StopReason = "toolUse"
	StopLength  StopReason = "length"
)

// A Store keeps one conversation. Its methods are called one at a time, away
// from the turn, and a call that failed is made again later.
type Store interface {
	// Save writes these messages, by their index in the transcript, and drops
	// any at length or beyond. It does all of that or nothing.
	Save(messages map[int]Message, length int) error
}
