// Package diff compares texts by line and by word, and merges changes to them.
// The work is bounded: texts that are too costly to align get a correct but longer diff.
package diff

import (
	"slices"
	"strings"
)

// context is how many unchanged lines a hunk shows at each end.
const context = 3

// A Span is a half-open range of lines or bytes, counted from 0.
type Span struct{ From, To int }

// Len is the size of the range.
func (s Span) Len() int { return s.To - s.From }

// Holds reports whether inner lies within s.
func (s Span) Holds(inner Span) bool { return s.From <= inner.From && inner.To <= s.To }

// An Edit replaces the lines Old with the lines New. One of them may be empty.
type Edit struct{ Old, New Span }

// A Hunk is a group of nearby edits. Its spans include the context around them.
type Hunk struct {
	Old, New Span
	Edits    []Edit
}

// A Diff is the difference between two texts. Nothing alters it once it is made.
type Diff struct {
	Old, New       []string // as from Lines
	Hunks          []Hunk
	Added, Removed int
}

// Lines splits text after each line feed. Only the last line can lack one.
func Lines(text string) []string {
	lines := strings.SplitAfter(text, "\n")
	if last := len(lines) - 1; lines[last] == "" {
		return lines[:last]
	}
	return lines
}

// Compare returns the difference between two texts.
func Compare(before, after string) *Diff {
	d := &Diff{Old: Lines(before), New: Lines(after)}
	for _, edit := range Edits(d.Old, d.New) {
		d.add(edit, false)
	}
	return d
}

// CompareWithin is Compare for lines that are known to differ only in the
// given regions, which ascend. The edits of one region share a hunk.
func CompareWithin(before, after []string, regions []Edit) *Diff {
	d := &Diff{Old: before, New: after}
	for _, r := range regions {
		for i, edit := range Edits(before[r.Old.From:r.Old.To], after[r.New.From:r.New.To]) {
			d.add(edit.shifted(r.Old.From, r.New.From), i > 0)
		}
	}
	return d
}

func (e Edit) shifted(byOld, byNew int) Edit {
	return Edit{Span{e.Old.From + byOld, e.Old.To + byOld}, Span{e.New.From + byNew, e.New.To + byNew}}
}

func (d *Diff) add(e Edit, sameHunk bool) {
	d.Added += e.New.Len()
	d.Removed += e.Old.Len()
	if n := len(d.Hunks); n == 0 || !sameHunk && e.Old.From-context > d.Hunks[n-1].Old.To {
		lead := min(context, e.Old.From)
		d.Hunks = append(d.Hunks, Hunk{Old: Span{From: e.Old.From - lead}, New: Span{From: e.New.From - lead}})
	}
	h := &d.Hunks[len(d.Hunks)-1]
	trail := min(context, len(d.Old)-e.Old.To)
	h.Old.To, h.New.To = e.Old.To+trail, e.New.To+trail
	h.Edits = append(h.Edits, e)
}

// Apply returns the old text with only the hunks that keep chooses.
func (d *Diff) Apply(keep func(hunk int) bool) string {
	var parts [][]string
	at := 0
	for i, h := range d.Hunks {
		if keep(i) {
			parts = append(parts, d.Old[at:h.Old.From], d.New[h.New.From:h.New.To])
			at = h.Old.To
		}
	}
	return strings.Join(slices.Concat(append(parts, d.Old[at:])...), "")
}

// Changed returns the hunk without the context at its ends.
func (h Hunk) Changed() Edit {
	first, last := h.Edits[0], h.Edits[len(h.Edits)-1]
	return Edit{Span{first.Old.From, last.Old.To}, Span{first.New.From, last.New.To}}
}

// A Mark says which side of a diff a line is on.
type Mark byte

// The marks, as unified diffs write them.
const (
	Same    Mark = ' '
	Removed Mark = '-'
	Added   Mark = '+'
)

// A Line is one line of a hunk: an index into each side, or -1 where it has none.
type Line struct {
	Mark     Mark
	Old, New int
}

// Lines yields the hunk's lines in the order of a unified diff.
func (h Hunk) Lines(yield func(Line) bool) {
	at := Line{Old: h.Old.From, New: h.New.From}
	end := Edit{Span{h.Old.To, h.Old.To}, Span{h.New.To, h.New.To}}
	for _, e := range append(slices.Clip(h.Edits), end) {
		for ; at.Old < e.Old.From; at.Old, at.New = at.Old+1, at.New+1 {
			if !yield(Line{Same, at.Old, at.New}) {
				return
			}
		}
		for ; at.Old < e.Old.To; at.Old++ {
			if !yield(Line{Removed, at.Old, -1}) {
				return
			}
		}
		for ; at.New < e.New.To; at.New++ {
			if !yield(Line{Added, -1, at.New}) {
				return
			}
		}
	}
}

// Text returns a line's text, with its line feed if it has one.
func (d *Diff) Text(l Line) string {
	if l.Mark == Removed {
		return d.Old[l.Old]
	}
	return d.New[l.New]
}
