package store

import (
	"database/sql"
	"os"
)

// A HeldRun is the right to write a run, which one process has at a time.
type HeldRun struct {
	db   *DB
	id   string
	lock *lock
}

// HoldRun takes a run, which need not exist yet. It fails with ErrInUse.
func (db *DB) HoldRun(id string) (*HeldRun, error) {
	runsLock, err := db.lockRuns()
	if err != nil {
		return nil, db.explain(err)
	}
	defer runsLock.release()
	l, err := acquire(db.runFile(id, ".lock"), false)
	if err != nil {
		return nil, db.explain(err)
	}
	return &HeldRun{db, id, l}, nil
}

// Release unlocks the run.
func (h *HeldRun) Release() {
	if runsLock, err := h.db.lockRuns(); err == nil {
		defer runsLock.release()
	}
	_ = os.Remove(h.db.runFile(h.id, ".bell")) // most runs have none
	h.lock.release()
}

// SaveAttempt writes an attempt. The first creates the run, in the folder dir.
func (h *HeldRun) SaveAttempt(dir string, attempt int, body []byte) error {
	return h.db.write(func(tx *sql.Tx) error {
		if _, err := tx.Exec(`INSERT OR IGNORE INTO runs (id, dir) VALUES (?, ?)`, h.id, dir); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT OR REPLACE INTO run_attempts (run, attempt, body) VALUES (?, ?, ?)`, h.id, attempt, string(body))
		return err
	})
}

// Record stores a result. If it came from a signal, that signal is deleted in the same transaction.
func (h *HeldRun) Record(key string, body []byte, from *RunSignal) error {
	return h.db.write(func(tx *sql.Tx) error {
		if err := h.replace(tx, key); err != nil {
			return err
		}
		if from != nil {
			if err := from.drop(tx); err != nil {
				return err
			}
		}
		_, err := tx.Exec(`INSERT INTO run_results (run, key, body) VALUES (?, ?, ?)`, h.id, key, string(body))
		return err
	})
}

// Replace marks results as superseded, all or none. They stay in the database.
func (h *HeldRun) Replace(keys []string) error {
	return h.db.write(func(tx *sql.Tx) error { return h.replace(tx, keys...) })
}

func (h *HeldRun) replace(tx *sql.Tx, keys ...string) error {
	for _, key := range keys {
		if _, err := tx.Exec(`UPDATE run_results SET replaced = 1 WHERE run = ? AND key = ?`, h.id, key); err != nil {
			return err
		}
	}
	return nil
}

// A RunSignal has been sent and not yet used.
type RunSignal struct {
	Number     int64
	Name, Text string
}

func (s RunSignal) drop(tx *sql.Tx) error {
	_, err := tx.Exec(`DELETE FROM run_signals WHERE number = ?`, s.Number)
	return err
}

// Signals returns the signals that wait for the run, oldest first.
func (h *HeldRun) Signals() (signals []RunSignal, err error) {
	err = h.db.read(func(tx *sql.Tx) error {
		return each(tx, func(rows *sql.Rows) error {
			var s RunSignal
			err := rows.Scan(&s.Number, &s.Name, &s.Text)
			signals = append(signals, s)
			return err
		}, `SELECT number, name, text FROM run_signals WHERE run = ? ORDER BY number`, h.id)
	})
	return signals, err
}

// Drop deletes a signal.
func (h *HeldRun) Drop(signal RunSignal) error { return h.db.write(signal.drop) }

// SignalFile creates a file that is written to after each later signal, and returns its path.
func (h *HeldRun) SignalFile() (string, error) {
	path := h.db.runFile(h.id, ".bell")
	return path, os.WriteFile(path, nil, 0o600)
}
