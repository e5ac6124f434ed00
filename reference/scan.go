package reference

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// chunkSize is how many names are scanned between checks for cancellation.
	chunkSize = 4096
	// maxHits is how many paths the cheap scan hands on to be ranked.
	maxHits = 256
)

// A pattern is a query, folded. A path matches if it holds the query's
// characters in order.
type pattern struct {
	whole     string
	dir, name string // whole, split after its last slash
	// other is the query with the accents of its last part spelled the other way, if it has any.
	other *pattern
}

func newPattern(query string) pattern {
	whole := fold(query)
	dir, name := path.Split(whole)
	p := pattern{whole: whole, dir: dir, name: name}
	if other := otherSpelling(name); other != name {
		p.other = &pattern{whole: dir + other, dir: dir, name: other}
	}
	return p
}

// A grade is how a path matches. A better grade always ranks higher.
type grade int

// How the last part of a query matches a name.
const (
	acrossPath grade = iota * (sameFolder + 1) // it does only with the help of the folders
	scattered
	contained
	prefix
	stem // all but the extension
	exact
)

// How the rest of a query matches the folder, which is added to the above.
const (
	inFolderPath grade = 1
	sameFolder   grade = 2
)

// folderGrade grades a folded folder path, and reports whether it matches.
func (p pattern) folderGrade(dir string) (grade, bool) {
	switch {
	case p.dir == "":
		return 0, true
	case dir == p.dir:
		return sameFolder, true
	case strings.Contains(dir, p.dir):
		return inFolderPath, true
	}
	rest, _ := consume(p.dir, dir)
	return 0, rest == ""
}

// nameGrade grades a folded name. The gaps tell apart names of one grade.
func (p pattern) nameGrade(name string) (g grade, gaps int) {
	name = strings.TrimSuffix(name, "/")
	switch at := strings.Index(name, p.name); {
	case p.name == "":
		return prefix, 0
	case at == 0 && len(name) == len(p.name):
		return exact, 0
	case at == 0 && name[len(p.name)] == '.':
		return stem, 0
	case at == 0:
		return prefix, 0
	case at > 0:
		return contained, gapBefore(name, at)
	}
	if rest, gaps := consume(p.name, name); rest == "" {
		return scattered, gaps
	}
	return acrossPath, 0
}

// consume matches as much of query as it can in text, each character as early
// as possible. It returns the rest, and the cost of the gaps that it jumped.
func consume(query, text string) (rest string, gaps int) {
	for at := 0; query != ""; {
		size, skip := 1, 0
		if query[0] < utf8.RuneSelf {
			skip = strings.IndexByte(text[at:], query[0])
		} else {
			_, size = utf8.DecodeRuneInString(query)
			skip = strings.Index(text[at:], query[:size])
		}
		if skip < 0 {
			break
		}
		if skip > 0 {
			gaps += gapBefore(text, at+skip)
		}
		at, query = at+skip+size, query[size:]
	}
	return query, gaps
}

// gapBefore makes a jump to the start of a word cheaper than one into a word.
func gapBefore(text string, at int) int {
	switch text[at-1] {
	case '/', '_', '-', '.', ' ':
		return 1
	}
	return 3
}

// A hit is a matching path with a rough measure of how well it matches.
type hit struct {
	dir, name string
	grade     grade
	gaps      int
	other     bool // it matches the pattern's other spelling
}

// compareHits puts the better first, and is a total order, so that the answer
// does not depend on the order in which folders were read.
func compareHits(a, b hit) int {
	switch {
	case a.grade != b.grade:
		return int(b.grade - a.grade)
	case a.gaps != b.gaps:
		return a.gaps - b.gaps
	case len(a.name) != len(b.name):
		return len(a.name) - len(b.name)
	case len(a.dir) != len(b.dir):
		return len(a.dir) - len(b.dir)
	}
	return cmp.Or(strings.Compare(a.dir, b.dir), strings.Compare(a.name, b.name))
}

// A scan keeps the best hits of the folders that it is shown.
type scan struct {
	pattern
	hits []hit
	// cutoff is the worst hit that was kept when there were last too many.
	cutoff *hit
}

// folder scans f, and gives up between chunks if ctx has ended.
func (s *scan) folder(ctx context.Context, f *folder) {
	if s.whole == "" && f.path != "" {
		return
	}
	s.names(ctx, f, &s.pattern)
	if s.other != nil {
		s.names(ctx, f, s.other)
	}
}

func (s *scan) names(ctx context.Context, f *folder, p *pattern) {
	// The folder's path is matched once, and each name is left the rest.
	bonus, byName := p.folderGrade(f.foldedPath)
	rest, dirGaps := consume(p.whole, f.foldedPath)
	nameLetters, restLetters := lettersOf(p.name), lettersOf(rest)
	for i, slot := range f.slots {
		if i%chunkSize == 0 && ctx.Err() != nil {
			return
		}
		mayByName, mayByPath := byName && nameLetters&^slot.letters == 0, restLetters&^slot.letters == 0
		if !mayByName && !mayByPath {
			continue
		}
		start, end := f.bounds(i)
		h := hit{dir: f.path, name: f.names[start:end], other: p == s.other}
		if mayByName {
			h.grade, h.gaps = p.nameGrade(f.folded[start:end])
		}
		if h.grade != acrossPath {
			h.grade += bonus
			s.keep(h)
		} else if mayByPath && (s.cutoff == nil || s.cutoff.grade == acrossPath) {
			if left, gaps := consume(rest, f.folded[start:end]); left == "" {
				h.gaps = dirGaps + gaps
				s.keep(h)
			}
		}
	}
}

func (s *scan) keep(h hit) {
	if s.cutoff != nil && compareHits(h, *s.cutoff) >= 0 {
		return
	}
	s.hits = append(s.hits, h)
	if len(s.hits) == 2*maxHits {
		s.best()
	}
}

// best drops all but the best hits so far, and returns those.
func (s *scan) best() []hit {
	slices.SortFunc(s.hits, compareHits)
	if len(s.hits) > maxHits {
		s.hits = s.hits[:maxHits]
		s.cutoff = new(s.hits[maxHits-1])
	}
	return s.hits
}
