package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workflow/pipe"
)

// A Run is copane's side of an attempt that is under way. It holds the record and the host for the script's process,
// and ends the attempt properly if that process dies.
type Run struct {
	options Options
	held    *store.HeldRun
	process *process
	server  *hostServer
	cancel  context.CancelFunc
	done    chan struct{}

	mu      sync.Mutex
	state   Snapshot // without the stages' values
	results map[string]result
}

func handle[In any](conn *pipe.Conn, method pipe.Method[In, none], fn func(In) error) {
	method.Handle(conn, func(_ context.Context, in In) (none, error) { return none{}, fn(in) })
}

// handleNotice is handle for a function that cannot fail.
func handleNotice[In any](conn *pipe.Conn, method pipe.Method[In, none], fn func(In)) {
	handle(conn, method, func(in In) error {
		fn(in)
		return nil
	})
}

func (r *Run) serve(conn *pipe.Conn) {
	r.server = serveHost(conn, r.options.Host)
	handle(conn, callAdmit, r.admit)
	handleNotice(conn, callAnnounce, r.notify)
	handleNotice(conn, callShow, r.show)
	handle(conn, callSave, func(s Snapshot) error {
		defer r.show(s.cloned())
		r.server.addUsage(&s)
		return r.save(s)
	})
	handle(conn, callRecord, r.record)
	handle(conn, callForget, r.forget)
	handle(conn, callDropSignal, r.held.Drop)
	callSignals.Handle(conn, func(context.Context, none) ([]store.RunSignal, error) { return r.held.Signals() })
	callSignalFile.Handle(conn, func(context.Context, none) ([]byte, error) {
		path, err := r.held.SignalFile()
		return []byte(path), err
	})
}

func (r *Run) begin(ctx context.Context, b startRequest) error {
	r.state, b.Dir = b.State, []byte(b.State.Dir)
	maps.Copy(r.results, b.Results)
	if err := r.save(b.State); err != nil {
		return err
	}
	ctx, r.cancel = context.WithCancel(ctx)
	b.Cancelled = ctx.Err() != nil
	crash.Go(func() {
		defer r.cancel()
		r.finish(callRun.Call(ctx, r.process.conn, b))
	})
	return nil
}

// Cancel asks the attempt to end.
func (r *Run) Cancel() { r.cancel() }

// Wait returns the last snapshot, once the ending is recorded and the agents are closed.
func (r *Run) Wait() Snapshot {
	<-r.done
	return r.Snapshot()
}

// finish records the ending that the script's process gave, or else the failure of that process.
func (r *Run) finish(s Snapshot, failure error) {
	if why := r.process.end(); errors.Is(failure, pipe.ErrClosed) {
		failure = why
	}
	if failure != nil {
		s = r.Snapshot()
		for i := range s.Stages {
			s.Stages[i].Value = nil // it is stored among the results
		}
		s.Ended = time.Now()
		s.close(Failed, Failed, fmt.Sprintf("%s: %v", s.File, failure))
	}
	closed := make(chan struct{})
	crash.Go(func() {
		defer close(closed)
		r.process.conn.Wait()
		r.server.closeAll()
	})
	channel.WaitFor(closed, unwindTimeout)
	if err := r.save(s); err != nil {
		s.close(Failed, Failed, fmt.Sprintf("the attempt ended as %s, but that could not be recorded: %v", s.Status, err))
	}
	r.held.Release()
	r.show(s)
	close(r.done)
}

// Snapshot is cheap, and never waits for the script.
func (r *Run) Snapshot() Snapshot {
	r.mu.Lock()
	s := r.state.cloned()
	s.addStageValues(r.results)
	r.mu.Unlock()
	if s.Ended.IsZero() {
		r.server.addUsage(&s)
	}
	return s
}

func (r *Run) show(s Snapshot) {
	r.mu.Lock()
	s.Dir, s.File = r.state.Dir, r.state.File // JSON may have changed their bytes
	if r.state.Ended.IsZero() {
		r.state = s
	}
	r.mu.Unlock()
	r.notify("")
}

func (r *Run) notify(text string) {
	if r.options.Notify != nil {
		r.options.Notify(text)
	}
}

func (r *Run) admit(text scriptText) error {
	if r.options.Admit == nil {
		return nil
	}
	return r.options.Admit(&Script{Path: string(text.Path), Source: string(text.Source)})
}

func (r *Run) save(s Snapshot) error {
	if s.Ended.IsZero() {
		s.Status = ""
	}
	body, err := json.Marshal(attemptRecord{recordFormat, s})
	if err != nil {
		return err
	}
	r.mu.Lock()
	dir := r.state.Dir
	r.mu.Unlock()
	return r.held.SaveAttempt(dir, s.Attempt, body)
}

func (r *Run) record(given recordRequest) error {
	body, err := json.Marshal(given.Result)
	if err == nil {
		err = r.held.Record(given.Key, body, given.From)
	}
	if err == nil && given.Result.Kind == "stage" {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.results[given.Key] = given.Result
	}
	return err
}

func (r *Run) forget(keys []string) error {
	r.mu.Lock()
	for _, key := range keys {
		delete(r.results, key)
	}
	r.mu.Unlock()
	return r.held.Replace(keys)
}

// cloned returns a copy whose stages and agents can be changed.
func (s Snapshot) cloned() Snapshot {
	s.Stages, s.Agents = slices.Clone(s.Stages), slices.Clone(s.Agents)
	return s
}
