package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.starlark.net/starlark"
)

const maxKeyBytes = 1024

// A once is the work that an idempotency key stands for in this attempt.
type once struct {
	spec  string
	done  chan struct{} // never closed after a failure, which ends the attempt
	value json.RawMessage
}

// once does work the first time that it sees an id. A repeat waits for that, and gets its value.
func (r *runner) once(a arguments, id, spec string, l limit, work func(key string) (json.RawMessage, error)) (starlark.Value, error) {
	if id == "" || len(id) > maxKeyBytes {
		return nil, a.errorf("the id must be 1 to %d bytes", maxKeyBytes)
	}
	key, spec := fmt.Sprintf("%s%q", r.here.frame.path, id), a.name+" "+spec
	o, repeat := r.onces[key]
	switch {
	case repeat && o.spec != spec:
		return nil, a.errorf("the id %q was already used for something else: give each its own", id)
	case slices.Contains(r.here.keys, key):
		return nil, a.errorf("%q would wait for itself: give the inner one its own id", id)
	}
	return r.nested(l, func(s *scope) (_ starlark.Value, err error) {
		if repeat {
			err = r.wait(func(ctx context.Context) error { return receive(ctx, o.done) })
		} else {
			o = &once{spec: spec, done: make(chan struct{})}
			r.onces[key] = o
			s.inside, s.keys = a.name, append(slices.Clip(s.keys), key)
			if o.value, err = work(key); err == nil {
				close(o.done)
			}
		}
		if err != nil {
			return nil, err
		}
		return fromJSON(o.value)
	})
}

// earlier returns what an earlier attempt recorded for the same work, or else a result to fill in.
func (r *runner) earlier(key, kind, spec string) (result, bool) {
	if res, ok := r.recorded(key); ok && res.Kind == kind && res.Spec == spec && compatible(res.Version, r.script.Meta.Version) {
		return res, true
	}
	return result{Kind: kind, Spec: spec, Stage: r.lastStage()}, false
}

// identity tells functions apart by where they are written.
func identity(fn starlark.Value) string {
	if defined, ok := fn.(*starlark.Function); ok {
		return defined.Position().String()
	}
	return fn.String()
}

func (r *runner) step(a arguments) (starlark.Value, error) {
	var (
		id, label string
		fn        starlark.Callable
		l         limit
	)
	if err := a.unpack(append(l.with("id", &id, "fn", &fn), "label??", &label)...); err != nil {
		return nil, err
	}
	return r.once(a, id, identity(fn), l, func(key string) (json.RawMessage, error) {
		res, found := r.earlier(key, "step", "")
		if found {
			r.announce(oneLine("step " + id + ": reused"))
			return res.Value, nil
		}
		defer r.showProgress(&Progress{Label: label})()
		value, err := starlark.Call(r.here.thread, fn, nil, nil)
		if err != nil {
			return nil, err
		}
		if res.Value, err = toJSON(value); err != nil {
			return nil, a.errorf("the result of %q: %w", id, err)
		}
		return res.Value, r.record(key, res, nil)
	})
}

// sleep records when it began, so that a later attempt waits only for the rest.
func (r *runner) sleep(a arguments) (starlark.Value, error) {
	var (
		id, label string
		length    duration
	)
	if err := a.unpack("id", &id, "duration", &length, "label??", &label); err != nil {
		return nil, err
	}
	d := time.Duration(length)
	return r.once(a, id, d.String(), limit{}, func(key string) (json.RawMessage, error) {
		res, found := r.earlier(key, "sleep", d.String())
		defer r.showProgress(&Progress{Label: label})()
		return nil, r.wait(func(ctx context.Context) error {
			if !found {
				res.Started = time.Now()
				if err := r.record(key, res, nil); err != nil {
					return err
				}
			}
			return receive(ctx, time.After(time.Until(res.Started.Add(d))))
		})
	})
}
