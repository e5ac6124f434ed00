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

	"github.com/copane/copane/internal/store/autosave"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workflow/pipe"
	"github.com/copane/copane/session"
)

const (
	keptLines    = 200
	showInterval = 30 * time.Millisecond
	// unwindTimeout is how long an attempt that is over waits for a built-in or a host to return.
	unwindTimeout = 5 * time.Second
)

var errEnded = errors.New("the attempt has ended")

// A runner is an attempt, in the script's process. Its locks nest in this order: the
// interpreter's, the router's, saving, mu.
type runner struct {
	*interpreter
	conn     *pipe.Conn
	tools    *turnTools
	script   *Script
	id, dir  string
	attempt  int
	previous Snapshot
	from     string
	router   router
	signals  signalWatch
	saver    *autosave.Saver
	unshown  chan struct{}

	// Under the interpreter's lock.
	entered  []string // stages, in order
	started  bool     // the start point is reached
	branches int      // of every parallel that is under way
	onces    map[string]*once
	counts   map[string]int // of signals without an id

	saving   sync.Mutex
	released bool
	results  map[string]result

	mu         sync.Mutex
	state      Snapshot // without the stages' values, which are among the results
	progress   []*Progress
	operations []operation
	decided    session.Usage
	before     session.Usage // the total when the open stage began
}

func newRunner(conn *pipe.Conn, tools *turnTools, script *Script, b startRequest) *runner {
	r := &runner{
		conn: conn, tools: tools, script: script, state: b.State, previous: b.Previous, results: b.Results,
		id: b.State.ID, dir: string(b.Dir), attempt: b.State.Attempt, from: b.State.Redo,
		unshown: make(chan struct{}, 1),
		onces:   map[string]*once{}, counts: map[string]int{},
	}
	r.router.run = r
	r.saver = autosave.New(autosave.Options{Write: r.saveState})
	return r
}

// run returns the attempt's final snapshot, which is Cancelled if ctx ends first.
func (r *runner) run(ctx context.Context, cancelled bool) Snapshot {
	deadline := r.state.Deadline
	own, release := context.WithDeadlineCause(context.WithoutCancel(ctx), deadline, deadlineError(deadline))
	defer release()
	r.interpreter = newInterpreter(own)
	r.print = r.logLine
	if cancelled {
		r.cancel(context.Canceled)
	}
	defer context.AfterFunc(ctx, func() { r.cancel(context.Canceled) })()
	crash.Go(r.keepShown)
	return r.supervise(r.state.Args)
}

// supervise ends the attempt even if the script is stuck where it cannot be interrupted.
func (r *runner) supervise(args json.RawMessage) Snapshot {
	returned, closed := make(chan json.RawMessage, 1), make(chan struct{})
	crash.Go(func() {
		defer close(closed)
		root := &scope{ctx: r.ctx, frame: newFrame("", r.script), lifetime: &lifetime{r.ctx}}
		r.branch(root, func(*starlark.Thread) error {
			value, err := r.runScript(r.script, args)
			if err != nil {
				return err
			}
			if err = r.checkFromStageReached(); err == nil {
				returned <- value
			}
			return err
		})
		r.cancel(errEnded)
		r.router.stopAll(nil)
	})
	<-r.ctx.Done()
	channel.WaitFor(closed, unwindTimeout)
	select {
	case value := <-returned:
		return r.finish(value, nil)
	default:
		return r.finish(nil, cmp.Or(r.failure.Load(), &failure{err: context.Cause(r.ctx)}))
	}
}

func (r *runner) runScript(script *Script, args json.RawMessage) (json.RawMessage, error) {
	if _, err := callAdmit.Call(context.Background(), r.conn, script.text()); err != nil {
		return nil, err
	}
	globals, err := script.program.Init(r.here.thread, predeclared())
	if err != nil {
		return nil, err
	}
	return r.runFunction(globals["run"], args)
}

// runFunction calls a workflow's function, and waits for the replies that are still owed.
func (r *runner) runFunction(fn starlark.Value, args json.RawMessage) (json.RawMessage, error) {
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
	return data, r.drainRoutes()
}

// finish stops all writes to the record, so that none can follow the ending.
func (r *runner) finish(value json.RawMessage, f *failure) Snapshot {
	r.saving.Lock()
	r.released = true
	r.saving.Unlock()
	s := r.snapshot()
	s.Ended = time.Now()
	if f == nil {
		s.close(Completed, Failed, "")
		s.Value = value
	} else {
		r.explain(&s, f)
	}
	return s
}

// explain sets the status, reason and hint of an attempt that did not complete.
func (r *runner) explain(s *Snapshot, f *failure) {
	var stop *stopError
	switch {
	case errors.As(f.err, &stop):
		s.close(Stopped, Stopped, stop.reason)
		s.Redo = stop.redo
		again := r.previous.Status == Stopped && r.previous.Reason == stop.reason
		if last := len(s.Stages) - 1; again && stop.redo == "" && last >= 0 && s.Stages[last].Reused {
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

func (r *runner) snapshot() Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.state.cloned()
	s.Awaited = slices.Clone(s.Awaited)
	s.Log, s.Messages = slices.Clip(s.Log), slices.Clip(s.Messages) // these only grow
	for _, p := range r.progress {
		s.Progress = append(s.Progress, *p)
	}
	s.Usage = r.decided
	for _, a := range s.Agents {
		s.Usage = add(s.Usage, a.Usage, 1)
	}
	if last := len(s.Stages) - 1; last >= 0 && s.Stages[last].Ended.IsZero() {
		s.Stages[last].Usage = add(s.Usage, r.before, -1)
	}
	return s
}

// update changes the state, and announces text if there is any.
func (r *runner) update(text string, change func(*Snapshot)) {
	r.mu.Lock()
	change(&r.state)
	r.mu.Unlock()
	r.announce(text)
}

func (r *runner) announce(text string) {
	if text != "" {
		_, _ = callAnnounce.Call(context.Background(), r.conn, text) // it fails only once copane has gone
	}
	r.saver.Within(saveInterval)
	channel.Signal(r.unshown)
}

// keepShown sends copane the state after each change, or after several that came quickly.
func (r *runner) keepShown() {
	for receive(r.ctx, r.unshown) == nil {
		r.saving.Lock()
		_, _ = callShow.Call(context.Background(), r.conn, r.snapshot()) // the next may succeed
		r.saving.Unlock()
		_ = receive(r.ctx, time.After(showInterval))
	}
}

func (r *runner) logLine(line string) {
	line = oneLine(line)
	r.update(line, func(s *Snapshot) { s.Log = latest(append(s.Log, line)) })
}

func latest[T any](list []T) []T { return list[max(0, len(list)-keptLines):] }
