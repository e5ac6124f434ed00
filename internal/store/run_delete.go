package store

import (
	"database/sql"
	"errors"
)

// DeleteRuns removes runs, all or none, as thoroughly as [DB.Delete] does a conversation. It also removes the
// conversations that their attempts name, except any that is open or no longer aside. It fails with ErrInUse if a run
// is held.
func (db *DB) DeleteRuns(ids []string, conversationsOf func(attempt []byte) []string) error {
	for _, id := range ids {
		held, err := db.HoldRun(id)
		if err != nil {
			return err
		}
		defer held.Release()
	}
	return db.erase("the runs are deleted, but traces of them", func(tx *sql.Tx) error {
		for _, id := range ids {
			if err := db.deleteRun(tx, id, conversationsOf); err != nil {
				return err
			}
		}
		return nil
	})
}

func (db *DB) deleteRun(tx *sql.Tx, id string, conversationsOf func([]byte) []string) error {
	var conversations []string
	err := each(tx, func(rows *sql.Rows) error {
		var body []byte
		err := rows.Scan(&body)
		conversations = append(conversations, conversationsOf(body)...)
		return err
	}, `SELECT body FROM run_attempts WHERE run = ?`, id)
	if err != nil {
		return err
	}
	for _, conversation := range conversations {
		if err := db.deleteAside(tx, conversation); err != nil {
			return err
		}
	}
	_, err = tx.Exec(`DELETE FROM runs WHERE id = ?`, id)
	return err
}

// deleteAside need not keep the lock: whoever takes it next must write before
// going on with the conversation, and so waits for tx.
func (db *DB) deleteAside(tx *sql.Tx, id string) error {
	found, err := selectRows(tx, `id = ? AND`+isAside, id)
	if err != nil || len(found) == 0 {
		return err
	}
	l, err := db.lockConversation(id)
	if errors.Is(err, ErrInUse) {
		return nil
	} else if err != nil {
		return err
	}
	defer l.release()
	if _, err := tx.Exec(`DELETE FROM conversations WHERE number = ?`, found[0].number); err != nil {
		return err
	}
	return indexTitle(tx, found[0].number, "")
}
