package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"github.com/copane/copane/internal/sys/channel"
	"github.com/copane/copane/internal/sys/crash"
)

const (
	maxCallDepth    = 1000
	backtraceFrames = 24
	longRangeLength = 1 << 20
	topTooSlow      = "the top level does too much: move the work into run"
)

// An interpreter runs branches one at a time. Only the holder of its lock
// touches a Starlark value, and it lets go only in [interpreter.wait].
type interpreter struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	failure atomic.Pointer[failure] // the first
	print   func(line string)

	lock      chan struct{}
	busy      chan struct{} // wakes watchMemory
	here      *scope        // the holder's
	maxSteps  uint64        // zero for no limit
	heap      heapGauge
	collectAt uint64
	maxHeap   uint64
}

// A scope is a branch's context: its deadline, stage and namespace. A nested scope is a modified copy.
type scope struct {
	ctx      context.Context
	thread   *starlark.Thread
	outer    starlark.CallStack // of the branches that led here
	frame    *frame
	lifetime *lifetime
	stage    string   // the open one
	inside   string   // the innermost parallel, step or call
	keys     []string // of the steps and calls that are open
	depth    int
}

func newInterpreter(ctx context.Context) *interpreter {
	in := &interpreter{lock: make(chan struct{}, 1), busy: make(chan struct{}, 1), print: func(string) {}}
	in.ctx, in.cancel = context.WithCancelCause(ctx)
	in.maxHeap, in.collectAt = in.heap.bytes()+maxHeapGrowth, minCollected
	crash.Go(in.watchMemory)
	return in
}

// branch runs fn on a thread of its own. An error ends every other branch.
func (in *interpreter) branch(s *scope, fn func(*starlark.Thread) error) {
	s.thread = &starlark.Thread{Print: func(_ *starlark.Thread, line string) { in.print(line) }}
	s.thread.SetLocal("interpreter", in)
	// With the count always past the limit, each loop and call comes to check.
	s.thread.SetMaxExecutionSteps(1)
	s.thread.OnMaxSteps = func(*starlark.Thread) { in.check() }
	in.acquire(s)
	defer in.release()
	if err := fn(s.thread); err != nil {
		in.fail(s, err)
	}
}

// acquire takes the lock. It notices a deadline even while a busy branch holds the lock, and fails the attempt, which
// makes that branch release it.
func (in *interpreter) acquire(s *scope) {
	select {
	case in.lock <- struct{}{}:
	case <-s.ctx.Done():
		in.fail(s, context.Cause(s.ctx))
		in.lock <- struct{}{}
	}
	in.here = s
	channel.Signal(in.busy)
}

func (in *interpreter) release() { <-in.lock }

// wait lets other branches run during fn, which must not touch a Starlark value.
func (in *interpreter) wait(fn func(context.Context) error) error {
	s := in.here
	in.release()
	defer in.acquire(s)
	err := fn(s.ctx)
	if s.ctx.Err() != nil {
		err = context.Cause(s.ctx)
	}
	if err != nil {
		in.fail(s, err)
	}
	return err
}

// nested runs fn in a scope whose deadline is no later than l's.
func (in *interpreter) nested(l limit, fn func(*scope) (starlark.Value, error)) (starlark.Value, error) {
	outer, inner := in.here, *in.here
	ctx, cancel := l.bound(outer.ctx)
	defer cancel()
	inner.ctx, in.here = ctx, &inner
	defer func() { in.here = outer }()
	return fn(&inner)
}

// check cancels the running branch if it is past a limit, and says whether it may go on.
func (in *interpreter) check() bool {
	s := in.here
	var err error
	switch {
	case s.ctx.Err() != nil:
		err = context.Cause(s.ctx)
	case s.thread.CallStackDepth() > maxCallDepth:
		err = fmt.Errorf("calls are nested over %d deep: look for endless recursion", maxCallDepth)
	case in.maxSteps > 0 && s.thread.Steps > in.maxSteps:
		err = errors.New(topTooSlow)
	case in.outOfMemory():
		err = errOutOfMemory()
	default:
		return true
	}
	in.fail(s, err)
	s.thread.Cancel(err.Error())
	return false
}

// fail ends every branch. It is called on the goroutine of s.
func (in *interpreter) fail(s *scope, err error) {
	if in.failure.Load() != nil {
		return
	}
	stack := s.thread.CallStack()
	var unwound *starlark.EvalError
	if errors.As(err, &unwound) {
		stack = unwound.CallStack
	}
	in.failure.CompareAndSwap(nil, &failure{err, slices.Concat(s.outer, stack)})
	in.cancel(err)
}

// A failure is an error, and where the script was.
type failure struct {
	err   error
	stack starlark.CallStack
}

func (f *failure) frames() starlark.CallStack {
	return slices.DeleteFunc(slices.Clone(f.stack), func(frame starlark.CallFrame) bool { return frame.Pos.Line == 0 })
}

func (f *failure) located() string {
	if frames := f.frames(); len(frames) > 0 {
		return fmt.Sprintf("%s: %.4000s", frames.At(0).Pos, f.err)
	}
	return f.err.Error()
}

func (f *failure) backtrace() string {
	frames := f.frames()
	text := frames.String()
	if half := backtraceFrames / 2; len(frames) > backtraceFrames {
		_, tail, _ := strings.Cut(frames[len(frames)-half:].String(), "\n")
		text = fmt.Sprintf("%s  … %d more\n%s", frames[:half], len(frames)-backtraceFrames, tail)
	}
	return strings.TrimSpace(text)
}

type deadlineError time.Time

func (d deadlineError) Error() string {
	return "deadline-exceeded: the deadline was " + time.Time(d).Format(time.RFC3339)
}

// watchedRange is range, except that a very long one has no length and can be
// interrupted: built-ins such as list and max go through one in a single step.
func watchedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	value, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
	in, _ := thread.Local("interpreter").(*interpreter)
	if iterable, ok := value.(starlark.Iterable); ok && starlark.Len(value) > longRangeLength {
		return &longRange{iterable, in}, nil
	}
	return value, err
}

type longRange struct {
	starlark.Iterable
	in *interpreter
}

func (r *longRange) Type() string { return "long range" }

func (r *longRange) Iterate() starlark.Iterator { return longIterator{r.Iterable.Iterate(), r.in} }

type longIterator struct {
	starlark.Iterator
	in *interpreter
}

func (i longIterator) Next(value *starlark.Value) bool { return i.in.check() && i.Iterator.Next(value) }
