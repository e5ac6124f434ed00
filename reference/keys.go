package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/copane/copane/internal/text/truncate"
)

const maxDetail = 40

// keys completes a field of the file that name is, or matches best.
func (s search) keys(ctx context.Context, name, field string, found func([]Candidate)) error {
	file, ok := s.files.existing(name)
	if !ok {
		s.query = name
		err := s.paths(ctx, func(rows []Candidate) {
			ok = len(rows) > 0
			if ok {
				file = rows[0].ID
			}
		})
		if err != nil {
			return err
		}
	}
	if !ok {
		found(nil)
		return nil
	}
	document, err := s.files.document(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, cause(err))
	}
	found(keyCandidates(file, document, field))
	return nil
}

func (f *Files) document(name string) (node, error) {
	at, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	if withheld, env := f.secrecy(at); withheld || env {
		return nil, errors.New("the fields of a secret file cannot be attached")
	}
	document, _, err := readDocument(at)
	return document, err
}

// keyCandidates offers the keys that could finish field. After "server." they
// are the server itself, then its keys.
func keyCandidates(file string, document node, field string) (rows []Candidate) {
	// The mark keeps the last key, which is still being typed, from being entered.
	const unfinished = "\x00"
	parent, partial := descend(document, field+unfinished)
	partial = strings.TrimSuffix(partial, unfinished)
	above := strings.TrimSuffix(field, partial)
	if partial == "" && above != "" {
		self := keyCandidate(file, strings.TrimSuffix(above, "."), parent)
		self.Descend = ""
		rows = append(rows, self)
	}
	p := pattern{name: fold(partial)}
	type graded struct {
		member
		grade grade
	}
	var matches []graded
	counts := map[grade]int{}
	for m := range parent.members() {
		if g, _ := p.nameGrade(fold(m.key)); g != acrossPath && m.key != "" && counts[g] < maxRows {
			matches = append(matches, graded{m, g})
			counts[g]++
		}
	}
	slices.SortStableFunc(matches, func(a, b graded) int { return cmp.Compare(b.grade, a.grade) })
	for _, m := range matches[:min(len(matches), maxRows-len(rows))] {
		row := keyCandidate(file, above+m.key, m.node)
		_, inKey := match(p.name, m.key)
		for _, at := range inKey {
			row.Matched = append(row.Matched, len(row.Text)-len(m.key)+at)
		}
		rows = append(rows, row)
	}
	return rows
}

func keyCandidate(file, field string, value node) Candidate {
	row := Candidate{Pointer: fieldOf(file, field), Text: file + "#" + field}
	n := 0
	for range value.members() {
		n++
	}
	if n > 0 {
		row.Detail, row.Descend = english.Plural(n, "entry", "entries"), row.Text+"."
		return row
	}
	line, _, moreLines := strings.Cut(value.text(), "\n")
	head, cut := truncate.Runes(line, maxDetail)
	if cut || moreLines {
		head += "…"
	}
	row.Detail = head
	return row
}
