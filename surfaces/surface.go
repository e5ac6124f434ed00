// Package surfaces lets a program declare what an agent may see and do, and
// passes every call through one gate. It follows the OUI protocol.
//
// A [Surface] lists actions and observations. A [Gate] holds the mounted
// surfaces and runs each [Request] the same way: is its turn current, are its
// params valid, is it approved, resolve attachments, run, report what changed.
//
// To let a model use a gate, offer it [Gate.Tools] and [Gate.Index], and pass
// its calls through [Gate.RequestFor] to [Gate.Do]; package session does that.
// To let another program use it, see package wire.
package surfaces

import (
	"context"
	"encoding/json"
)

// A Surface is one part of a program that an agent can use, such as a pane.
type Surface struct {
	ID           string // see [Gate.Mount] for its form
	Name         string // for people
	Description  string // for the model
	Actions      []Action
	Observations []Observation
	// Strict refuses a param that an action's schema does not list, in any object that has "properties".
	// Set it where handlers decode their params, as decoding drops the others without a word.
	Strict bool
}

// An Effect says what kind of thing an action changes.
type Effect string

// The first four effects change only what is shown. An action that declares no
// effect counts as a write.
const (
	EffectView        Effect = "view"
	EffectSelection   Effect = "selection"
	EffectNavigate    Effect = "navigate"
	EffectOpen        Effect = "open"
	EffectEdit        Effect = "edit"
	EffectFile        Effect = "file"
	EffectMutate      Effect = "mutate"
	EffectJob         Effect = "job"
	EffectTransaction Effect = "transaction"
)

// Writes reports whether the effect changes more than what is shown.
func (e Effect) Writes() bool {
	return e != EffectView && e != EffectSelection && e != EffectNavigate && e != EffectOpen
}

// An Action is one thing that the user or an agent can do on a surface.
// Exactly one of Run and Plan is set.
type Action struct {
	ID          string
	Title       string          // for people: the palette and help list the actions that have one
	Description string          // for the model
	Input       json.RawMessage // JSON Schema of the params
	Effect      Effect
	Confirm     bool // a write that needs approval
	Async       bool // Run may return a *Pending

	// Tool offers the action to the model under its own id. Other actions are
	// named in the index and reached through the tool "call".
	Tool bool

	// TakesMasks lets through params that hold a mask of the gate's [Filter]. The
	// action must put the real value back, or only show the text to someone.
	TakesMasks bool
	// ReturnsTypedText says that the result is the user's own words, which are not masked.
	ReturnsTypedText bool

	// AliasOf is the id under which the action is judged, if that is another,
	// so that a new name neither escapes a rule nor gains one.
	AliasOf string

	// Admit, if set, sees the params before the schema does, to refuse those
	// that would cost too much to check.
	Admit func(params json.RawMessage) error
	// ChecksParams says that the handler checks the params too, as another
	// program does. An Input that the gate cannot compile is then no fault.
	ChecksParams bool

	// Run serves an action whose params say all that it would do.
	Run Handler
	// Plan works out what a call would do, without doing it, so that the real
	// effect is what gets judged and shown.
	Plan func(ctx context.Context, call *Call) (Plan, error)
}

// A Handler does the work of an action, and returns once its surface has
// settled. The value is sent as JSON; a string reaches a model as plain text.
// It may return a value together with an error.
type Handler func(ctx context.Context, call *Call) (any, error)

// A Plan is a proposal and the means to carry it out.
type Plan struct {
	Proposal
	// Run is called once the proposal is allowed.
	Run Handler
	// Revise returns the params that do text instead: the new Change.After, or
	// with no Change, the new Text. Nil if the proposal cannot be edited.
	Revise func(text string) (json.RawMessage, error)
}

// A Proposal is what a call would do.
type Proposal struct {
	Summary string  // one short line, such as a path and its counts
	Needs   []Need  // what a policy judges
	Text    string  // shown whole: a command, a URL, or the effect in words
	Dir     string  // where Text would run
	Change  *Change // shown as a diff
	// Sandbox says in words what would confine Text as it runs, if anything would.
	Sandbox string
	// Granted are needs that the user has allowed elsewhere. A policy may deny them, but
	// does not ask about them, and a card does not list them.
	Granted []Need
	// Guessed says that Needs may be wrong or incomplete, so a policy must not allow the call for them.
	Guessed bool
}

// A Change is the text of a file before and after, with LF line endings.
type Change struct {
	Path          string
	Before, After string
}

// A Need is one permission that a call requires.
type Need struct {
	Access Access
	Target string
}

// An Access is a kind of permission.
type Access string

// The target of a read or write is an absolute path with its links resolved.
// That of a run is a shell line, and that of a fetch a URL.
const (
	AccessRead  Access = "read"
	AccessWrite Access = "write"
	AccessRun   Access = "run"
	AccessFetch Access = "fetch"
)

// Pending is what the handler of an async action returns for work that goes
// on. The caller gets Data at once, and a final result when Wait returns.
//
// Jobs of one action run side by side: a new one does not supersede the last.
// The observation "<surface>:<action>:status", which only "read" shows, holds
// the state of the newest job, and that of a few more under "earlier".
type Pending struct {
	Data any
	// Wait's context ends when the surface is unmounted, not with the turn.
	Wait Handler
	// OutlivesMount is for work that runs elsewhere, which unmounting does not end.
	// Wait's context then never ends, so Wait needs a limit of its own.
	OutlivesMount bool
}

// An Observation is part of a surface's state that an agent can read.
type Observation struct {
	ID          string
	Description string
	Schema      json.RawMessage // JSON Schema of the value, for peers; it is not checked
	// Value returns the current state, to be sent as JSON, or nil if there is
	// none. It must be quick, and safe to call from any goroutine.
	Value func() any
	// OnRequest keeps the value out of snapshots and reports of change. It is
	// still there for "read".
	OnRequest bool
	// Note goes with each "read" of the value, such as to say whose words it holds.
	Note string
}

// A File is an attachment that the gate resolved from its id.
type File struct {
	Name      string
	MediaType string
	Data      []byte
}
