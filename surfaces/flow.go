package surfaces

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/surfaces/internal/oui"
)

const (
	// stopGrace lets a handler that honours its context hand over what it has.
	stopGrace = 100 * time.Millisecond
	// summaryBytes is the longest param that can stand in for a summary.
	summaryBytes = 120
)

// A flow is one request on its way through the gate.
type flow struct {
	gate    *Gate
	request Request
	byUser  bool
	turn    context.Context

	mount  *mount
	action *action
	note   string

	// These outlive the wait for the handler, so they are shared with it.
	summary  atomic.Pointer[string]
	started  atomic.Bool
	answered atomic.Bool
	job      atomic.Pointer[job]
	// revealed holds the secret files that the user has let this call show.
	revealed    atomic.Pointer[[]string]
	declined    atomic.Bool
	refusedMask atomic.Bool
}

// A step is a valid call and its plan. A revision makes a new one.
type step struct {
	call   *Call
	params *oui.Object
	plan   Plan
}

// await runs the request, and stops waiting for it soon after it is stopped.
func (f *flow) await(ctx context.Context) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.turn, cancel)()
	defer f.answered.Store(true)

	done := make(chan Result, 1)
	crash.Go(func() {
		result, err := protect(func() (Result, error) { return f.pass(ctx) })
		if err != nil {
			result.Error = coded(ctx, err, CodeExecution)
		}
		result.Note = f.note
		done <- f.masked(result)
	})
	select {
	case result := <-done:
		return result
	case <-ctx.Done():
	}
	select {
	case result := <-done:
		return result
	case <-time.After(stopGrace):
		return Result{Error: stopped()}
	}
}

// pass is the order of the gate's checks.
func (f *flow) pass(ctx context.Context) (Result, error) {
	var err error
	if f.mount, f.action, err = f.view().find(f.request.Surface, f.request.Action); err != nil {
		return Result{}, err
	}
	s, err := f.prepare(ctx, f.request.Params, false)
	if err != nil {
		return Result{}, err
	}
	if s, err = f.authorize(ctx, s); err != nil {
		return Result{}, err
	}
	if s.call.files, err = f.attachments(ctx, s.params); err != nil {
		return Result{}, err
	}
	return f.run(ctx, s)
}

// current fails once the call is stopped or its surface is gone.
func (f *flow) current(ctx context.Context) error {
	if ctx.Err() != nil || f.turn.Err() != nil {
		return failure(CodeStopped, "Stopped before it ran.")
	}
	if !f.mount.same(f.view().mounted(f.mount.ID)) {
		return failure(CodeSurfaceNotMounted, "Not run: the surface %s was replaced or removed while this call waited.", f.mount.ID)
	}
	return nil
}

func (f *flow) prepare(ctx context.Context, raw json.RawMessage, revised bool) (step, error) {
	if f.action.Admit != nil {
		if err := f.action.Admit(raw); err != nil {
			return step{}, coded(ctx, err, CodeInvalidParams)
		}
	}
	params, err := f.action.validate(raw, f.mount != f.gate.runtime)
	if err == nil {
		err = f.current(ctx)
	}
	if err != nil {
		return step{}, err
	}
	s := step{params: params, call: &Call{
		Params: oui.Encode(params), TurnID: f.request.TurnID, Caller: f.request.Caller,
		Identity: identify(f.request.Identity, f.request.Caller), ByUser: f.byUser, Revised: revised, flow: f,
	}}
	if !revised {
		if err := f.refuseMask(s.call.Params); err != nil {
			return step{}, err
		}
	}
	if f.action.Plan == nil {
		s.plan = Plan{Proposal: Proposal{Text: jsonfmt.Indent(s.call.Params)}, Run: f.action.Run}
		return s, nil
	}
	s.plan, err = f.action.Plan(ctx, s.call)
	f.summarize(s.plan.Summary)
	if err == nil && s.plan.Run == nil {
		err = fmt.Errorf("the plan of %s has nothing to run", f.action.ID)
	}
	return s, err
}

func (f *flow) run(ctx context.Context, s step) (Result, error) {
	var before []Observed
	observing := f.mount != f.gate.runtime
	if observing {
		before = f.view().observe()
		defer f.gate.Changed()
	}
	// Set ahead of the check, so that a caller that stops waiting never reads a false no.
	f.started.Store(true)
	if err := f.current(ctx); err != nil {
		return Result{}, err
	}
	var result Result
	value, err := protect(func() (any, error) { return s.plan.Run(ctx, s.call) })
	pending, _ := value.(*Pending)
	if pending != nil {
		value = pending.Data
	}
	result.Data, err = encodeOutcome(value, err)
	if pending != nil && pending.Wait != nil && err == nil {
		result.Final, result.Progress = f.startJob(s.call, pending, result.Data)
	}
	if observing {
		result.Changes = fit(f.gate.maskValues(changes(before, f.view().observe())), changesBudget)
	}
	return result, err
}

func (f *flow) report(p Progress) {
	p.Message = f.mask(p.Message)
	if j := f.job.Load(); j != nil {
		f.mount.jobs.report(j, p)
	}
	if f.request.OnProgress != nil && !f.answered.Load() {
		f.request.OnProgress(p)
	}
}

func (f *flow) summarize(line string) {
	if line != "" {
		f.summary.Store(&line)
	}
}

// summarized adds the latest summary, or else the first short string param.
func (f *flow) summarized(result Result) Result {
	if line := f.summary.Load(); line != nil {
		result.Summary = f.mask(*line)
		return result
	}
	params, _ := oui.Parse(f.request.Params)
	for _, value := range oui.AsObject(params).All() {
		if text, _ := value.(string); text != "" && len(text) <= summaryBytes && !strings.Contains(text, "\n") {
			result.Summary = text
			break
		}
	}
	return result
}

// protect turns a panic into an error: one faulty action must not end the program.
func protect[T any](fn func() (T, error)) (value T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = failure(CodeExecution, "The action crashed: %v", r)
		}
	}()
	return fn()
}

// coded gives an error the code that it carries, or else the fallback.
func coded(ctx context.Context, err error, fallback string) *Error {
	if own, ok := errors.AsType[*Error](err); ok && own != nil {
		return &Error{Code: own.Code, Message: err.Error()}
	}
	switch {
	case ctx.Err() == nil:
		return failure(fallback, "%v", err)
	case errors.Is(err, ctx.Err()):
		return stopped()
	}
	return failure(CodeStopped, "%v", err)
}

func stopped() *Error {
	return failure(CodeStopped, "Stopped before it finished. It may have done part of its work.")
}

// encodeOutcome encodes what a handler returned, and keeps the handler's error first.
func encodeOutcome(value any, err error) (json.RawMessage, error) {
	data, encodeErr := encode(value)
	if err == nil && encodeErr != nil {
		err = fmt.Errorf("the action ran, but its result cannot be sent: %w", encodeErr)
	}
	return data, err
}

// encode returns nil for null, and leaves <, > and & as they are.
func encode(value any) (json.RawMessage, error) {
	return protect(func() (json.RawMessage, error) {
		data, err := jsonfmt.Marshal(value)
		if err != nil || string(data) == "null" {
			return nil, err
		}
		return data, nil
	})
}
