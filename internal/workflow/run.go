package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"github.com/copane/copane/internal/crash"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

const (
	keptLines = 200
	// unwindTime is how long an attempt that is over waits for a built-in or a host to return.
	unwindTime = 5 * time.Second
)

var errEnded = errors.New("the attempt has ended")

// A Run is an attempt in this process. Its locks nest in this order: the
// interpreter's, the post's, saving, mu.
type Run struct {
	*interpreter
	host     Host
	notify   func(Event)
	admit    func(*Script) error
	script   *Script
	id, dir  string
	attempt  int
	previous Snapshot
	from     string
	post     post
	mail     mailbox
	unsaved  chan struct{}
	done     chan struct{}

	// Under the interpreter's lock.
	entered  []string // stages, in order
	started  bool     // the start point is reached
	branches int      // of every parallel that is under way
	onces    map[string]*once
	counts   map[string]int // of signals without an id

	saving   sync.Mutex
	held     *store.HeldRun
	released bool
	results  map[string]result

	mu         sync.Mutex
	state      Snapshot
	agents     []*agent // as in state.Agents
	sandboxes  []Sandbox
	progress   []*Progress
	operations []operation
	decided    session.Usage
	before     session.Usage // the total when the open stage began
}

func newRun(held *store.HeldRun, options Options) *Run {
	r := &Run{
		host: options.Host, notify: options.Notify, admit: options.Admit, held: held,
		unsaved: make(chan struct{}, 1), done: make(chan struct{}),
		onces: map[string]*once{}, counts: map[string]int{}, results: map[string]result{},
	}
	r.post.run = r
	return r
}

func (r *Run) begin(ctx context.Context, timeout time.Duration) error {
	s := &r.state
	s.Workflow, s.File, s.Status, s.Started = r.script.Meta.Name, r.script.Path, Running, time.Now()
	s.Deadline = s.Started.Add(timeout)
	r.id, r.dir, r.attempt = s.ID, s.Dir, s.Attempt
	if err := r.save(*s); err != nil {
		return err
	}
	// Whatever the caller's cause, the attempt is cancelled.
	own, cancel := context.WithDeadlineCause(context.WithoutCancel(ctx), s.Deadline, deadlineError(s.Deadline))
	r.interpreter = newInterpreter(own)
	r.print = r.logLine
	if ctx.Err() != nil {
		r.Cancel()
	}
	unlink := context.AfterFunc(ctx, r.Cancel)
	args := s.Args
	crash.Go(r.keepSaved)
	crash.Go(func() {
		defer cancel()
		defer unlink()
		r.supervise(args)
	})
	return nil
}

// Cancel asks the attempt to end.
func (r *Run) Cancel() { r.cancel(context.Canceled) }

// Wait returns the last snapshot, once the ending is recorded and the agents are closed.
func (r *Run) Wait() Snapshot {
	<-r.done
	return r.Snapshot()
}

// supervise ends the attempt even if the script is stuck where it cannot be interrupted.
func (r *Run) supervise(args json.RawMessage) {
	returned, closed := make(chan json.RawMessage, 1), make(chan struct{})
	crash.Go(func() {
		defer close(closed)
		root := &scope{ctx: r.ctx, frame: newFrame("", r.script), extent: &extent{r.ctx}}
		r.branch(root, func(*starlark.Thread) error {
			value, err := r.runScript(r.script, args)
			if err != nil {
				return err
			}
			if err = r.conclude(); err == nil {
				returned <- value
			}
			return err
		})
		r.cancel(errEnded)
		r.post.stopAll(nil)
	})
	<-r.ctx.Done()
	select {
	case <-closed:
	case <-time.After(unwindTime):
	}
	select {
	case value := <-returned:
		r.finish(value, nil)
	default:
		r.finish(nil, cmp.Or(r.failure.Load(), &failure{err: context.Cause(r.ctx)}))
	}
}

func (r *Run) runScript(script *Script, args json.RawMessage) (json.RawMessage, error) {
	if r.admit != nil {
		if err := r.admit(script); err != nil {
			return nil, err
		}
	}
	globals, err := script.program.Init(r.here.thread, predeclared())
	if err != nil {
		return nil, err
	}
	return r.runFunction(globals["run"], args)
}

// runFunction calls a workflow's function, and waits for the replies that are still owed.
func (r *Run) runFunction(fn starlark.Value, args json.RawMessage) (json.RawMessage, error) {
	given, err := fromJSON(args)
	if err != nil {
		return nil, err
	}
	value, err := starlark.Call(r.here.thread, fn, starlark.Tuple{contextValue{run: r}, given}, nil)
	if err != nil {
		return nil, err
	}
	data, err := toJSON(value)
	if defined, ok := fn.(*starlark.Function); ok && err != nil {
		return nil, fmt.Errorf("%s: the result of %s: %w", defined.Position(), defined.Name(), err)
	} else if err != nil {
		return nil, err
	}
	return data, r.settle()
}

func (r *Run) finish(value json.RawMessage, f *failure) {
	r.mu.Lock()
	sandboxes := r.sandboxes
	r.sandboxes = nil
	r.mu.Unlock()
	for _, sandbox := range sandboxes {
		sandbox.Close()
	}
	s := r.Snapshot()
	s.Ended = time.Now()
	if f == nil {
		s.close(Completed, Failed, "")
		s.Value = value
	} else {
		r.explain(&s, f)
	}
	r.saving.Lock()
	if err := r.save(s); err != nil {
		s.close(Failed, Failed, fmt.Sprintf("the attempt ended as %s, but that could not be recorded: %v", s.Status, err))
	}
	r.released = true
	r.held.Release()
	r.saving.Unlock()
	r.mu.Lock()
	r.state = s
	r.mu.Unlock()
	r.announce("")
	close(r.done)
}

// explain gives an unfinished attempt its ending.
func (r *Run) explain(s *Snapshot, f *failure) {
	var stop *stopError
	switch {
	case errors.As(f.err, &stop):
		s.close(Stopped, Stopped, stop.reason)
		s.Redo = stop.redo
		if last := len(s.Stages) - 1; stop.redo == "" && last >= 0 && s.Stages[last].Reused && r.previous.Status == Stopped && r.previous.Reason == stop.reason {
			s.Hint = "It stopped here before. If the last stage's result is the cause, add --from-stage " + s.Stages[last].Name
		}
	case errors.As(f.err, new(deadlineError)):
		s.close(TimedOut, Failed, f.located())
		s.Backtrace = f.backtrace()
	case errors.Is(f.err, context.Canceled):
		s.close(Cancelled, Failed, "it was cancelled")
	default:
		s.close(Failed, Failed, f.located())
		s.Backtrace = f.backtrace()
		for _, a := range s.Agents {
			if a.Reason != "" && a.Status != Cancelled && a.Stage == s.Stage {
				s.Hint = fmt.Sprintf("Agent %s gave no answer (%s): %s", a.Key, a.Status, a.Reason)
			}
		}
	}
}

// Snapshot is cheap, and never waits for the script.
func (r *Run) Snapshot() Snapshot {
	r.mu.Lock()
	s, agents, decided, before := r.state, r.agents, r.decided, r.before
	s.Stages, s.Agents, s.Awaited = slices.Clone(s.Stages), slices.Clone(s.Agents), slices.Clone(s.Awaited)
	s.Log, s.Messages = slices.Clip(s.Log), slices.Clip(s.Messages) // these only grow
	for _, p := range r.progress {
		s.Progress = append(s.Progress, *p)
	}
	r.mu.Unlock()
	if !s.Ended.IsZero() {
		return s
	}
	s.Usage = decided
	for i, a := range agents {
		s.Agents[i].Usage, s.Agents[i].Conversation = a.account()
		s.Usage = add(s.Usage, s.Agents[i].Usage, 1)
	}
	if last := len(s.Stages) - 1; last >= 0 && s.Stages[last].Ended.IsZero() {
		s.Stages[last].Usage = add(s.Usage, before, -1)
	}
	return s
}

// update changes the state, and announces text if there is any.
func (r *Run) update(text string, change func(*Snapshot)) {
	r.mu.Lock()
	live := r.state.Ended.IsZero()
	if live {
		change(&r.state)
	}
	r.mu.Unlock()
	if live {
		r.announce(text)
	}
}

func (r *Run) announce(text string) {
	select {
	case r.unsaved <- struct{}{}:
	default:
	}
	if r.notify != nil {
		r.notify(Event{text})
	}
}

func (r *Run) logLine(line string) {
	line = oneLine(line)
	r.update(line, func(s *Snapshot) { s.Log = latest(append(s.Log, line)) })
}

func latest[T any](list []T) []T { return list[max(0, len(list)-keptLines):] }
