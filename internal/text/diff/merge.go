package diff

import (
	"slices"
	"strings"
)

// Merge applies both sides' changes to base. Where they changed the same place differently, ours is kept, and those
// lines of ours are returned as a clash.
func Merge(base, ours, theirs string) (merged string, clashes []Span) {
	baseLines := Lines(base)
	a, b := newSide(baseLines, ours), newSide(baseLines, theirs)
	var out []string
	at := 0
	for len(a.edits)+len(b.edits) > 0 {
		region, inA, inB := nextRegion(a.edits, b.edits)
		ourSpan, theirSpan := a.take(region, inA), b.take(region, inB)
		lines, theirLines := a.lines[ourSpan.From:ourSpan.To], b.lines[theirSpan.From:theirSpan.To]
		if inA == 0 {
			lines = theirLines
		} else if inB > 0 && !slices.Equal(lines, theirLines) {
			clashes = append(clashes, ourSpan)
		}
		out = append(append(out, baseLines[at:region.From]...), lines...)
		at = region.To
	}
	return strings.Join(append(out, baseLines[at:]...), ""), clashes
}

// A side is one changed text, and those of its edits that are still to merge.
type side struct {
	lines []string
	edits []Edit
	shift int // how many lines the edits already taken have added
}

func newSide(base []string, text string) *side {
	lines := Lines(text)
	return &side{lines: lines, edits: Edits(base, lines)}
}

// take consumes n edits and returns where a region of the base lies on this side.
func (s *side) take(region Span, n int) Span {
	from := region.From + s.shift
	for _, e := range s.edits[:n] {
		s.shift += e.New.Len() - e.Old.Len()
	}
	s.edits = s.edits[n:]
	return Span{from, region.To + s.shift}
}

// nextRegion returns the first stretch of the base whose edits must be merged as a unit, and how many of each side's it
// holds. Edits that merely touch are a unit too, unless both replace lines one for one.
func nextRegion(a, b []Edit) (region Span, inA, inB int) {
	even := true
	for {
		next, count := a[inA:], &inA
		if len(next) == 0 || inB < len(b) && b[inB].Old.From < next[0].Old.From {
			next, count = b[inB:], &inB
		}
		if len(next) == 0 {
			return region, inA, inB
		}
		e := next[0]
		even = even && e.Old.Len() == e.New.Len()
		switch {
		case inA+inB == 0:
			region = e.Old
		case e.Old.From > region.To, e.Old.From == region.To && even:
			return region, inA, inB
		}
		region.To = max(region.To, e.Old.To)
		*count++
	}
}
