package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/text/termtext"
)

// A scope is the flags of a listing.
type scope struct {
	all, json bool
	peek      bool // for a completion, which could tell nobody that the database was set aside
}

func (s *scope) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.all, "all", "a", false, "cover every folder, and not only this one")
	cmd.Flags().BoolVar(&s.json, "json", false, "print JSON")
}

// look gives find the folder to cover, or "" for all. With no database there is nothing to find.
func look[T any](s scope, find func(db *store.DB, dir string) ([]T, error)) (found []T, err error) {
	dir, open := "", openExisting
	if !s.all {
		if dir, err = thisFolder(); err != nil {
			return nil, err
		}
	}
	if s.peek {
		open = store.Peek
	}
	err = withStoreBy(open, func(db *store.DB) (err error) {
		found, err = find(db, dir)
		return err
	})
	if errors.Is(err, errNoStore) {
		return nil, nil
	}
	return found, err
}

// printRows prints a table whose first row is its head, and whose last but one column is the folder.
func (s scope) printRows(rows [][]string, none string) error {
	switch {
	case len(rows) == 1 && s.all:
		warn(none)
		return nil
	case len(rows) == 1:
		warn(none + " in this folder; --all covers the others")
		return nil
	case !s.all:
		for i, row := range rows {
			rows[i] = append(row[:len(row)-2], row[len(row)-1])
		}
	}
	return printText(columns(rows))
}

func listSessionsCommand() *cobra.Command {
	var s scope
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List this folder's conversations, the latest first",
		Args:    atMost(0, "no arguments; for another folder's conversations, use --all"),
		RunE: func(*cobra.Command, []string) error {
			summaries, err := look(s, (*store.DB).List)
			if err != nil {
				return err
			}
			if s.json {
				return printJSON(append([]store.Summary{}, summaries...))
			}
			rows := [][]string{{"ID", "UPDATED", "MESSAGES", "FOLDER", "TITLE"}}
			for _, c := range summaries {
				rows = append(rows, []string{c.ID, c.Updated.Format("2006-01-02 15:04"), strconv.Itoa(c.Messages), c.Dir, export.Title(c)})
			}
			return s.printRows(rows, "there are no conversations")
		},
	}
	s.declare(cmd)
	return cmd
}

func searchSessionsCommand() *cobra.Command {
	var s scope
	var limit int
	cmd := &cobra.Command{
		Use:   "search WORD...",
		Short: "Find the titles and messages that hold all of the words",
		Args:  atLeast(1, "the words to find"),
		RunE: func(_ *cobra.Command, words []string) error {
			hits, err := s.search(strings.Join(words, " "), limit)
			if err != nil {
				return err
			}
			if s.json {
				return printJSON(append([]store.Hit{}, hits...))
			}
			return s.printRows(hitRows(hits), "nothing matches")
		},
	}
	s.declare(cmd)
	cmd.Flags().IntVarP(&limit, "limit", "n", 50, "print at most `N` matches")
	return cmd
}

func (s scope) search(query string, limit int) (hits []store.Hit, err error) {
	switch {
	case limit < 1:
		return nil, usagef("--limit takes a number above 0")
	case len(query) > store.MaxQuery:
		return nil, usagef("the search is longer than %d bytes: use a few words", store.MaxQuery)
	}
	hits, err = look(s, func(db *store.DB, dir string) ([]store.Hit, error) {
		return db.Search(dir, query, max(limit, limit+1)) // one more, unless that overflows
	})
	if len(hits) > limit {
		hits = hits[:limit]
		warn(fmt.Sprintf("these are the first %d matches; --limit shows more", limit))
	}
	return hits, err
}

func hitRows(hits []store.Hit) [][]string {
	const titleWidth = 30
	rows := [][]string{{"ID", "AT", "TITLE", "FOLDER", "MATCH"}}
	for _, hit := range hits {
		at := "#" + strconv.Itoa(hit.Index+1)
		if hit.InTitle {
			at = "title"
		}
		rows = append(rows, []string{hit.ID, at, termtext.Truncate(hit.Title, titleWidth), hit.Dir, hit.Snippet})
	}
	return rows
}
