package run

import (
	"context"
	"sync/atomic"
)

// A Transcript is how a command ended, with all of its output that is kept.
type Transcript struct {
	Job
	Output string
	// Cut says that the start of the output is not kept.
	Cut bool
}

type captureKey struct{}

// Capture lets a program that calls run_command get the outcome as data, where a model gets a report. taken returns nil
// unless a command has ended.
func Capture(ctx context.Context) (_ context.Context, taken func() *Transcript) {
	into := &atomic.Pointer[Transcript]{}
	return context.WithValue(ctx, captureKey{}, into), into.Load
}

func capture(ctx context.Context, j Job, o Output, mask func(string) string) {
	if into, ok := ctx.Value(captureKey{}).(*atomic.Pointer[Transcript]); ok {
		into.Store(&Transcript{j, o.MaskedText(o.First, o.End, mask), o.First > 0})
	}
}
