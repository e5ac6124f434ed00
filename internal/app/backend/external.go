package backend

import (
	"context"

	"github.com/copane/copane/composer"
)

// External is an agent that runs its own loop and tools, in a model's place.
type External interface {
	State() ExternalState
	// Models starts the agent if it is not running. UseModel takes the id of one of them.
	Models(context.Context) ([]ExternalModel, error)
	UseModel(ctx context.Context, id string) error
	// Commands are the agent's slash commands. There are none until it has started.
	Commands() []composer.Command
}

// ExternalState is what an external agent has said of itself.
type ExternalState struct {
	Started bool
	Control Control
	// NoPlanMode is set once the agent is known to have none.
	NoPlanMode bool
	// Model is the name of the one in use, or "".
	Model string
}

// Control is how far the user's mode holds for an external agent.
type Control int

// Only ControlGate means that edits and commands come to the gate.
const (
	ControlPending Control = iota // the agent has yet to take the mode
	ControlGate                   // it is in a mode that asks
	ControlEdits                  // it is in such a mode, but has run a command without asking
	ControlOwnPlan                // it is in its plan mode, but has no mode that asks
	ControlNone                   // it has no such mode, or has edited without asking
)

// An ExternalModel is a model that an external agent offers.
type ExternalModel struct {
	ID, Name, Detail string
	Current          bool
}
