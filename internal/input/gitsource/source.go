// Package gitsource offers the workspace's git diffs and commits to "@".
package gitsource

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
)

const (
	kind      = "git"
	idWorking = "diff"
	idStaged  = "staged"

	minQuery   = 4 // a shorter query is too likely the start of a file's name
	shortHash  = 7
	labelWidth = 40
)

// A query that asks for git gets a fresh log and many rows. Any other is most
// likely for a file, so it makes do with an old log and a few exact matches.
const (
	explicitRows, explicitAge = 30, 2 * time.Second
	implicitRows, implicitAge = 3, 2 * time.Minute
)

// New returns the source. It starts no process until a query needs one.
func New(ws *workspace.Workspace) reference.Source { return &source{ws: ws} }

type source struct {
	ws  *workspace.Workspace
	log logCache
}

func (*source) Kind() string  { return kind }
func (*source) Title() string { return "Git" }

// A query is what was typed after "@".
type query struct {
	diffs   []reference.Candidate
	commits bool // it starts with git, commit or log
	words   []string
}

func parseQuery(text string) query {
	text = strings.ToLower(text)
	head, rest := text, ""
	if i := strings.IndexAny(text, ": "); i >= 0 {
		head, rest = text[:i], text[i+1:]
	}
	switch {
	case head == "git":
		return query{diffs: diffRows(rest), commits: true, words: wordsOf(rest)}
	case head == "commit", head == "commits", head == "log":
		return query{commits: true, words: wordsOf(rest)}
	case len(text) < minQuery, strings.ContainsAny(text, `/\.#:~`):
		return query{}
	}
	return query{diffs: diffRows(text), words: wordsOf(text)}
}

func (q query) explicit() bool { return q.commits || len(q.diffs) > 0 }

func (s *source) Search(ctx context.Context, text string, found func([]reference.Candidate)) error {
	q := parseQuery(text)
	if !q.explicit() && len(q.words) == 0 {
		found(nil)
		return nil
	}
	most, age := implicitRows, implicitAge
	if q.explicit() {
		age = explicitAge
	}
	if q.commits {
		most = explicitRows
	}
	log, err := s.log.get(ctx, s.ws.Dir, age)
	if err != nil && q.explicit() {
		return err
	}
	if !log.inRepository {
		found(nil)
		return ctx.Err()
	}
	rows := q.match(log.commits, most)
	if len(rows) == 0 && len(q.words) == 1 && len(q.words[0]) >= shortHash && isHash(q.words[0]) {
		rows = q.match(findOlder(ctx, s.ws.Dir, q.words[0]), most)
	}
	found(append(q.diffs, rows...))
	return ctx.Err()
}

func diffRows(prefix string) (rows []reference.Candidate) {
	for _, d := range []struct{ id, detail string }{
		{idWorking, "all that is not committed"},
		{idStaged, "what the next commit would hold"},
	} {
		// Both are diffs, so "diff" offers both.
		if strings.HasPrefix(d.id, prefix) || prefix == idWorking {
			label := "git " + d.id
			row := reference.Candidate{Pointer: reference.Pointer{Kind: kind, ID: d.id, Label: label}, Text: label, Detail: d.detail}
			row.Matched = offsets(label, []string{prefix})
			rows = append(rows, row)
		}
	}
	return rows
}

func (q query) match(commits []commit, most int) (rows []reference.Candidate) {
	for _, c := range commits {
		if len(rows) == most {
			break
		}
		if !slices.ContainsFunc(q.words, func(word string) bool { return !c.has(word, q.commits) }) {
			rows = append(rows, c.row(q.words))
		}
	}
	return rows
}

func (c commit) has(word string, prefixes bool) bool {
	return (prefixes || len(word) >= minQuery) && strings.HasPrefix(c.hash, word) ||
		slices.ContainsFunc(c.words, func(own string) bool { return own == word || prefixes && strings.HasPrefix(own, word) })
}

func (c commit) row(words []string) reference.Candidate {
	text := c.hash[:shortHash] + " " + c.subject
	label := truncate.Shorten(text, labelWidth)
	return reference.Candidate{
		Pointer: reference.Pointer{Kind: kind, ID: c.hash, Label: label},
		Text:    text, Matched: offsets(text, words), Detail: humanize.Time(c.time),
	}
}

// offsets returns where the characters of words lie in text, in order.
func offsets(text string, words []string) (all []int) {
	for _, word := range words {
		for start := range text {
			if end := start + len(word); end <= len(text) && strings.EqualFold(text[start:end], word) {
				for i := range text[start:end] {
					all = append(all, start+i)
				}
				break
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isHash also keeps an id from being read as an option or a revision expression.
func isHash(id string) bool {
	return len(id) >= 4 && len(id) <= 64 && strings.Trim(id, "0123456789abcdef") == ""
}
