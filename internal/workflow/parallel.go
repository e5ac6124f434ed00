package workflow

import (
	"context"
	"slices"
	"sync"

	"go.starlark.net/starlark"

	"github.com/copane/copane/internal/sys/crash"
)

const (
	maxItems       = 100_000
	maxBranches    = 256  // of one parallel at a time
	maxAllBranches = 4096 // of an attempt; past it, a parallel takes one item at a time
	maxNesting     = 8    // of parallel and call together
)

func (r *runner) parallel(a arguments) (starlark.Value, error) {
	var (
		source      starlark.Iterable
		fn          starlark.Callable
		concurrency = maxBranches
		progress    Progress
		l           limit
	)
	if err := a.unpack(l.with("items", &source, "fn", &fn, "concurrency??", &concurrency, "label??", &progress.Label)...); err != nil {
		return nil, err
	}
	if concurrency < 1 {
		return nil, a.errorf("concurrency must be 1 or more")
	}
	if r.here.depth >= maxNesting {
		return nil, a.errorf("parallel and call are nested over %d deep", maxNesting)
	}
	var items []starlark.Value
	for item := range starlark.Elements(source) {
		items = append(items, item)
		if len(items) > maxItems {
			return nil, a.errorf("there are over %d items: work in batches", maxItems)
		}
	}
	progress.Total = len(items)
	defer r.showProgress(&progress)()
	return r.nested(l, func(s *scope) (starlark.Value, error) {
		s.inside, s.depth = a.name, s.depth+1
		return r.fanOut(items, fn, min(concurrency, maxBranches), &progress)
	})
}

// showProgress lists work that has a label until hide is called.
func (r *runner) showProgress(progress *Progress) (hide func()) {
	progress.Label = oneLine(progress.Label)
	if progress.Label == "" {
		return func() {}
	}
	line := ""
	if progress.Total == 0 {
		line = progress.Label
	}
	r.update(line, func(*Snapshot) { r.progress = append(r.progress, progress) })
	return func() {
		r.update("", func(*Snapshot) {
			r.progress = slices.DeleteFunc(r.progress, func(p *Progress) bool { return p == progress })
		})
	}
}

func (r *runner) fanOut(items []starlark.Value, fn starlark.Callable, concurrency int, progress *Progress) (starlark.Value, error) {
	results, next := make([]starlark.Value, len(items)), 0 // under the interpreter's lock
	work := func(thread *starlark.Thread) (err error) {
		for next < len(items) && r.check() {
			i := next
			next++
			args := starlark.Tuple{items[i], starlark.MakeInt(i)}
			if defined, ok := fn.(*starlark.Function); ok && defined.NumParams() == 1 && !defined.HasVarargs() {
				args = args[:1]
			}
			if results[i], err = starlark.Call(thread, fn, args, nil); err != nil {
				return err
			}
			if progress.Label != "" {
				r.update("", func(*Snapshot) { progress.Done++ })
			}
		}
		return nil
	}
	var branches sync.WaitGroup
	outer := slices.Concat(r.here.outer, r.here.thread.CallStack())
	count := min(concurrency, len(items), max(maxAllBranches-r.branches, 1))
	r.branches += count
	defer func() { r.branches -= count }()
	for range count {
		s := *r.here
		s.outer = outer
		crash.GoIn(&branches, func() { r.branch(&s, work) })
	}
	// A branch that fails has ended the context, which wait reports.
	if err := r.wait(func(context.Context) error { branches.Wait(); return nil }); err != nil {
		return nil, err
	}
	return starlark.NewList(results), nil
}
