// Package workflows is the Workflows pane: the runs that were started here, and
// the recorded ones that the user has asked to see. Starting, stopping and
// signalling are methods and not actions, so no agent can reach them.
package workflows

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/agent/acceptance"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

// mostRecorded is how many earlier runs the pane lists.
const mostRecorded = 20

// A Backend is what runs need from further out.
type Backend interface {
	// Workspace is that of the chat in front. The runs belong to the folder, and outlive a chat.
	Workspace() *workspace.Workspace
	Engine() workflow.Engine
	// Host serves one attempt, whose cards begin with name. changed hears of its agents' progress.
	Host(name string, changed func()) Host
	// Transcript returns an agent's conversation, live if it is still open.
	Transcript(conversation string) (*session.Session, error)
}

// A Host is closed once its attempt has ended.
type Host interface {
	workflow.Host
	Close()
}

// A Run is a run as the pane shows it.
type Run struct {
	workflow.Snapshot
	// Here says that the attempt is under way in this process.
	Here bool
	// Name is that of the workflow, with a number if another of its runs was under way.
	Name string
}

// Asks reports whether the run waits for the user.
func (r Run) Asks() bool {
	return slices.ContainsFunc(r.Awaited, func(a workflow.Awaited) bool { return !a.Optional })
}

// Caller is the name on the cards of one of a workflow's agents.
func Caller(runName, key string) string { return runName + "/" + key }

type entry struct {
	workflow.Snapshot
	name string
	live *workflow.Run // nil once it has ended
}

// Workflows holds the runs.
type Workflows struct {
	backend  Backend
	accepted *acceptance.Store
	stale    atomic.Bool
	running  sync.WaitGroup
	watched  atomic.Pointer[session.Session]

	launching sync.Mutex // taken before mu
	closed    bool

	mu      sync.Mutex
	entries []*entry // newest first
	runs    []Run
	version uint64
	ended   []Run // not yet told
}

// New returns a pane with no runs.
func New(backend Backend, accepted *acceptance.Store) *Workflows {
	return &Workflows{backend: backend, accepted: accepted}
}

// Runs returns the runs, newest first, and a number that changes when they do.
// The caller must not change them.
func (w *Workflows) Runs() ([]Run, uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stale.Swap(false) {
		w.runs = make([]Run, len(w.entries))
		for i, e := range w.entries {
			w.runs[i] = Run{Snapshot: e.Snapshot, Name: e.Workflow}
			if e.live != nil {
				w.runs[i] = Run{e.live.Snapshot(), true, e.name}
			}
		}
		w.version++
	}
	return w.runs, w.version
}

// Live counts the attempts that are under way here.
func (w *Workflows) Live() (n int) {
	runs, _ := w.Runs()
	for _, run := range runs {
		if run.Here {
			n++
		}
	}
	return n
}

// TakeEnded returns the runs that have ended since the last call.
func (w *Workflows) TakeEnded() []Run {
	w.mu.Lock()
	defer w.mu.Unlock()
	ended := w.ended
	w.ended = nil
	return ended
}

func (w *Workflows) changed() {
	w.stale.Store(true)
	w.backend.Workspace().Changed()
}

// Pin keeps agents' reading and running from covering the pane while any run is live. Call it for a new chat.
func (w *Workflows) Pin() { w.update(func() {}) }

func (w *Workflows) update(change func()) {
	w.mu.Lock()
	change()
	w.backend.Workspace().Pin(workspace.Workflows, slices.ContainsFunc(w.entries, func(e *entry) bool { return e.live != nil }))
	w.stale.Store(true)
	w.mu.Unlock()
	w.backend.Workspace().Changed()
}

// Launch accepts a plan's files for the user, and begins its attempt. It returns the run's id.
func (w *Workflows) Launch(plan Plan) (string, error) {
	if !plan.Accepted {
		if err := w.accepted.Add(acceptanceKind, plan.Sources.content()); err != nil {
			return "", err
		}
	}
	w.launching.Lock()
	defer w.launching.Unlock()
	if w.closed {
		return "", errors.New("copane is closing")
	}
	name := w.freeName(plan.Name())
	host := w.backend.Host(name, w.changed)
	run, err := plan.begin(w.backend.Engine(), workflow.Options{
		Host: host, Timeout: plan.timeout, Notify: func(string) { w.changed() },
		Admit: func(script *workflow.Script) error { return w.admit(plan, script) },
	})
	if err != nil {
		host.Close()
		return "", err
	}
	e := &entry{run.Snapshot(), name, run}
	id := e.ID
	w.update(func() {
		w.entries = slices.Insert(slices.DeleteFunc(w.entries, func(old *entry) bool { return old.ID == id }), 0, e)
	})
	crash.GoIn(&w.running, func() {
		last := run.Wait()
		host.Close()
		w.update(func() { e.Snapshot, e.live, w.ended = last, nil, append(w.ended, Run{Snapshot: last, Name: name}) })
	})
	w.backend.Workspace().Front(workspace.Workflows)
	return id, nil
}

// freeName tells a run from the others under way: cards show it.
func (w *Workflows) freeName(workflowName string) string {
	runs, _ := w.Runs()
	name := workflowName
	for n := 2; slices.ContainsFunc(runs, func(r Run) bool { return r.Here && r.Name == name }); n++ {
		name = fmt.Sprint(workflowName, "#", n)
	}
	return name
}

// Recall reads this folder's latest runs from the store, and returns how many the pane now has.
func (w *Workflows) Recall() (count int, err error) {
	engine := w.backend.Engine()
	listed, err := engine.List(w.backend.Workspace().Dir)
	if err != nil {
		return 0, err
	}
	var recorded []*entry
	for _, brief := range listed[:min(len(listed), mostRecorded)] {
		whole, unread := engine.Show(brief.ID)
		err = errors.Join(err, unread)
		if unread == nil {
			recorded = append(recorded, &entry{Snapshot: whole})
		}
	}
	w.update(func() {
		for _, e := range recorded {
			switch i := slices.IndexFunc(w.entries, func(known *entry) bool { return known.ID == e.ID }); {
			case i < 0:
				w.entries = append(w.entries, e)
			case w.entries[i].live == nil:
				w.entries[i] = e
			}
		}
		count = len(w.entries)
	})
	return count, err
}

// Stop ends a run's attempt. Its finished stages are kept.
func (w *Workflows) Stop(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, e := range w.entries {
		if e.ID == id && e.live != nil {
			e.live.Cancel()
		}
	}
}

// Signal sends a run a signal or a reply, as the user typed it.
func (w *Workflows) Signal(id, name, text string) error {
	return w.backend.Engine().Signal(id, name, text)
}

// Transcript returns the conversation of a run's agent.
func (w *Workflows) Transcript(agent workflow.AgentState) (*session.Session, error) {
	return w.backend.Transcript(agent.Conversation)
}

// Watch says which transcript is on screen, if any.
func (w *Workflows) Watch(talk *session.Session) { w.watched.Store(talk) }

// TranscriptChanged says that an agent's transcript has grown. Only the one on screen costs a frame.
func (w *Workflows) TranscriptChanged(talk *session.Session) {
	if w.watched.Load() == talk {
		w.backend.Workspace().Changed()
	}
}

// StopAll stops every attempt for good, and returns those that it stopped.
func (w *Workflows) StopAll() []Run {
	w.launching.Lock()
	defer w.launching.Unlock()
	w.mu.Lock()
	w.closed, w.ended = true, nil
	for _, e := range w.entries {
		if e.live != nil {
			e.live.Cancel()
		}
	}
	w.mu.Unlock()
	w.running.Wait()
	return w.TakeEnded()
}

// Took is the time from start to end, or to now, in whole seconds.
func Took(start, end time.Time) time.Duration {
	if end.IsZero() {
		end = time.Now()
	}
	return max(end.Sub(start), 0).Truncate(time.Second)
}
