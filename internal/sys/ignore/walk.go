package ignore

import (
	"context"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/sys/crash"
)

const maxWalkers = 8

// Walk calls visit once for the folder rel and once for each folder below it
// that is not ignored, with the entries that are not ignored. dir is relative
// to root, "." for root itself. Calls are concurrent, a level at a time.
//
// Links to folders are listed but not followed, and folders that cannot be
// read are skipped. rel is walked even if it is ignored. The error is ctx's,
// or says why rel could not be read.
func Walk(ctx context.Context, root, rel string, visit func(dir string, entries []Entry)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	start, _, err := locate(root, rel)
	if err != nil {
		return err
	}
	level, err := start.walk(visit)
	if err != nil {
		return err
	}
	for len(level) > 0 {
		level = walkLevel(ctx, level, visit)
	}
	return ctx.Err()
}

// walkLevel visits the folders of one level and returns those of the next.
func walkLevel(ctx context.Context, level []folder, visit func(string, []Entry)) []folder {
	var (
		walkers sync.WaitGroup
		claimed atomic.Int64
		below   = make([][]folder, len(level))
	)
	for range min(runtime.GOMAXPROCS(0), maxWalkers, len(level)) {
		crash.GoIn(&walkers, func() {
			for i := claimed.Add(1) - 1; i < int64(len(level)) && ctx.Err() == nil; i = claimed.Add(1) - 1 {
				below[i], _ = level[i].walk(visit)
				runtime.Gosched() // a key press must not wait for the scheduler to preempt us
			}
		})
	}
	walkers.Wait()
	return slices.Concat(below...)
}

func (f folder) walk(visit func(string, []Entry)) (below []folder, err error) {
	entries, here, err := f.read()
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Ignored })
	for _, e := range entries {
		if e.Dir && !e.Link {
			below = append(below, folder{abs: join(f.abs, e.Name), rel: path.Join(f.rel, e.Name), rules: here})
		}
	}
	visit(f.rel, entries)
	return below, nil
}
