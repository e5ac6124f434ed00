package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize/english"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/copane/copane/internal/sys/fspath"
)

var (
	errDamaged = errors.New("not a whole copane database")
	errMoved   = errors.New("removed, or set aside by another copane")
)

const damagedSuffix = ".damaged-"

// suffixes name a database's files. The main one is last, so that a move which
// stops half way never leaves an old log beside a new database.
var suffixes = []string{"-wal", "-shm", "-journal", ""}

// Notice is what the user must be told about opening the database, if anything.
func (db *DB) Notice() string {
	if db.damagedPath == "" {
		return ""
	}
	return fmt.Sprintf("The conversation database was damaged, so a new one was started with the %s that could be read. The old one is kept at %s; sqlite3's .recover command may get more back.",
		english.Plural(db.salvaged, "conversation", ""), db.damagedPath)
}

// checkMarker is the path of a file that makes the next Open run a full check, which is too slow for every start.
func (db *DB) checkMarker() string { return filepath.Join(db.lockDir(), "suspect") }

func (db *DB) check() error {
	if !fspath.Exists(db.checkMarker()) {
		return db.quickCheck()
	}
	if err := db.fullCheck(); err != nil {
		return err
	}
	return os.Remove(db.checkMarker())
}

// quickCheck reads only the schema and the roots of the main tables.
func (db *DB) quickCheck() error {
	var n int
	err := db.sql.QueryRow(`SELECT count(*) FROM sqlite_schema WHERE name IN ('conversations', 'messages', 'growth', 'state', 'search')`).Scan(&n)
	if err != nil {
		return err
	}
	if n != 5 {
		return errDamaged
	}
	return db.sql.QueryRow(`SELECT (SELECT count(*) FROM conversations) + (SELECT count(*) FROM (SELECT max(number) FROM messages))`).Scan(&n)
}

// fullCheck runs SQLite's integrity check, which reads every page.
func (db *DB) fullCheck() error {
	var verdict string
	if err := db.sql.QueryRow(`PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return errDamaged
	}
	return db.quickCheck()
}

func (db *DB) moveAside() error {
	stem := db.path + damagedSuffix + time.Now().Format("20060102-150405")
	target := stem
	for n := 2; fspath.Exists(target); n++ {
		target = fmt.Sprintf("%s.%d", stem, n)
	}
	for _, suffix := range suffixes {
		if err := os.Rename(db.path+suffix, target+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("it is damaged, and could not be set aside: %w", err)
		}
	}
	db.damagedPath = target
	return os.RemoveAll(db.checkMarker())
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

// explain puts the cause and the next step before the details, which a status line may cut.
func (db *DB) explain(err error) error {
	switch {
	case err == nil, errors.Is(err, ErrNotFound), errors.Is(err, ErrInUse), errors.Is(err, ErrAmbiguous):
		return err
	case errors.Is(err, ErrNewer):
		return fmt.Errorf("%s was %w: upgrade copane to use it", db.path, err)
	case errors.Is(err, errMoved):
		return fmt.Errorf("the database was %w: nothing more is saved until you restart copane (%s)", err, db.path)
	case isDamage(err):
		if os.MkdirAll(db.lockDir(), 0o700) == nil {
			_ = os.WriteFile(db.checkMarker(), nil, 0o600) // if this fails, the next failure tries again
		}
		return fmt.Errorf("the database is damaged: restart copane, which will set it aside and keep what it can read (%s: %w)", db.path, err)
	case code(err) == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("the disk is full: free some space (%s: %w)", db.path, err)
	case code(err) == sqlite3.SQLITE_BUSY:
		return fmt.Errorf("the database is locked by another program: close it, or wait (%s: %w)", db.path, err)
	}
	return fmt.Errorf("cannot use the database: check that the disk has room and the folder can be written (%s: %w)", db.path, err)
}
