package export

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/reference"
)

const (
	kind       = "conversation"
	plural     = kind + "s"
	minQuery   = 4 // bytes; a shorter query is too likely the start of a file's name
	labelWidth = 40

	explicitRows, implicitRows = 20, 3
	// listAge lets the keystrokes of one query share a listing.
	listAge = 2 * time.Second
)

// Source offers the conversations other than the current one to "@".
func Source(db *store.DB, current string) reference.Source { return &source{db: db, current: current} }

type source struct {
	db      *store.DB
	current string

	mu     sync.Mutex
	listed time.Time
	others []store.Summary
}

func (*source) Kind() string  { return kind }
func (*source) Title() string { return "Conversations" }

// Search lists recent conversations while the query spells the kind, and those
// with any part of a title after "conv:". Any other query is most likely for a
// file, so it finds only a few titles that hold its whole words.
func (s *source) Search(ctx context.Context, query string, found func([]reference.Candidate)) error {
	words, explicit := parseQuery(query)
	if !explicit && len(words) == 0 {
		found(nil)
		return nil
	}
	others, err := s.list()
	if err != nil && explicit {
		return err
	}
	most := implicitRows
	if explicit {
		most = explicitRows
	}
	var rows []reference.Candidate
	for _, other := range others {
		if len(rows) == most || ctx.Err() != nil {
			break
		}
		if matched, ok := match(other.Title, words, !explicit); ok {
			rows = append(rows, candidate(other, matched))
		}
	}
	found(rows)
	return ctx.Err()
}

func parseQuery(query string) (words []string, explicit bool) {
	query = strings.ToLower(query)
	head, rest := query, ""
	if i := strings.IndexAny(query, ": "); i >= 0 {
		head, rest = query[:i], query[i+1:]
	}
	split := func(text string) []string { return strings.FieldsFunc(text, func(r rune) bool { return !inWord(r) }) }
	switch {
	case len(head) >= minQuery && strings.HasPrefix(plural, head):
		return split(rest), true
	case len(query) < minQuery, strings.ContainsAny(query, `/\.#:~`):
		return nil, false
	}
	return split(query), false
}

func (s *source) list() ([]store.Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.listed) < listAge {
		return s.others, nil
	}
	all, err := s.db.List("")
	if err != nil {
		return nil, err
	}
	s.others = slices.DeleteFunc(all, func(c store.Summary) bool { return c.ID == s.current || c.Title == "" })
	s.listed = time.Now()
	return s.others, nil
}

// match returns the offsets of the characters of title that spell the words, if all are there.
func match(title string, words []string, whole bool) (offsets []int, ok bool) {
	for _, word := range words {
		at := locate(title, word, whole)
		if at < 0 {
			return nil, false
		}
		for i := range title[at : at+len(word)] {
			offsets = append(offsets, at+i)
		}
	}
	slices.Sort(offsets)
	return slices.Compact(offsets), true
}

func locate(title, word string, whole bool) int {
	for at := range title {
		end := at + len(word)
		if end > len(title) || !strings.EqualFold(title[at:end], word) {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(title[:at])
		after, _ := utf8.DecodeRuneInString(title[end:])
		// A file that a title mentions is not what the query for that file means.
		if !whole || !joins(before) && !joins(after) && before != '@' && before != '/' {
			return at
		}
	}
	return -1
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// joins is false for scripts in which any character may end a word.
func joins(r rune) bool {
	return inWord(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func candidate(c store.Summary, matched []int) reference.Candidate {
	label := truncate.Shorten(c.Title, labelWidth)
	return reference.Candidate{
		Pointer: reference.Pointer{Kind: kind, ID: c.ID, Label: label},
		Text:    c.Title, Matched: matched, Detail: termtext.Line(filepath.Base(c.Dir)) + " · " + humanize.Time(c.Updated),
	}
}

func (s *source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	summary, messages, err := s.db.Read(p.ID)
	if err != nil {
		return reference.Content{}, err
	}
	text, whole := digest(summary, messages)
	content := reference.Content{Text: text, Note: "Another conversation, without the output of its tools."}
	if !whole {
		content.Note += " It is long, so this is its start and its end."
		content.Version = summary.Updated.UTC().Format(time.RFC3339Nano)
	}
	return content, nil
}
