package reference

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sahilm/fuzzy"
)

const (
	maxRows = 50
	// maxScored is the longest match that fuzzy can score: its bonus for
	// adjacent characters triples with each, and overflows soon after.
	maxScored = 36
)

// A ranked is a hit with its precise score.
type ranked struct {
	hit
	path    string
	score   int
	age     int // its place among the recent paths, or after them all
	matched []int
}

// rank orders hits by grade, then by fuzzy's score of the name, or of the path
// where the name alone does not match, then by recency, then shortest first.
func (p pattern) rank(hits []hit, recent []string) []Candidate {
	var rows []ranked
	seen := map[string]bool{}
	for _, h := range hits {
		row := ranked{hit: h, path: h.dir + h.name, age: len(recent)}
		if seen[row.path] {
			continue
		}
		seen[row.path] = true
		if age := slices.Index(recent, row.path); age >= 0 {
			row.age = age
		}
		row.score, row.matched = p.score(h)
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b ranked) int {
		if order := cmp.Or(cmp.Compare(b.grade, a.grade), cmp.Compare(b.score, a.score), cmp.Compare(a.age, b.age)); order != 0 {
			return order
		}
		if p.name == "" {
			return compareListed(a.path, b.path)
		}
		return compareHits(a.hit, b.hit)
	})
	candidates := make([]Candidate, min(len(rows), maxRows))
	for i := range candidates {
		candidates[i] = pathCandidate(rows[i].path, rows[i].matched)
	}
	return candidates
}

// compareListed is the order of a folder's listing: folders first, hidden names last.
func compareListed(a, b string) int {
	group := func(path string) (n int) {
		if strings.HasPrefix(baseName(path), ".") {
			n += 2
		}
		if !isFolder(path) {
			n++
		}
		return n
	}
	return cmp.Or(group(a)-group(b), strings.Compare(fold(a), fold(b)), strings.Compare(a, b))
}

// score also returns the offsets in the path of the characters that matched.
func (p pattern) score(h hit) (score int, matched []int) {
	if h.other {
		p = *p.other
	}
	if h.grade == acrossPath {
		return match(p.whole, h.dir+h.name)
	}
	_, matched = match(p.dir, h.dir)
	score, inName := match(p.name, h.name)
	for _, at := range inName {
		matched = append(matched, len(h.dir)+at)
	}
	if h.grade >= prefix {
		score = 0 // one prefix is as good as another
	}
	return score, matched
}

// match is fuzzy's score without its penalty for length, which would leave
// recency nothing to decide. Where text holds the query whole, that is marked.
func match(query, text string) (score int, matched []int) {
	if found := fuzzy.FindNoSort(query, []string{text}); len(found) > 0 {
		matched = found[0].MatchedIndexes
		if len(matched) <= maxScored {
			score = found[0].Score + len(text) - len(matched)
		}
	}
	if at := strings.Index(fold(text), query); at >= 0 {
		matched = matched[:0]
		for i := range query {
			matched = append(matched, at+i)
		}
	}
	return score, matched
}

func pathCandidate(path string, matched []int) Candidate {
	c := Candidate{Pointer: File(path), Text: path, Matched: matched}
	if isFolder(path) {
		c.Descend = path
	}
	return c
}
