package reference

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/sys/ignore"
)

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
	f.index.updateIfDue(query == "") // an empty query is a menu that has just opened
	s := search{files: f, query: query, recent: f.recents()}
	if _, ok := f.existing(query); ok {
		return s.paths(ctx, found)
	}
	// A range that is half typed keeps the rows that it had.
	if name, from, to, ok := cutLines(strings.TrimRight(query, "-L:")); ok {
		s.query, s.from, s.to = name, from, to
	} else if name, field, ok := cutField(query); ok {
		return s.keys(ctx, name, field, found)
	} else if sign := strings.LastIndexAny(query, ":#"); sign > 0 && strings.TrimPrefix(query[sign+1:], "L") == "" {
		s.query = query[:sign]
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

// paths reports the rows each time that they change. That there are none is
// reported only once it is certain.
func (s search) paths(ctx context.Context, found func([]Candidate)) error {
	p := newPattern(s.spelled())
	typed, extra := s.typed(), slices.Concat(s.recentHits(ctx, p), s.unindexedHits(ctx, p))
	var shown []Candidate
	offer := func(hits []hit) {
		rows := s.rows(typed, p.rank(slices.Concat(extra, hits), s.recent))
		if !slices.EqualFunc(rows, shown, func(a, b Candidate) bool { return a.Pointer == b.Pointer }) {
			shown = rows
			found(slices.Clone(rows))
		}
	}
	if s.isOutside() {
		offer(nil)
	} else if err := s.files.index.follow(ctx, p, offer); err != nil {
		return err
	}
	if shown == nil {
		found(nil)
	}
	return nil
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
	_, inside := fspath.Within(s.files.root, s.files.absolute(dir))
	return !inside
}

// typed returns the row of the path that exists just as it was typed, or nil.
func (s search) typed() *Candidate {
	name, ok := s.files.existing(s.query)
	if !ok || s.query == "." { // a lone dot is the start of a hidden name
		return nil
	}
	_, matched := match(fold(s.query), name)
	row := pathCandidate(name, matched)
	if isFolder(s.query) {
		row.Descend = "" // already inside: picking it attaches the folder
	}
	return &row
}

// recentHits keeps recent paths from being crowded out of the scan.
func (s search) recentHits(ctx context.Context, p pattern) []hit {
	recents := scan{pattern: p}
	for _, recent := range s.recent {
		if dir, name := splitPath(recent); p.whole == "" {
			recents.keep(hit{dir: dir, name: name, grade: prefix})
		} else {
			recents.folder(ctx, newFolder(dir, []ignore.Entry{{Name: name}}))
		}
	}
	return recents.hits
}

// unindexedHits reads the folder that the query names if the index lacks it:
// one that is ignored, outside the root, behind a link or not yet reached.
func (s search) unindexedHits(ctx context.Context, p pattern) []hit {
	dir, _ := path.Split(s.query)
	name, ok := s.files.existing(dir)
	if !ok || s.files.index.has(folderPath(name)) {
		return nil
	}
	entries, _ := s.files.list(s.files.absolute(name)) // an unreadable folder offers nothing
	listed := scan{pattern: p}
	listed.folder(ctx, newFolder(folderPath(name), entries))
	return listed.best()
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
