package filesview

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/field"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// A filter lists the paths that match what is typed, from the whole workspace.
type filter struct {
	field   *field.Field
	lookup  *lookup
	matches []reference.Candidate // of the last lookup that has answered
	list    pane.List
}

// A lookup is the search for one query. Each has its own result, so a late
// answer to an earlier query is never read.
type lookup struct {
	query  string
	cancel context.CancelFunc
	found  atomic.Pointer[[]reference.Candidate]
	done   bool
	// accept is an Enter that came before the matches did.
	accept bool
}

func (v *View) openFilter() {
	v.filter = &filter{field: field.New("")}
	v.startLookup()
}

func (v *View) closeFilter() {
	if v.filter != nil {
		v.filter.lookup.cancel()
		v.filter = nil
	}
}

// startLookup starts a lookup if the query has changed.
func (v *View) startLookup() {
	f := v.filter
	if f.lookup != nil {
		if f.lookup.query == f.field.Text() {
			return
		}
		f.lookup.cancel()
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &lookup{query: f.field.Text(), cancel: cancel}
	f.lookup = l
	f.list.Select(0)
	v.host.Go(func() func() {
		err := v.index.Search(ctx, l.query, func(found []reference.Candidate) {
			found = slices.Clone(found)
			l.found.Store(&found)
			v.host.Redraw()
		})
		return func() {
			l.done = true
			switch {
			case ctx.Err() != nil:
			case err != nil:
				v.host.Fail(err)
			case l.accept:
				v.activate()
			}
		}
	})
}

func (f *filter) sync() {
	if found := f.lookup.found.Load(); found != nil {
		f.matches = *found
	} else if f.lookup.done {
		f.matches = nil
	}
	f.list.Resize(len(f.matches))
}

// waiting reports whether the rows are still those of an earlier query.
func (f *filter) waiting() bool { return !f.lookup.done && f.lookup.found.Load() == nil }

func (f *filter) target() (target, bool) {
	if len(f.matches) == 0 {
		return target{}, false
	}
	name, dir := strings.CutSuffix(f.matches[f.list.Cursor].ID, "/")
	return target{path: name, dir: dir, outside: !filepath.IsLocal(name) || strings.HasPrefix(name+"/", "~/")}, true
}

func (f *filter) window() *pane.List { return &f.list }

func (f *filter) move(rows int) { f.list.Move(rows) }

func (f *filter) click(y int) bool { return f.list.Click(y - 1) }

func (f *filter) draw(width, height int, focused bool) pane.Frame {
	input, caret := f.field.Draw(theme.Accent.Paint("/ "), width)
	frame := pane.Frame{Rows: []string{input}}
	if focused {
		frame.Cursor = &pane.Point{X: min(caret, width-1)}
	}
	frame.Rows = append(frame.Rows, f.list.Draw(len(f.matches), width, max(height-1, 1), focused, func(i int) string {
		return termtext.TruncateLeft(theme.Highlight(f.matches[i].Text, f.matches[i].Matched), width)
	})...)
	switch {
	case len(f.matches) > 0:
	case f.lookup.done:
		frame.Rows = append(frame.Rows, theme.Muted.Paint("No path matches."))
	default:
		frame.Rows = append(frame.Rows, theme.Muted.Paint("Looking…"))
	}
	return frame
}
