package store

import (
	"database/sql"
	"errors"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/session"
)

// salvage copies what can still be read from the database that was set aside,
// which it does not change. Failures are expected, and only make it copy less.
func (db *DB) salvage() {
	old := &DB{path: db.damagedPath}
	// With writable_schema, SQLite reads a file that is shorter than its header says.
	query := "mode=ro&_pragma=writable_schema(1)"
	if !fspath.Exists(old.path + "-wal") {
		query += "&immutable=1" // which leaves no side files
	}
	if old.dial(query) != nil {
		return
	}
	defer old.sql.Close() //nolint:errcheck // nothing was written
	var found []row
	_ = old.readRaw(func(tx *sql.Tx) (err error) {
		if _, err = version(tx); err == nil {
			found, err = selectRowsAs(tx, `false`, `length BETWEEN 0 AND ? ORDER BY number`, maxTrustedLength)
		}
		return err
	})
	for _, r := range found {
		if db.copyConversation(old, r) == nil {
			db.salvaged++
		}
	}
}

func (db *DB) copyConversation(old *DB, r row) error {
	state, _ := old.state(r.number)
	messages := old.readableMessages(r)
	if len(messages)+len(state) == 0 {
		return ErrNotFound
	}
	// A copane that still has it open holds its lock, but can no longer write.
	c := &Conversation{db: db, id: r.ID, dir: r.Dir, lock: &lock{}}
	err := c.fill(r.Summary, messages)
	c.origin.Updated = r.Updated
	return errors.Join(err, c.Put(state), c.flushStreaming())
}

// readableMessages returns a conversation's messages with notes for the lost ones, or nil if all are lost.
func (db *DB) readableMessages(r row) (messages []session.Message) {
	if db.readRaw(func(tx *sql.Tx) (err error) {
		messages, _, err = load(tx, r)
		return err
	}) == nil {
		return messages
	}
	var records []record
	for position := range r.Messages {
		var body []byte
		if db.sql.QueryRow(`SELECT body FROM messages WHERE conversation = ? AND position = ?`, r.number, position).Scan(&body) == nil {
			records = append(records, record{position, body})
		}
	}
	if len(records) == 0 {
		return nil
	}
	messages = make([]session.Message, r.Messages)
	decode(records, messages)
	noteDamage(messages)
	return messages
}
