package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// exactBelow is the number of differences under which lcs finds the shortest
	// diff. Past it, lcs gives up on the middle of its input.
	exactBelow = 100
	// searchCost is what one search costs beyond its input, in the budget's units.
	searchCost = 500
	// passes is how many times over the input may be searched, on top of spare.
	passes     = 12
	baseBudget = 1 << 20
)

// Edits returns what turns one list of lines into another, in order.
func Edits(before, after []string) []Edit {
	middle := trim(before, after, Edit{Span{0, len(before)}, Span{0, len(after)}})
	if middle.Old.Len() == 0 && middle.New.Len() == 0 {
		return nil
	}
	edits := align(before[middle.Old.From:middle.Old.To], after[middle.New.From:middle.New.To])
	for i, e := range edits {
		edits[i] = e.shifted(middle.Old.From, middle.New.From)
	}
	return slideAll(before, after, edits)
}

// trim takes what both sides share off the two ends of a region.
func trim[T comparable](a, b []T, r Edit) Edit {
	for r.Old.Len() > 0 && r.New.Len() > 0 && a[r.Old.From] == b[r.New.From] {
		r.Old.From++
		r.New.From++
	}
	for r.Old.Len() > 0 && r.New.Len() > 0 && a[r.Old.To-1] == b[r.New.To-1] {
		r.Old.To--
		r.New.To--
	}
	return r
}

// align pairs up equal lines. A line that only one side has can never pair, so
// it is left out of the search: that is all the work for unrelated texts.
func align(before, after []string) []Edit {
	if len(before) == 0 || len(after) == 0 {
		return []Edit{{Span{0, len(before)}, Span{0, len(after)}}}
	}
	ids := make(map[string]rune, len(before))
	oldIDs := make([]rune, len(before))
	for i, line := range before {
		id, ok := ids[line]
		if !ok {
			id = rune(len(ids))
			ids[line] = id
		}
		oldIDs[i] = id
	}
	var s search
	var oldAt, newAt []int
	shared := make([]bool, len(ids))
	for i, line := range after {
		if id, ok := ids[line]; ok {
			shared[id], s.b, newAt = true, append(s.b, id), append(newAt, i)
		}
	}
	for i, id := range oldIDs {
		if shared[id] {
			s.a, oldAt = append(s.a, id), append(oldAt, i)
		}
	}
	s.budget = passes*(len(s.a)+len(s.b)) + baseBudget
	s.match(Edit{Span{0, len(s.a)}, Span{0, len(s.b)}})

	for i, p := range s.pairs {
		s.pairs[i] = pair{oldAt[p.a], newAt[p.b]}
	}
	return gaps(s.pairs, Edit{Span{0, len(before)}, Span{0, len(after)}})
}

// A pair is the place of one line on both sides.
type pair struct{ a, b int }

// gaps returns the parts of a region that lie between its pairs.
func gaps(pairs []pair, r Edit) []Edit {
	var edits []Edit
	at := pair{r.Old.From, r.New.From}
	for _, p := range append(pairs, pair{r.Old.To, r.New.To}) {
		if p != at {
			edits = append(edits, Edit{Span{at.a, p.a}, Span{at.b, p.b}})
		}
		at = pair{p.a + 1, p.b + 1}
	}
	return edits
}

type search struct {
	a, b   []rune
	budget int
	pairs  []pair
}

// match adds the pairs of a region. One that is too much for lcs is cut at
// lines that occur once on each side or, with none, where lcs gave up.
func (s *search) match(whole Edit) {
	r := trim(s.a, s.b, whole)
	var parts []Edit
	exact := true
	switch {
	case r.Old.Len() == 0 || r.New.Len() == 0 || s.budget <= 0:
		parts = []Edit{r}
	default:
		s.budget -= r.Old.Len() + r.New.Len() + searchCost
		parts, exact = s.shortest(r)
		if !exact {
			if anchors := s.anchors(r); len(anchors) > 0 {
				parts = gaps(anchors, r)
			}
		}
	}
	at := pair{whole.Old.From, whole.New.From}
	for _, part := range parts {
		s.pairUp(at, part.Old.From)
		if !exact && part != r {
			s.match(part)
		}
		at = pair{part.Old.To, part.New.To}
	}
	s.pairUp(at, whole.Old.To)
}

func (s *search) pairUp(from pair, toOld int) {
	for p := from; p.a < toOld; p = (pair{p.a + 1, p.b + 1}) {
		s.pairs = append(s.pairs, p)
	}
}

func (s *search) shortest(r Edit) (edits []Edit, exact bool) {
	size := 0
	for _, d := range lcs.DiffRunes(s.a[r.Old.From:r.Old.To], s.b[r.New.From:r.New.To]) {
		e := Edit{Span{d.Start, d.End}, Span{d.ReplStart, d.ReplEnd}}
		edits, size = append(edits, e.shifted(r.Old.From, r.New.From)), size+e.Old.Len()+e.New.Len()
	}
	return edits, size < exactBelow
}

// anchors returns the longest ascending run of lines that occur once on each side.
func (s *search) anchors(r Edit) []pair {
	type tally struct{ inOld, inNew, newAt int }
	tallies := map[rune]tally{}
	for _, id := range s.a[r.Old.From:r.Old.To] {
		tallies[id] = tally{inOld: tallies[id].inOld + 1}
	}
	for i := r.New.From; i < r.New.To; i++ {
		t := tallies[s.b[i]]
		tallies[s.b[i]] = tally{t.inOld, t.inNew + 1, i}
	}
	var unique []pair
	for i := r.Old.From; i < r.Old.To; i++ {
		if t := tallies[s.a[i]]; t.inOld == 1 && t.inNew == 1 {
			unique = append(unique, pair{i, t.newAt})
		}
	}
	return longestAscending(unique)
}

func longestAscending(pairs []pair) []pair {
	ends := []int{-1} // ends[n] is the best last pair of a run of n
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		n := sort.Search(len(ends)-1, func(n int) bool { return pairs[ends[n+1]].b > p.b })
		previous[i] = ends[n]
		if n+1 == len(ends) {
			ends = append(ends, i)
		}
		ends[n+1] = i
	}
	var run []pair
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		run = append(run, pairs[i])
	}
	slices.Reverse(run)
	return run
}

// slideAll gives each insertion and deletion that could sit in several places
// one predictable place, so that two diffs of the same change agree.
func slideAll(before, after []string, edits []Edit) []Edit {
	slid := edits[:0]
	for i, e := range edits {
		floor, ceiling := 0, len(before)
		if len(slid) > 0 {
			floor = slid[len(slid)-1].Old.To
		}
		if i+1 < len(edits) {
			ceiling = edits[i+1].Old.From
		}
		by := 0
		if e.Old.Len() == 0 {
			by = slide(after, e.New, e.Old.From-floor, ceiling-e.Old.To)
		} else if e.New.Len() == 0 {
			by = slide(before, e.Old, e.Old.From-floor, ceiling-e.Old.To)
		}
		e = e.shifted(by, by)
		if len(slid) > 0 && e.Old.From == floor {
			last := &slid[len(slid)-1]
			last.Old.To, last.New.To = e.Old.To, e.New.To
		} else {
			slid = append(slid, e)
		}
	}
	return slid
}

// slide returns how far to move a block: to the last place where it ends with
// a blank line, as a whole function or paragraph does, or else as far down as it goes.
func slide(lines []string, block Span, roomAbove, roomBelow int) int {
	up, down := 0, 0
	for up < roomAbove && lines[block.From-up-1] == lines[block.To-up-1] {
		up++
	}
	for down < roomBelow && lines[block.From+down] == lines[block.To+down] {
		down++
	}
	for by := down; by >= -up; by-- {
		if strings.TrimSpace(lines[block.To+by-1]) == "" {
			return by
		}
	}
	return down
}
