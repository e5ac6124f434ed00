package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

// The bodies are JSON, and are the workflow engine's to read.
const runTables = `
CREATE TABLE runs (
	number INTEGER PRIMARY KEY,
	id     TEXT NOT NULL UNIQUE COLLATE NOCASE,
	dir    TEXT NOT NULL
);

CREATE TABLE run_attempts (
	run     TEXT NOT NULL COLLATE NOCASE REFERENCES runs (id) ON DELETE CASCADE,
	attempt INTEGER NOT NULL,
	body    TEXT NOT NULL,
	UNIQUE (run, attempt)
);

CREATE TABLE run_results (
	run      TEXT NOT NULL COLLATE NOCASE REFERENCES runs (id) ON DELETE CASCADE,
	key      TEXT NOT NULL,
	body     TEXT NOT NULL,
	replaced INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX run_results_by_key ON run_results (run, key);

CREATE TABLE run_signals (
	number INTEGER PRIMARY KEY AUTOINCREMENT,
	run    TEXT NOT NULL COLLATE NOCASE REFERENCES runs (id) ON DELETE CASCADE,
	name   TEXT NOT NULL,
	text   TEXT NOT NULL
);
`

// A Run is a workflow's run, as of its latest attempt.
type Run struct {
	ID   string
	Body []byte
	Held bool // by a process that is alive
}

// Runs returns the runs of a folder, or with "" of all, newest first.
func (db *DB) Runs(dir string) ([]Run, error) { return db.selectRuns(`?1 IN ('', dir)`, dir) }

// Run returns the run with an id, in any case of letters.
func (db *DB) Run(id string) (run Run, found bool, err error) {
	runs, err := db.selectRuns(`id = ?1`, id)
	if len(runs) == 0 {
		return Run{}, false, err
	}
	return runs[0], true, err
}

func (db *DB) selectRuns(where, arg string) (runs []Run, err error) {
	runsLock, err := db.lockRuns()
	if err != nil {
		return nil, db.explain(err)
	}
	defer runsLock.release()
	err = db.read(func(tx *sql.Tx) error {
		return each(tx, func(rows *sql.Rows) error {
			var r Run
			if err := rows.Scan(&r.ID, &r.Body); err != nil {
				return err
			}
			r.Held = db.runHeld(r.ID)
			runs = append(runs, r)
			return nil
		}, `SELECT id, (SELECT body FROM run_attempts WHERE run = id ORDER BY attempt DESC LIMIT 1)
			FROM runs WHERE `+where+` ORDER BY number DESC`, arg)
	})
	return runs, err
}

// lockRuns stops any run from being held or released meanwhile. A reader thus sees a record and its lock at one
// moment, and probing a lock cannot make another process's HoldRun fail.
func (db *DB) lockRuns() (*lock, error) { return acquire(filepath.Join(db.lockDir(), "runs"), true) }

func (db *DB) runFile(id, suffix string) string {
	return filepath.Join(db.lockDir(), "run-"+strings.ToLower(filepath.Base(id))+suffix)
}

func (db *DB) runHeld(id string) bool {
	path := db.runFile(id, ".lock")
	if !fspath.Exists(path) {
		return false
	}
	l, err := acquire(path, false)
	if err == nil {
		l.release()
	}
	return errors.Is(err, ErrInUse)
}

// RunResults returns what a run has recorded and not replaced, by key.
func (db *DB) RunResults(id string) (map[string][]byte, error) {
	results := map[string][]byte{}
	return results, db.read(func(tx *sql.Tx) error {
		return each(tx, func(rows *sql.Rows) error {
			var key string
			var body []byte
			err := rows.Scan(&key, &body)
			results[key] = body
			return err
		}, `SELECT key, body FROM run_results WHERE run = ? AND NOT replaced`, id)
	})
}

// SignalRun stores a signal for a run, and wakes the run through [HeldRun.SignalFile].
func (db *DB) SignalRun(id, name, text string) error {
	err := db.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO run_signals (run, name, text) VALUES (?, ?, ?)`, id, name, text)
		return err
	})
	if err != nil {
		return err
	}
	// If there is no such file, nothing listens yet, and a listener reads the table when it starts.
	if file, err := os.OpenFile(db.runFile(id, ".bell"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		defer file.Close()
		_, err = file.WriteString(".")
		return db.explain(err)
	}
	return nil
}
