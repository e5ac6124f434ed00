// Package backend declares what the interface needs from further out. It is
// apart from package ui so that it can change between releases.
package backend

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/session"
)

// ErrTour is what the interface returns when the user asks for the tour.
var ErrTour = errors.New("the user asked for the tour")

// Options are what the interface shows, and what it needs from further out.
type Options struct {
	// Input and Output are the terminal.
	Input, Output *os.File

	Desk         *desk.Desk
	Settings     *config.Settings
	Models       Models
	Conversation Conversation
	Permissions  Permissions
	Attachments  Attachments
	// External returns the external agent in use, or nil. It may itself be nil.
	External func() *acp.Agent
	// Agents may be nil.
	Agents Agents
	// Voice may be nil.
	Voice Voice
	// Prompts reads the user's own commands. It runs in the background, again and again.
	Prompts func() ([]composer.Command, []error)
	// Room is composer.Options.Room.
	Room func(context.Context) (bytes int, known bool)

	// IsEveryday reports whether a shell line is known to delete and overwrite nothing. It may be nil.
	IsEveryday func(line string) bool

	// Sandbox names the sandbox in force in a few words, or returns "". It may be nil.
	Sandbox func() string

	// Attached files start out in the draft.
	Attached []session.Attachment
	// Held is the conversation that the user asked for, if another copane has it.
	Held string
	// Banner stays at the top of the screen, as the tour's does. It may be nil.
	// It is given the keys as they are bound, and the length of the queue.
	Banner func(keyOf func(id string) string, queued int) string
	// Shown is called in the background, once the first frame is drawn. It may be nil.
	Shown func()
	// Remarks are shown at the start.
	Remarks []string
}

// A SettingsError is what the interface returns for key bindings that cannot be used.
type SettingsError struct{ Err error }

func (e *SettingsError) Error() string { return e.Err.Error() }

// Permissions are what the user lets the agent do. No action reaches them.
type Permissions interface {
	Mode() string
	SetMode(string)
	Rules() []Rule
	// Allow keeps rules for the project, or else the conversation.
	Allow(rules []string, project bool) error
}

// A Rule is a permission as it is listed.
type Rule struct {
	Text, Scope string
	Revoke      func() error
}

// Attachments reads the files that travel with a message.
type Attachments interface {
	composer.Attacher
	File(ctx context.Context, abs string) (session.Attachment, error)
	Stream(ctx context.Context, name string, input io.Reader) (session.Attachment, error)
	// Dropped returns the files that a paste names, if it is nothing but their paths.
	Dropped(pasted string) []string
}
