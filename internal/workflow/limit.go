package workflow

import (
	"context"
	"fmt"
	"math"
	"time"

	"go.starlark.net/starlark"
)

// duration is a number of seconds, or text such as "5m".
type duration time.Duration

func (s *duration) Unpack(value starlark.Value) error {
	d := time.Duration(-1)
	if text, ok := starlark.AsString(value); ok {
		if parsed, err := time.ParseDuration(text); err == nil {
			d = parsed
		}
	} else if seconds, ok := starlark.AsFloat(value); ok && seconds >= 0 {
		d = time.Duration(math.Min(seconds, 1e9) * float64(time.Second))
	}
	if d < 0 {
		return fmt.Errorf(`got %s, want seconds or text such as "5m"`, value)
	}
	*s = duration(max(d, 1)) // zero stands for none
	return nil
}

// An instant is a deadline in Unix milliseconds.
type instant time.Time

func (i *instant) Unpack(value starlark.Value) error {
	var milliseconds int64
	if starlark.AsInt(value, &milliseconds) != nil || milliseconds < 0 {
		return fmt.Errorf("got %s, want Unix milliseconds such as ctx.deadline - 60000", value)
	}
	*i = instant(time.UnixMilli(milliseconds))
	return nil
}

// A limit is the timeout and deadline that every wait takes.
type limit struct {
	timeout  duration
	deadline instant
}

// with adds the limit's parameters to those for [starlark.UnpackArgs].
func (l *limit) with(pairs ...any) []any {
	return append(pairs, "timeout??", &l.timeout, "deadline??", &l.deadline)
}

// bound returns a context that ends by the earlier of the two, if either is set.
func (l limit) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	end := time.Time(l.deadline)
	if soon := time.Now().Add(time.Duration(l.timeout)); l.timeout > 0 && (end.IsZero() || soon.Before(end)) {
		end = soon
	}
	if end.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, end, deadlineError(end))
}
