package session

import (
	"time"

	"github.com/copane/copane/surfaces"
)

// Status is how a session stands at one moment.
type Status struct {
	Running bool
	Started time.Time // of the running turn, or the last one
	Activity

	Ended int    // turns finished so far
	Last  Ending // of the latest of them
	Error string // why it failed
	// Unsent is the message of a turn that failed before the model said
	// anything. It is no longer part of what is sent, so it can be given back.
	Unsent *Message

	Usage  Usage // of the latest reply that reported any; after a compaction, an estimate
	Total  Usage // of the whole conversation
	Window int   // the model's, in tokens; zero while unknown
	// SaveError is set while the store refuses writes.
	SaveError error
}

// Activity is what a running turn is doing.
type Activity struct {
	Phase    Phase
	Tool     string // being written or run
	CallID   string // being run
	Progress surfaces.Progress
	Retry    *Retry // the latest, until the reply begins
}

// A Phase is a part of a step.
type Phase int

// The phases, in the order of a step.
const (
	PhaseWaiting Phase = iota // for the first of a reply
	PhaseThinking
	PhaseWriting
	PhaseCalling // a call's arguments are arriving
	PhaseActing
	PhaseCompacting
)

// An Ending is how a turn ended.
type Ending int

// Failed includes a reply that the provider cut short.
const (
	Done Ending = iota
	Failed
	Stopped
)

// An Event says that the session changed. At most one field is set; with none,
// look at the status, the cards or the transcript.
type Event struct {
	Delta     *Delta      // a piece of the reply
	Reply     *Message    // a reply that has ended
	Call      *ToolCall   // a call that begins
	Result    *ToolResult // of a call that has ended
	Compacted bool        // a summary was added
}

func (s *Status) count(usage *Usage) {
	if usage != nil {
		s.Usage = *usage
		s.Total.add(usage)
	}
}

func (u *Usage) add(more *Usage) {
	if more == nil {
		return
	}
	u.Input, u.Output, u.Cached = u.Input+more.Input, u.Output+more.Output, u.Cached+more.Cached
	if more.Cost != nil {
		sum := *more.Cost
		if u.Cost != nil {
			sum += *u.Cost
		}
		u.Cost = &sum
		u.CostEstimated = u.CostEstimated || more.CostEstimated
	}
}
