package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxPattern  = 4_000
	maxLiterals = 16
)

// A query is what to look for, and in which files.
type query struct {
	pattern string
	regexp  *regexp.Regexp
	glob    glob
	// mask takes the secrets out of a file's text.
	mask func(text string) string

	// Every matching line holds one of the literals, if there are any. Finding
	// those is many times faster than running the regexp.
	literals [][]byte
	folded   bool // the literals are to be found in lower-cased text
}

func newQuery(pattern, globText string) (*query, error) {
	switch {
	case pattern == "":
		return nil, errors.New("the pattern is empty; give a word or a regular expression")
	case len(pattern)+len(globText) > maxPattern:
		return nil, fmt.Errorf("the pattern and glob are longer than the limit of %d bytes; search for a part", maxPattern)
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, explain(pattern, err)
	}
	q := &query{pattern: pattern, regexp: re}
	if q.glob, err = parseGlob(globText); err != nil {
		return nil, err
	}
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // it has just compiled
	literals := q.required(parsed)
	if len(literals) > 0 && !slices.ContainsFunc(literals, func(s string) bool { return !strings.Contains(s, "\n") }) {
		return nil, errors.New("a pattern is matched against one line at a time, so it cannot span a line break; search for one of the lines")
	}
	for _, literal := range literals {
		text := []byte(literal)
		if q.folded {
			text = lowerASCII(nil, text)
		}
		q.literals = append(q.literals, text)
	}
	return q, nil
}

func explain(pattern string, err error) error {
	advice := "to find it as plain text, use " + regexp.QuoteMeta(pattern)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		err = fmt.Errorf("%s in %s", bad.Code, bad.Expr)
		switch {
		case bad.Code == syntax.ErrInvalidPerlOp, bad.Code == syntax.ErrInvalidNamedCapture:
			advice = "RE2 has no look-ahead or look-behind"
		case bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr, "123456789"):
			advice = "RE2 has no back-references"
		}
	}
	return fmt.Errorf("the pattern is not a valid regular expression: %w; %s", err, advice)
}

// required returns texts of which every match holds one, or nil if it knows none.
func (q *query) required(re *syntax.Regexp) []string {
	var found []string
	switch re.Op {
	case syntax.OpLiteral:
		fold := re.Flags&syntax.FoldCase != 0
		q.folded = q.folded || fold
		// These two letters also fold to signs outside ASCII, and U+FFFD matches any invalid byte.
		for _, part := range strings.FieldsFunc(string(re.Rune), func(r rune) bool {
			return r == utf8.RuneError || fold && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
		}) {
			found = better(found, []string{part})
		}
	case syntax.OpCapture, syntax.OpPlus:
		return q.required(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			found = better(found, q.required(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			part := q.required(sub)
			found = append(found, part...)
			if part == nil || len(found) > maxLiterals {
				return nil
			}
		}
	}
	return found
}

// better picks the set that lets fewer lines through, judged by its shortest text.
func better(a, b []string) []string {
	shortest := func(set []string) int {
		if set == nil {
			return 0
		}
		return len(slices.MinFunc(set, func(x, y string) int { return len(x) - len(y) }))
	}
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}

// lowerASCII keeps every offset, which bytes.ToLower does not.
func lowerASCII(buffer, text []byte) []byte {
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	for i, c := range text {
		var shift byte
		if c-'A' < 26 {
			shift = 'a' - 'A'
		}
		buffer[i] = c + shift
	}
	return buffer
}

// prefilter finds the offsets in a text at which a line may match, by the query's literals.
type prefilter struct {
	literals [][]byte
	text     []byte
	places   [maxLiterals]int // where each literal was last found, plus 1
}

// next returns the first such place at or after from, or the text's length.
func (s *prefilter) next(from int) int {
	if len(s.literals) == 0 {
		return from
	}
	first := len(s.text)
	for i, literal := range s.literals {
		if s.places[i] <= from {
			s.places[i] = len(s.text) + 1
			if at := bytes.Index(s.text[from:], literal); at >= 0 {
				s.places[i] = from + at + 1
			}
		}
		first = min(first, s.places[i]-1)
	}
	return first
}
