package files

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/ignore"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
)

const (
	maxHits      = 1_000
	maxSearchers = 8
)

// A candidate is a file to search, and then what was found in it.
type candidate struct {
	name, abs string
	hits      []Hit
	skip      skip
	encoding  textfile.Encoding
}

// search gives the same results on every run. The files are sorted first and
// claimed in that order, so those searched are always a prefix of them.
func search(ctx context.Context, ws *workspace.Workspace, place workspace.Path, isDir bool, q *query) (*Results, error) {
	results := &Results{Pattern: q.pattern}
	files := []candidate{{name: place.Name, abs: place.Abs}}
	if isDir {
		var err error
		if files, results.guarded, err = candidates(ctx, ws, place, q.glob); err != nil {
			return nil, fmt.Errorf("%s: %w", place.Name, workspace.Cause(err))
		}
	}
	var (
		searchers      sync.WaitGroup
		claimed, found atomic.Int64
		large          = sharedScanner{scanner: scanner{query: q}}
	)
	for range min(runtime.GOMAXPROCS(0), maxSearchers, len(files)) {
		crash.GoIn(&searchers, func() {
			s := scanner{query: q}
			for found.Load() <= maxHits && ctx.Err() == nil {
				i := claimed.Add(1) - 1
				if i >= int64(len(files)) {
					return
				}
				file := &files[i]
				s.scanFile(ctx, file, &large)
				found.Add(int64(len(file.hits)))
				runtime.Gosched() // let a key press through
			}
		})
	}
	searchers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, file := range files {
		results.add(file)
		if results.more {
			break
		}
	}
	return results, nil
}

// candidates lists the files to search, and counts the guarded ones. That count
// is of all of them: a count of those that match would tell what they hold.
func candidates(ctx context.Context, ws *workspace.Workspace, place workspace.Path, g glob) (files []candidate, guarded int, err error) {
	var mu sync.Mutex
	err = ignore.Walk(ctx, ws.Dir, place.Name, func(dir string, entries []ignore.Entry) {
		var here []candidate
		left := 0
		for _, entry := range entries {
			name := path.Join(dir, entry.Name)
			if entry.Dir || !g.matches(name) {
				continue
			}
			if abs, ok := unguarded(ws, name, entry.Link); ok {
				here = append(here, candidate{name: name, abs: abs})
			} else {
				left++
			}
		}
		mu.Lock()
		defer mu.Unlock()
		files, guarded = append(files, here...), guarded+left
	})
	slices.SortFunc(files, func(a, b candidate) int { return strings.Compare(a.name, b.name) })
	return files, guarded, err
}

// unguarded judges a link both by its own name and by where it leads.
func unguarded(ws *workspace.Workspace, name string, link bool) (abs string, ok bool) {
	p := ws.At(filepath.Join(ws.Dir, filepath.FromSlash(name)))
	if link && !ws.Guarded(p) {
		var err error
		if p, err = ws.Resolve(p.Abs); err != nil {
			return "", false
		}
	}
	return p.Abs, !ws.Guarded(p)
}
