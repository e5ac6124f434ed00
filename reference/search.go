package reference

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/ignore"
)

// progressEvery is how often a search looks at an index that is being updated.
const progressEvery = 8 * time.Millisecond

// Search offers at most 50 paths that hold the characters of query in order,
// ranked by file name, then path, then recency. A path that exists as typed
// comes first, even if it is ignored or outside the root. An empty query gives
// recent and top-level entries, "name:10-20" gives those lines of each file,
// and "name.json#" gives keys.
//
// It answers at once from what is indexed, and again whenever building or
// refreshing the index changes the answer.
func (f *Files) Search(ctx context.Context, query string, found func([]Candidate)) error {
	if len(query) > maxPathBytes {
		found(nil)
		return nil
	}
	f.index.freshen(query == "") // an empty query is a menu that has just opened
	s := search{files: f, query: query, recent: f.recents()}
	if _, ok := f.existing(query); !ok {
		if name, from, to, ok := cutLines(strings.TrimSuffix(strings.TrimSuffix(query, "L"), "-")); ok {
			s.query, s.from, s.to = name, from, to
		} else if name, field, ok := cutField(query); ok {
			return s.keys(ctx, name, field, found)
		} else if name, _, _, ok := cutLines(query + "1"); ok {
			s.query = name // the range is still to be typed
		}
	}
	return s.paths(ctx, found)
}

// A search is the state of one call of Search.
type search struct {
	files    *Files
	query    string
	from, to int // the lines asked for, if any
	recent   []string
}

// paths follows the index until it is up to date.
func (s search) paths(ctx context.Context, found func([]Candidate)) error {
	p := newPattern(s.spelled())
	typed, listed := s.typed()
	extra := s.unindexed(ctx, p, listed)
	var (
		indexed       scan
		shown         []Candidate
		done, edition = 0, -1
		answered      bool
	)
	for {
		view := s.files.index.view()
		if view.edition != edition {
			indexed, done, edition = scan{pattern: p}, 0, view.edition
		}
		for _, folder := range view.folders[done:] {
			indexed.folder(ctx, folder)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		last := view.updating == nil || s.isOutside()
		if done < len(view.folders) || !answered {
			rows := s.rows(typed, p.rank(slices.Concat(extra, indexed.survivors()), s.recent))
			if !slices.EqualFunc(rows, shown, func(a, b Candidate) bool { return a.Pointer == b.Pointer }) || !answered && last {
				shown, answered = rows, true
				found(slices.Clone(rows))
			}
		}
		if last {
			return s.failure(view)
		}
		done = len(view.folders)
		select {
		case <-ctx.Done():
		case <-view.updating:
		case <-time.After(progressEvery):
		}
	}
}

func (s search) failure(v view) error {
	if v.err == nil || s.isOutside() {
		return nil
	}
	return fmt.Errorf("cannot list %s: %w", s.files.root, cause(v.err))
}

// spelled returns the query with its folder spelled as the index spells it.
func (s search) spelled() string {
	dir, name := path.Split(s.query)
	if canonical, ok := s.files.existing(dir); ok {
		return folderPath(canonical) + name
	}
	return strings.TrimPrefix(s.query, "./")
}

// isOutside reports whether the query leaves the root, so the index cannot help.
func (s search) isOutside() bool {
	dir, _ := path.Split(s.query)
	_, inside := within(s.files.root, s.files.absolute(dir))
	return !inside
}

// typed returns the row of the path that exists just as it was typed, and the
// folder in which the query ends, as it is on disk. Either may be nil.
func (s search) typed() (row *Candidate, listed *folder) {
	// A lone dot is the start of a hidden name.
	if name, ok := s.files.existing(s.query); ok && s.query != "." {
		_, matched := match(fold(s.query), name)
		row = new(pathCandidate(name, matched))
		if isFolder(s.query) {
			row.Descend = "" // already inside: picking it attaches the folder
		}
	}
	dir, _ := path.Split(s.query)
	if name, ok := s.files.existing(dir); ok && !s.isIndexed(folderPath(name)) {
		entries, _ := s.files.list(s.files.absolute(name)) // an unreadable folder offers nothing
		listed = newFolder(folderPath(name), entries)
	}
	return row, listed
}

func (s search) isIndexed(dir string) bool {
	return dir == "" || slices.ContainsFunc(s.files.index.view().folders, func(f *folder) bool { return f.path == dir })
}

// unindexed returns the hits that the index may lack or crowd out: recent
// paths, and the names in a typed folder that is ignored or outside.
func (s search) unindexed(ctx context.Context, p pattern, listed *folder) (hits []hit) {
	for _, recent := range s.recent {
		dir, name := splitPath(recent)
		one := scan{pattern: p}
		if p.whole == "" {
			one.keep(hit{dir: dir, name: name, grade: prefix})
		} else {
			one.folder(ctx, newFolder(dir, []ignore.Entry{{Name: name}}))
		}
		hits = append(hits, one.hits...)
	}
	if listed != nil {
		inFolder := scan{pattern: p}
		inFolder.folder(ctx, listed)
		hits = append(hits, inFolder.survivors()...)
	}
	return hits
}

// rows puts the typed path first, and applies the range.
func (s search) rows(typed *Candidate, rows []Candidate) []Candidate {
	if typed != nil {
		rows = slices.DeleteFunc(rows, func(c Candidate) bool { return c.ID == typed.ID })
		rows = slices.Insert(rows[:min(len(rows), maxRows-1)], 0, *typed)
	}
	if s.to == 0 {
		return rows
	}
	rows = slices.DeleteFunc(rows, func(c Candidate) bool { return isFolder(c.ID) })
	for i := range rows {
		row := &rows[i]
		whole := row.Label
		row.Pointer = Lines(row.ID, s.from, s.to)
		row.Text += strings.TrimPrefix(row.Label, whole)
	}
	return rows
}
