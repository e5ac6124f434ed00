package secrets

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
)

const (
	// gramBytes is how much of a value the index looks up, and so the length of the shortest.
	gramBytes = 6
	// pieceBytes is the shortest piece from the middle of a random value that is masked.
	pieceBytes = 12
	// gramStep puts the start of one gram into every such piece.
	gramStep = pieceBytes - gramBytes + 1
	// maxPlaces bounds the work at a gram that many values share, as keys of one kind do.
	maxPlaces = 64
)

// An index finds known values, and pieces of them, in one pass over a text. It
// holds a few short runs of each value. A bit set rules out nearly every place
// in the text, and at the others the match is grown in both directions.
type index struct {
	filter bitSet
	places map[string][]place
}

// A place is where a gram lies in a value.
type place struct {
	value  string
	offset int
}

// newIndex returns nil, which finds nothing, if there is nothing to find.
func newIndex(values []string) *index {
	if len(values) == 0 {
		return nil
	}
	x := &index{places: map[string][]place{}}
	for _, value := range values {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= gramBytes && !strings.HasPrefix(line, "-----") {
				for _, form := range spellings(line) {
					x.add(form)
				}
			}
		}
	}
	return x
}

// spellings returns a value as it stands in plain text, a URL, a quoted string and base64.
func spellings(value string) []string {
	forms := []string{value}
	quoted := strconv.Quote(value)
	for _, form := range []string{url.QueryEscape(value), quoted[1 : len(quoted)-1]} {
		if form != value {
			forms = append(forms, form)
		}
	}
	// Base64 takes three bytes at a time, so a value within a text has three spellings.
	for shift := range 3 {
		if rest := value[shift:]; len(rest) >= pieceBytes {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])))
		}
	}
	return forms
}

func (x *index) add(value string) {
	last := len(value) - gramBytes
	for offset := 0; offset < last+gramStep; offset += gramStep {
		at := min(offset, last)
		if gram := value[at : at+gramBytes]; len(x.places[gram]) < maxPlaces {
			x.filter.add(gramOf(gram))
			x.places[gram] = append(x.places[gram], place{value, at})
		}
	}
}

// findValues returns what each index finds in text. They share one pass.
func findValues(text string, indexes ...*index) [][]span {
	var filter bitSet
	for _, x := range indexes {
		if x != nil {
			filter.addAll(&x.filter)
		}
	}
	found, resume := make([][]span, len(indexes)), make([]int, len(indexes))
	for at := filter.next(text, 0, gramBytes); at < len(text); at = filter.next(text, at+1, gramBytes) {
		for i, x := range indexes {
			if x == nil || at < resume[i] {
				continue
			}
			for _, p := range x.places[text[at:at+gramBytes]] {
				if s, ok := p.match(text, at); ok {
					found[i], resume[i] = append(found[i], s), max(resume[i], s.to-gramBytes+1)
				}
			}
		}
	}
	return found
}

// match grows the gram at text[at:] to all that text and the value have in
// common there, and reports whether that gives too much of the value away.
func (p place) match(text string, at int) (span, bool) {
	from, to := p.offset, p.offset+gramBytes
	start := at - p.offset // of the value, if all of it were in the text
	for from > 0 && start+from > 0 && text[start+from-1] == p.value[from-1] {
		from--
	}
	for to < len(p.value) && start+to < len(text) && text[start+to] == p.value[to] {
		to++
	}
	s, piece := span{start + from, start + to}, p.value[from:to]
	isStart, isEnd := from == 0, to == len(p.value)
	switch {
	case isStart && isEnd && len(piece) < longValue && !looksRandom(piece):
		return s, startsWord(text, s.from) && (s.to == len(text) || !is(text[s.to], alphanumeric))
	case isStart && isEnd, isStart && isCutAt(text, s.to), isEnd && isCutAt(text, s.from):
		return s, true
	case len(piece) >= pieceBytes && looksRandom(piece), len(piece) >= 2*pieceBytes:
		return s, true
	}
	// Something else has cut the value, as head -c and fold do.
	atEdge := isStart && endsLine(text, s.to) || isEnd && (s.from == 0 || text[s.from-1] == '\n')
	return s, atEdge && has(piece, digit) && has(piece, letter)
}
