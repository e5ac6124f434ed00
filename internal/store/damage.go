package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var errDamaged = errors.New("not a whole copane database")

// suffixes name a database's files. The main one is last, so that a move which
// stops half way never leaves an old log beside a new database.
var suffixes = []string{"-wal", "-shm", "-journal", ""}

// Notice is what the user must be told about opening the database, if anything.
func (db *DB) Notice() string {
	if db.setAside == "" {
		return ""
	}
	return fmt.Sprintf("The conversation database was damaged, so a new one was started. The old one is kept at %s; sqlite3's .recover command may get its contents back.", db.setAside)
}

// suspicion is a file that asks the next Open for a full check, which is too slow for every start.
func (db *DB) suspicion() string { return filepath.Join(db.lockDir(), "suspect") }

func (db *DB) check() error {
	var n int
	err := db.sql.QueryRow(`SELECT count(*) FROM sqlite_schema WHERE name IN ('conversations', 'messages', 'growth', 'state', 'search')`).Scan(&n)
	if err != nil {
		return err
	}
	if n != 5 {
		return errDamaged
	}
	if _, err := os.Stat(db.suspicion()); err == nil {
		var verdict string
		if err := db.sql.QueryRow(`PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
			return err
		}
		if verdict != "ok" {
			return errDamaged
		}
		return os.Remove(db.suspicion())
	}
	return db.sql.QueryRow(`SELECT (SELECT count(*) FROM conversations) + (SELECT count(*) FROM (SELECT max(number) FROM messages))`).Scan(&n)
}

func (db *DB) moveAside() error {
	stem := db.path + ".damaged-" + time.Now().Format("20060102-150405")
	target := stem
	for n := 2; exists(target); n++ {
		target = fmt.Sprintf("%s.%d", stem, n)
	}
	for _, suffix := range suffixes {
		if err := os.Rename(db.path+suffix, target+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("it is damaged, and could not be set aside: %w", err)
		}
	}
	db.setAside = target
	return os.RemoveAll(db.suspicion())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// code is SQLite's primary result code, or 0 for an error from elsewhere.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func isDamage(err error) bool {
	return errors.Is(err, errDamaged) || code(err) == sqlite3.SQLITE_CORRUPT || code(err) == sqlite3.SQLITE_NOTADB
}

// explain adds the database's path and the next step to a failure.
func (db *DB) explain(err error) error {
	switch {
	case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, ErrInUse), errors.Is(err, errAmbiguous):
		return err
	case errors.Is(err, ErrNewer):
		return fmt.Errorf("%s was %w: upgrade copane to use it", db.path, err)
	case isDamage(err):
		_ = os.WriteFile(db.suspicion(), nil, 0o600) // if this fails, the next failure tries again
		return fmt.Errorf("%s is damaged (%w): restart copane, which will set it aside and start a new one", db.path, err)
	case code(err) == sqlite3.SQLITE_FULL:
		return fmt.Errorf("the disk that holds %s is full (%w): free some space", db.path, err)
	case code(err) == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("another program is keeping %s locked (%w): close it, or wait", db.path, err)
	}
	return fmt.Errorf("cannot use %s (%w): check that it and its folder can be written, and that the disk has room", db.path, err)
}
