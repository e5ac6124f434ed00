package store

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const maxTitle = 80 // characters

// A Summary describes a conversation.
type Summary struct {
	ID       string    `json:"id"`
	Dir      string    `json:"dir"`
	Title    string    `json:"title"`            // one clean line; empty until the user has sent something
	Parent   string    `json:"parent,omitempty"` // the id that it was forked from
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	Messages int       `json:"messages"`
	Aside    bool      `json:"aside,omitempty"` // see [AsideKey]
}

type row struct {
	number int64
	Summary
}

// A draft that was typed and then erased leaves a row with nothing in it.
const (
	hasContent        = ` (length > 0 OR EXISTS (SELECT 1 FROM state WHERE conversation = conversations.number))`
	newestWithContent = hasContent + ` ORDER BY updated DESC, number DESC`
)

func selectRows(tx *sql.Tx, where string, args ...any) ([]row, error) {
	return selectRowsAs(tx, isAside, where, args...)
}

// selectRowsAs takes the expression for Aside, the only column that reads another table.
func selectRowsAs(tx *sql.Tx, aside, where string, args ...any) ([]row, error) {
	var found []row
	err := each(tx, func(rows *sql.Rows) error {
		var r row
		var created, updated int64
		err := rows.Scan(&r.number, &r.ID, &r.Dir, &r.Title, &r.Parent, &created, &updated, &r.Messages, &r.Aside)
		r.Created, r.Updated = time.Unix(0, created), time.Unix(0, updated)
		found = append(found, r)
		return err
	}, `SELECT number, id, dir, title, parent, created, updated, length, `+aside+` FROM conversations WHERE `+where, args...)
	return found, err
}

// find returns the only conversation whose id starts with prefix.
func find(tx *sql.Tx, prefix string) (row, error) {
	start := strings.ToLower(strings.TrimSpace(prefix))
	found, err := selectRows(tx, `id >= ? AND id < ? ORDER BY id LIMIT 2`, start, start+"\x7f")
	switch {
	case err != nil:
		return row{}, err
	case start == "" || len(found) == 0:
		return row{}, fmt.Errorf("%w: %q", ErrNotFound, prefix)
	case len(found) > 1:
		return row{}, fmt.Errorf("%q starts the id of %w, such as %s and %s: give more of it", prefix, ErrAmbiguous, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

// Find describes the conversation with this id, or the only one whose id starts so.
func (db *DB) Find(id string) (Summary, error) {
	var found row
	err := db.read(func(tx *sql.Tx) (err error) {
		found, err = find(tx, id)
		return err
	})
	return found.Summary, err
}

// List returns the conversations of a folder, or with "" all, the most recently changed first.
func (db *DB) List(dir string) ([]Summary, error) {
	var summaries []Summary
	err := db.read(func(tx *sql.Tx) error {
		found, err := selectRows(tx, `? IN ('', dir) AND`+newestWithContent, dir)
		for _, r := range found {
			summaries = append(summaries, r.Summary)
		}
		return err
	})
	return summaries, err
}

// Rename sets a conversation's title, even while it is in use.
func (db *DB) Rename(id, title string) error {
	title = asTitle(title)
	if title == "" {
		return errors.New("the title is empty: give a word or more")
	}
	return db.write(func(tx *sql.Tx) error {
		found, err := find(tx, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE conversations SET title = ? WHERE number = ?`, title, found.number); err != nil {
			return err
		}
		return indexTitle(tx, found.number, title)
	})
}

// Delete removes a conversation that is not in use, and every trace of its
// content from the database's files. That rewrites them, and so takes time in
// proportion to their size.
func (db *DB) Delete(id string) error {
	id, l, err := db.lockByPrefix(id)
	if err != nil {
		return err
	}
	defer l.release()
	return db.erase("the conversation is deleted, but traces of it", func(tx *sql.Tx) error {
		var number int64
		if err := tx.QueryRow(`DELETE FROM conversations WHERE id = ? RETURNING number`, id).Scan(&number); err != nil {
			return err
		}
		return indexTitle(tx, number, "")
	})
}

// erase runs remove, then wipes the deleted rows from the files. If only the wiping fails, the error starts with
// traces.
func (db *DB) erase(traces string, remove func(*sql.Tx) error) error {
	err := db.write(func(tx *sql.Tx) error {
		if err := remove(tx); err != nil {
			return err
		}
		// The index only marks words as deleted, until its parts are merged.
		_, err := tx.Exec(`INSERT INTO search (search) VALUES ('optimize')`)
		return err
	})
	if err != nil {
		return err
	}
	if err := db.vacuum(); err != nil {
		return fmt.Errorf("%s may stay on disk until the next deletion: %w", traces, err)
	}
	return nil
}

// vacuum removes the stale copies of rows that remain in free pages and in the write-ahead log.
func (db *DB) vacuum() error {
	if _, err := db.sql.Exec(`VACUUM`); err != nil {
		return db.explain(err)
	}
	var busy, frames, moved int
	if err := db.sql.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &moved); err != nil {
		return db.explain(err)
	}
	if busy != 0 {
		return fmt.Errorf("another program is reading %s", db.path)
	}
	return nil
}

// titleOf makes a title of the first thing that the user said.
func titleOf(messages map[int]session.Message) string {
	for _, position := range slices.Sorted(maps.Keys(messages)) {
		m := messages[position]
		if m.Role != session.User || m.Local {
			continue
		}
		if title := asTitle(reference.Display(m.Text)); title != "" {
			return title
		}
		if len(m.Attachments) > 0 {
			return asTitle(m.Attachments[0].Name)
		}
	}
	return ""
}

func asTitle(text string) string {
	var title []rune
	for word := range strings.FieldsSeq(text) {
		if len(title) > 0 {
			title = append(title, ' ')
		}
		title = append(title, []rune(word)...)
		if len(title) > maxTitle {
			title = append(title[:maxTitle-1], '…')
			break
		}
	}
	return termtext.Line(string(title))
}
