package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
)

// Lookup returns the value that a conversation put under a key, or nil. With
// an empty id it takes the newest conversation that has the key.
func (db *DB) Lookup(id, key string) (value json.RawMessage, err error) {
	err = db.read(func(tx *sql.Tx) error {
		err := tx.QueryRow(`SELECT s.value FROM conversations c CROSS JOIN state s ON s.conversation = c.number AND s.key = ?1
			WHERE ?2 IN ('', c.id) ORDER BY c.number DESC LIMIT 1`, key, id).Scan((*[]byte)(&value))
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return value, err
}

// LockJob keeps other processes from running a job. It fails with ErrInUse while one does.
func (db *DB) LockJob(id string) (release func(), err error) {
	l, err := acquire(filepath.Join(db.lockDir(), fmt.Sprintf("job-%x", sha256.Sum256([]byte(id)))), false)
	if err != nil {
		return nil, err
	}
	return l.release, nil
}
