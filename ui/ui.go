// Package ui is copane's terminal interface. The root model here routes input
// and lays out the screen; each pane draws itself in a package under internal.
package ui

import (
	"context"
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/workspace/desk"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/burst"
	"github.com/copane/copane/ui/internal/display"
	"github.com/copane/copane/ui/internal/setup"
)

// fps is how often Bubble Tea looks for modes and queries to write. Frames do not wait for it.
const fps = 30

// ErrTour is what Run returns when the user asks for the tour.
var ErrTour = errors.New("the user asked for the tour")

// Options are what the interface shows, and what it needs from further out.
type Options struct {
	Desk         *desk.Desk
	Settings     *config.Settings
	Models       Models
	Conversation Conversation
	Permissions  Permissions
	Attachments  Attachments
	// Agents may be nil.
	Agents Agents
	// Voice may be nil.
	Voice Voice
	// Prompts reads the user's own commands. It runs in the background, again and again.
	Prompts func() ([]composer.Command, []error)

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

// Models is the choice of model.
type Models = setup.Models

// A Server is one place to look for models.
type Server = setup.Server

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

// Run shows the interface until the user quits or ctx ends, and leaves the
// terminal as it found it.
func Run(ctx context.Context, options Options) error {
	m, err := newModel(options)
	if err != nil {
		return err
	}
	defer m.close()
	screen := display.New(os.Stdout)
	defer screen.Restore()
	program := screen.Program(m, tea.WithFPS(fps), tea.WithoutSignalHandler(), tea.WithInput(burst.Reader(os.Stdin)))

	forget := crash.Before(func() {
		program.Kill()
		screen.Restore()
	})
	done := make(chan struct{})
	crash.Go(func() { m.waker.deliver(ctx, done, program) })
	_, err = program.Run()
	close(done)
	forget() // after a panic elsewhere, this waits for the report and the exit
	if err == nil && m.wantsTour {
		return ErrTour
	}
	return err
}
