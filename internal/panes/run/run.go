// Package run is the Run pane: the commands that the user and the agent have
// started, and what they printed.
package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

const (
	maxAlive    = 16
	maxFinished = 20
	// redrawEvery spaces the frames that output asks for.
	redrawEvery = 30 * time.Millisecond
)

// A State is how far a job has come.
type State string

// A job that has Exited may still have failed: see Job.Exit.
const (
	Running  State = "running"
	Exited   State = "exited"
	Stopped  State = "stopped"
	TimedOut State = "timed out"
)

// A Job is one command, as it was at one moment.
type Job struct {
	ID      string        `json:"id"`
	Command string        `json:"command"`
	ByUser  bool          `json:"byUser,omitempty"`
	State   State         `json:"state"`
	Exit    int           `json:"exit,omitempty"` // 128+n after signal n, as a shell counts
	Started time.Time     `json:"started"`
	Took    time.Duration `json:"took"`
	// Lingering says that the command has exited, and left a process running.
	Lingering bool `json:"-"`
}

// Alive reports whether there is anything left to stop.
func (j Job) Alive() bool { return j.State == Running || j.Lingering }

// Succeeded reports whether the job exited with status 0.
func (j Job) Succeeded() bool { return j.State == Exited && j.Exit == 0 }

// Status is the state in a word or two: "running", "exit 1".
func (j Job) Status() string {
	if j.State == Exited {
		return "exit " + strconv.Itoa(j.Exit)
	}
	return string(j.State)
}

// Duration is how long the job ran, or has run: "0.4s", "12s", "3m07s".
func (j Job) Duration() string {
	took := j.Took
	if j.State == Running {
		took = time.Since(j.Started)
	}
	switch seconds := int(took.Seconds()); {
	case seconds < 10 && j.State != Running:
		return fmt.Sprintf("%.1fs", took.Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

type job struct {
	mu  sync.Mutex
	Job // its outcome changes under mu
	// pane is the one that lists the job now.
	pane atomic.Pointer[Run]

	log     *log
	guarded []string // the guarded files that the command names
	stop    context.CancelFunc
	done    chan struct{} // closed when State leaves Running
	gone    chan struct{} // closed when the job is no longer alive
}

// Run holds the jobs of a workspace.
type Run struct {
	ws        *workspace.Workspace
	sandboxes *sandbox.Stack
	redrawDue atomic.Bool

	handingOver sync.Mutex // taken before mu

	mu     sync.Mutex
	jobs   []*job // oldest first
	shown  string
	lastID int
	closed bool
}

// New returns a pane with no jobs. Agents' commands run under sandboxes, which may be nil.
func New(ws *workspace.Workspace, sandboxes *sandbox.Stack) *Run {
	return &Run{ws: ws, sandboxes: sandboxes}
}

// Jobs returns the jobs, oldest first, and which of them the pane shows, or -1.
func (r *Run) Jobs() (jobs []Job, shown int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		jobs = append(jobs, j.state())
	}
	if shown = r.index(r.shown); shown < 0 {
		shown = len(jobs) - 1
	}
	return jobs, shown
}

// Show chooses the job whose output the pane shows.
func (r *Run) Show(id string) {
	r.update(func() { r.shown = id })
}

// Output returns what a job has printed so far.
func (r *Run) Output(id string) Output {
	j, err := r.find(id)
	if err != nil {
		return Output{}
	}
	return j.log.snapshot()
}

// Close ends every job, and waits until they are gone or have been killed.
func (r *Run) Close() {
	alive, _ := r.shut()
	for _, j := range alive {
		j.stop()
	}
	ctx, cancel := context.WithTimeout(context.Background(), proc.Grace+time.Second)
	defer cancel()
	for _, j := range alive {
		channel.Wait(ctx, j.gone)
	}
}

// shut lets no more jobs start. It returns those that are alive, less any that were handed over.
func (r *Run) shut() (alive []*job, lastID int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	gone := func(j *job) bool { return !j.state().Alive() || j.pane.Load() != r }
	return slices.DeleteFunc(slices.Clone(r.jobs), gone), r.lastID
}

func (r *Run) index(id string) int {
	return slices.IndexFunc(r.jobs, func(j *job) bool { return j.ID == id })
}

// find also takes an id without its letter.
func (r *Run) find(id string) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := r.index("j" + strings.TrimLeft(id, " #j")); i >= 0 {
		return r.jobs[i], nil
	}
	if len(r.jobs) == 0 {
		return nil, fmt.Errorf("there is no job %q: no command has been run", id)
	}
	var ids []string
	for _, j := range r.jobs {
		ids = append(ids, j.ID)
	}
	return nil, fmt.Errorf("there is no job %q; the jobs are %s", id, strings.Join(ids, ", "))
}

func (j *job) state() Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.Job
}

func (j *job) update(change func()) {
	j.mu.Lock()
	change()
	j.mu.Unlock()
	j.pane.Load().ws.Changed()
}

// admit lists a new job under the next id, and forgets the oldest finished ones.
func (r *Run) admit(j *job) error {
	r.handingOver.Lock()
	defer r.handingOver.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	finished := 0
	for _, old := range r.jobs {
		if !old.state().Alive() {
			finished++
		}
	}
	switch {
	case r.closed:
		// With this code, a gate that follows the user runs the command in the next chat.
		return &surfaces.Error{Code: surfaces.CodeSurfaceNotMounted, Message: "copane is closing"}
	case len(r.jobs)-finished >= maxAlive:
		return fmt.Errorf("%d jobs are running, which is the limit; stop one first", maxAlive)
	}
	r.jobs = slices.DeleteFunc(r.jobs, func(old *job) bool {
		drop := finished >= maxFinished && !old.state().Alive() && old.ID != r.shown
		if drop {
			finished--
		}
		return drop
	})
	r.lastID++
	j.ID = "j" + strconv.Itoa(r.lastID)
	j.pane.Store(r)
	r.jobs = append(r.jobs, j)
	if r.shown == "" {
		r.shown = j.ID
	}
	return nil
}

// present shows a job, as far as the one who asks may move the pane.
func (r *Run) present(j *job, byUser bool) {
	switch {
	case byUser:
		r.Show(j.ID)
		r.ws.Front(workspace.Run)
	case !r.ws.InUse(workspace.Run):
		r.Show(j.ID)
		r.ws.Reveal(workspace.Run)
	default:
		r.ws.Changed()
	}
}

func (r *Run) update(change func()) {
	r.mu.Lock()
	change()
	r.mu.Unlock()
	r.ws.Changed()
}

func (r *Run) redrawSoon() {
	if r.redrawDue.CompareAndSwap(false, true) {
		crash.After(redrawEvery, func() {
			r.redrawDue.Store(false)
			r.ws.Changed()
		})
	}
}
