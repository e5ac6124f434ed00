// Package workflow runs Starlark scripts that direct several agents, and
// records them so that a run can be continued. It reaches the outside only
// through a [Host].
//
// A script's code runs only in a process of its own. There, a runner does the
// attempt. In copane, a [Run] holds the record and the host for it.
//
// Each branch of a script is a goroutine, and holds the attempt's interpreter
// lock except while it waits. Starlark cannot catch an error, so the first one
// in any branch ends the whole attempt.
package workflow

import (
	"context"
	"encoding/json"

	"github.com/copane/copane/session"
)

// A Host performs an attempt's side effects. Its methods are called from many goroutines, and return soon after their
// context ends. An error fails the attempt.
type Host interface {
	// OpenAgent starts a fresh conversation. ctx bounds only the opening.
	OpenAgent(ctx context.Context, spec AgentSpec) (Agent, error)
	// OpenSandbox enforces the whole spec or fails.
	OpenSandbox(ctx context.Context, spec SandboxSpec) (Sandbox, error)
	// Exec runs a shell line. One that exits non-zero or is denied is a result.
	Exec(ctx context.Context, command Command) (CommandResult, error)
	// Decide puts closed questions to a model.
	Decide(ctx context.Context, decision Decision) (Verdict, error)
}

// An AgentSpec is what ctx.agent asks for. Only Key is always set.
type AgentSpec struct {
	Key          string // unique in the attempt; "call/key" inside a call
	Definition   string
	Model        string
	Instructions string // added to the system prompt
	Sandbox      Sandbox
}

// An Agent is one conversation. It gets one turn at a time.
type Agent interface {
	// Turn sends a prompt, and returns the last reply's text once the agent is idle.
	Turn(ctx context.Context, turn Turn) (string, error)
	// Usage is the total so far. It must be quick, and safe during a turn.
	Usage() session.Usage
	// Conversation is the id of its transcript. It must be quick too.
	Conversation() string
	// Close is called once, with no turn running.
	Close()
}

// A Turn is a prompt, with the tools that the agent has for this turn only.
// They need no approval.
type Turn struct {
	Prompt string
	Tools  []Tool
}

// The names of the tools that a [Turn] can have.
const (
	SubmitTool  = "submit_answer"
	MessageTool = "send_message"
)

// A Tool checks its own params. Its text or its error goes back to the model.
type Tool struct {
	Name, Description string
	Input             json.RawMessage                              // JSON Schema of an object
	Run               func(params json.RawMessage) (string, error) `json:"-"`
}

// A TurnError is an error of [Agent.Turn] with details of how it failed.
type TurnError struct {
	Reason    string
	Blocked   bool // it needs a person
	Retryable bool
}

func (e *TurnError) Error() string { return e.Reason }

// A SandboxSpec is what ctx.sandbox or an inline dict asks for. Paths are as
// the script wrote them. Network holds valid, lower-case domains.
type SandboxSpec struct {
	Key       string   `json:"-"` // empty if inline
	Cwd       string   `json:"cwd,omitempty"`
	Provider  string   `json:"provider,omitempty"`
	Image     string   `json:"image,omitempty"`
	Read      []string `json:"read,omitempty"`
	Write     []string `json:"write,omitempty"`
	Network   []string `json:"network,omitempty"`
	Sockets   []string `json:"sockets,omitempty"`
	WebSearch bool     `json:"web_search,omitempty"`

	AllowLocalBinding bool `json:"allowLocalBinding,omitempty"`
}

// A Sandbox is the host's own value, and comes back to it in an [AgentSpec] or
// a [Command]. It is closed with the attempt, after the agents, or with its
// command if it is that one's alone.
type Sandbox interface {
	Provider() string
	Close()
}

// A Command is what ctx.exec asks for.
type Command struct {
	Line    string
	Sandbox Sandbox // nil for none
}

// A CommandResult is how a command ended.
type CommandResult struct {
	Code   int
	Output string
	Cut    bool   // Output lacks its start
	Denied string // why it was not run, if it was not
}

// A Decision is what ctx.decide asks: independent questions about one state.
type Decision struct {
	Key, Model, State string
	Questions         []Question
}

// A Question is closed: its answer is one of its options.
type Question struct {
	Name, Instructions string
	Type               string   // "choice", "score" (lowest first) or "yes-no" (options "yes", "no")
	Options            []Option // at least one
}

// An Option is one possible answer.
type Option struct{ Name, Description string }

// A Verdict answers a [Decision]. Usage is valid even with an error.
type Verdict struct {
	Answers []Answer // one for each question, in order
	Usage   session.Usage
}

// AddUsage adds the usage of one more request.
func (v *Verdict) AddUsage(used session.Usage) { v.Usage = add(v.Usage, used, 1) }

// An Answer picks an option.
type Answer struct {
	Option string
	// Probabilities has one for each option, or is nil if the provider gives none.
	Probabilities []float64
}
