package backend

import (
	"context"

	"github.com/copane/copane/config"
	"github.com/copane/copane/surfaces"
)

// A Server is a place that may have models. With a model in its profile, it is a saved choice.
type Server struct {
	Name   string
	Detail string
	// Steps is set on one that cannot be used yet, and tells the user how to set it up.
	Steps string
	config.Profile
}

// Models is the choice of model.
type Models interface {
	// Current is what answers now. Its Model is empty while there is nothing.
	Current() Server
	// Servers lists the saved profiles, the services and agents that are at hand,
	// the usual local servers, and last the services and agents that are not set up.
	Servers() []Server
	List(context.Context, Server) ([]string, error)
	// Test asks the server's model for a word.
	Test(context.Context, Server) error
	// Use makes it the model from now on, and saves the choice.
	Use(Server) error
}

// Agents are the definitions that a conversation can be held with, and what they have proposed.
type Agents interface {
	// Current is the zero value without a definition.
	Current() Agent
	List() []Agent
	// Review returns what the user must read before a definition is used, and
	// what accepts exactly that. Both are empty if nothing is left to accept.
	Review(ref string) (plan string, accept func() error, err error)
	// Use starts a conversation with a definition, or with "" the usual agent.
	Use(ref string) error

	// Cards returns the proposals that wait, and Decide answers one.
	Cards() []surfaces.Card
	Decide(cardID string, decision surfaces.Decision)
}

// An Agent is a definition as it is listed.
type Agent struct {
	Ref, Name, Detail string
	// Refusal is why it cannot run, and Unaccepted that a review would mend it.
	Refusal    error
	Unaccepted bool
}
