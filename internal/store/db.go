// Package store keeps conversations in one SQLite database, which any number
// of copanes share. Only the process that holds a conversation's lock writes it.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"

	"github.com/copane/copane/internal/sys/fspath"
)

// What callers can tell apart with [errors.Is].
var (
	ErrNotFound  = errors.New("no such conversation")
	ErrAmbiguous = errors.New("more than one conversation")
	ErrInUse     = errors.New("open in another copane")
	ErrNewer     = errors.New("written by a newer copane")
)

// In WAL mode, synchronous=NORMAL loses nothing when the process is killed.
const settings = "mode=rw&_busy_timeout=5000&_txlock=immediate&_synchronous=NORMAL&_foreign_keys=1&_error_rc=1&_pragma=secure_delete(1)"

// A DB is an open database. Its methods are safe to call from any goroutine.
type DB struct {
	path        string
	sql         *sql.DB
	file        os.FileInfo // what lay at path when it was opened
	damagedPath string
	salvaged    int // conversations taken over from there
}

// Open opens the database at path, creating it and its folder if need be. A
// damaged one is moved out of the way: see [DB.Notice].
func Open(path string) (*DB, error) {
	db := &DB{path: fspath.Real(path)}
	if err := db.open(); err != nil {
		return nil, db.explain(err)
	}
	return db, nil
}

func (db *DB) open() error {
	if err := os.MkdirAll(db.lockDir(), 0o700); err != nil {
		return err
	}
	// One process at a time creates, migrates or sets aside.
	opening, err := acquire(filepath.Join(db.lockDir(), "opening"), true)
	if err != nil {
		return err
	}
	defer opening.release()
	if err := db.connect(); !isDamage(err) {
		return err
	}
	if err := db.moveAside(); err != nil {
		return err
	}
	if err := db.connect(); err != nil {
		return fmt.Errorf("it was damaged and is kept at %s, but no new one could be made: %w", db.damagedPath, err)
	}
	db.salvage()
	return nil
}

func (db *DB) connect() error {
	if err := prepareFile(db.path); err != nil {
		return err
	}
	err := db.dial(settings)
	if err != nil {
		return err
	}
	if err = db.migrate(); err == nil {
		err = db.check()
	}
	if err != nil {
		return errors.Join(err, db.sql.Close())
	}
	return nil
}

func (db *DB) dial(query string) (err error) {
	if db.file, err = os.Stat(db.path); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(db.path), "/"), RawQuery: query}
	connector, err := sqlite.NewConnector(address.String())
	if err == nil {
		db.sql = sql.OpenDB(connector)
	}
	return err
}

// prepareFile leaves a private file at path. SQLite gives its side files the
// same mode. An existing file is never opened here, as closing it would drop
// the locks that SQLite holds on it in this process.
func prepareFile(path string) error {
	info, err := statFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.WriteFile(path, nil, 0o600)
	case err != nil:
		return err
	case info.Mode().Perm()&0o077 != 0:
		for _, suffix := range suffixes {
			_ = os.Chmod(path+suffix, 0o600) // side files may be absent, and some file systems have no modes
		}
	}
	return nil
}

// statFile refuses what SQLite must not be given: it would wait on a pipe, and write over a stub.
func statFile(path string) (os.FileInfo, error) {
	const smallestPage = 512
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > 0 && info.Size() < smallestPage:
		return nil, errDamaged
	}
	return info, nil
}

// Close closes the database. Close its conversations first.
func (db *DB) Close() error { return db.explain(db.sql.Close()) }

func (db *DB) lockDir() string { return db.path + ".locks" }

// read runs fn on one consistent view of the database.
func (db *DB) read(fn func(*sql.Tx) error) error { return db.explain(db.readRaw(fn)) }

// readRaw is like read, but returns SQLite's own error.
func (db *DB) readRaw(fn func(*sql.Tx) error) error {
	return db.transact(&sql.TxOptions{ReadOnly: true}, fn)
}

func (db *DB) write(fn func(*sql.Tx) error) error {
	// SQLite would go on writing to a file that nobody will open again.
	if now, err := os.Stat(db.path); errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(now, db.file) {
		return db.explain(errMoved)
	}
	return db.explain(db.transact(nil, func(tx *sql.Tx) error {
		// A newer copane may have migrated the database since it was opened.
		if _, err := version(tx); err != nil {
			return err
		}
		return fn(tx)
	}))
}

func (db *DB) transact(options *sql.TxOptions, fn func(*sql.Tx) error) error {
	tx, err := db.sql.BeginTx(context.Background(), options)
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		_ = tx.Rollback() // after some failures SQLite has already done it
		return err
	}
	return tx.Commit()
}

func each(tx *sql.Tx, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return fmt.Errorf("reading: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// AwaitWritable waits for other writers as any write does, and writes nothing.
func (db *DB) AwaitWritable() error { return db.write(func(*sql.Tx) error { return nil }) }
