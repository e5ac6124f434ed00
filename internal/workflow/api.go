package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/copane/copane/internal/store"
)

// Meta is what a script says of itself.
type Meta struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	WhenToUse   string `json:"when_to_use,omitempty"`
	Version     string `json:"version,omitempty"`
}

// A Script is a workflow file that has passed its checks.
type Script struct {
	Path string // absolute
	Meta Meta
}

// Load reads and checks a script. Its errors give file and line.
func Load(path string) (*Script, error) { return nil, errors.ErrUnsupported }

// Find loads the script at a path, or the one of that name in dir/.copane/workflows (NAME.star).
func Find(dir, nameOrPath string) (*Script, error) { return nil, errors.ErrUnsupported }

// Names lists the scripts in dir/.copane/workflows, without loading them.
func Names(dir string) []string { return nil }

// An Engine starts runs and reads their records.
type Engine struct{ DB *store.DB }

// Options are those of one attempt.
type Options struct {
	Host    Host
	Timeout time.Duration // zero for 30 minutes
	// Notify is called from any goroutine, and must be quick. It may take a snapshot.
	Notify func(Event)
}

// A Request is a new run.
type Request struct {
	Script *Script
	ID     string          // empty to have one made
	Dir    string          // the working folder
	Args   json.RawMessage // an object, or nil
}

// A Resumption is a further attempt at a run. The script is read again.
type Resumption struct {
	ID        string
	Dir       string // must be the run's
	FromStage string
	File      string // where the script is now, if it has moved
}

// Start begins a run, which ends as Cancelled if ctx does. An error is a refusal, and leaves nothing behind.
func (e Engine) Start(ctx context.Context, request Request, options Options) (*Run, error) {
	return nil, errors.ErrUnsupported
}

// Continue is Start for a run that exists.
func (e Engine) Continue(ctx context.Context, resumption Resumption, options Options) (*Run, error) {
	return nil, errors.ErrUnsupported
}

// List returns the runs of a folder, or with "" of all, newest first, without their stages, agents and log.
func (e Engine) List(dir string) ([]Snapshot, error) { return nil, errors.ErrUnsupported }

// Show returns a run as recorded, whichever process runs it.
func (e Engine) Show(id string) (Snapshot, error) { return Snapshot{}, errors.ErrUnsupported }

// Signal sends a run a signal, or the reply to a question, from any process.
// text is as the user typed it. One that is not awaited yet is kept until it is.
func (e Engine) Signal(id, name, text string) error { return errors.ErrUnsupported }

// A Run is an attempt in this process.
type Run struct{}

// Snapshot is cheap, and never waits for the script.
func (r *Run) Snapshot() Snapshot { return Snapshot{} }

// Cancel asks the attempt to end.
func (r *Run) Cancel() {}

// Wait returns the last snapshot, once the ending is recorded and the agents are closed.
func (r *Run) Wait() Snapshot { return Snapshot{} }
