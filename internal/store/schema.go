package store

import (
	"database/sql"
	"fmt"
)

// migrations[n] takes a database from version n to n+1. A released entry never
// changes: add one, and a database of the new version under testdata.
var migrations = []string{`
CREATE TABLE conversations (
	number  INTEGER PRIMARY KEY,
	id      TEXT NOT NULL UNIQUE,
	dir     TEXT NOT NULL,
	title   TEXT NOT NULL DEFAULT '',
	parent  TEXT NOT NULL DEFAULT '',  -- the id that it was forked from
	created INTEGER NOT NULL,          -- Unix nanoseconds
	updated INTEGER NOT NULL,
	length  INTEGER NOT NULL DEFAULT 0 -- its count of messages
);
CREATE INDEX conversations_by_dir ON conversations (dir, updated);

CREATE TABLE messages (
	number       INTEGER PRIMARY KEY,
	conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
	position     INTEGER NOT NULL,
	streaming    INTEGER NOT NULL, -- not in search yet, and growth may continue it
	body         TEXT NOT NULL,    -- JSON
	UNIQUE (conversation, position)
);

CREATE TABLE growth (
	number    INTEGER PRIMARY KEY,
	message   INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
	text      TEXT NOT NULL,
	reasoning TEXT NOT NULL
);
CREATE INDEX growth_by_message ON growth (message);

CREATE TABLE state (
	conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
	key          TEXT NOT NULL,
	value        TEXT NOT NULL, -- JSON
	UNIQUE (conversation, key)
);

-- Its rowid is the message's number, or for a title minus the conversation's.
-- The shortest start of a word has an index of its own, as it matches the most.
CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2', prefix = 3, columnsize = 0);
CREATE TRIGGER leave_search AFTER DELETE ON messages BEGIN
	DELETE FROM search WHERE rowid = old.number;
END;
`, runTables}

// version returns the database's version, and refuses one from the future.
func version(tx *sql.Tx) (int, error) {
	var n int
	if err := tx.QueryRow(`PRAGMA user_version`).Scan(&n); err != nil {
		return 0, err
	}
	if n > len(migrations) {
		return 0, fmt.Errorf("%w (version %d; this one knows up to %d)", ErrNewer, n, len(migrations))
	}
	return n, nil
}

// ownVersion also refuses a database that some other program made.
func (db *DB) ownVersion() (n int, err error) {
	err = db.readRaw(func(tx *sql.Tx) (err error) {
		if n, err = version(tx); err != nil || n > 0 {
			return err
		}
		var tables int
		if err := tx.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(&tables); err != nil {
			return err
		}
		if n < 0 || tables > 0 {
			return errDamaged
		}
		return nil
	})
	return n, err
}

// migrate writes nothing to a database that is current, newer or not ours.
func (db *DB) migrate() error {
	from, err := db.ownVersion()
	if err != nil {
		return err
	}
	if _, err := db.sql.Exec(`PRAGMA journal_mode = WAL`); err != nil || from == len(migrations) {
		return err
	}
	return db.transact(nil, func(tx *sql.Tx) error {
		for _, step := range migrations[from:] {
			if _, err := tx.Exec(step); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(migrations)))
		return err
	})
}
