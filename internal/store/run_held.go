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
	still, err := db.stillRuns()
	if err != nil {
		return nil, db.explain(err)
	}
	defer still.release()
	l, err := acquire(db.runFile(id, ".lock"), false)
	if err != nil {
		return nil, db.explain(err)
	}
	return &HeldRun{db, id, l}, nil
}

// Release lets the run go.
func (h *HeldRun) Release() {
	if still, err := h.db.stillRuns(); err == nil {
		defer still.release()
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

// Record keeps a result. If it came of a signal, that is used up in the same write.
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

// Replace sets results aside, all or none. They stay in the database.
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

// Drop uses up a signal.
func (h *HeldRun) Drop(signal RunSignal) error { return h.db.write(signal.drop) }

// Bell makes and names a file that is written to after each signal from now on.
func (h *HeldRun) Bell() (string, error) {
	path := h.db.runFile(h.id, ".bell")
	return path, os.WriteFile(path, nil, 0o600)
}
