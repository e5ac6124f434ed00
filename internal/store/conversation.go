package store

import (
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/copane/copane/session"
)

var errClosed = errors.New("the conversation is closed")

// A Conversation is one that this process may write. Its methods are safe to
// call from any goroutine.
type Conversation struct {
	db      *DB
	id, dir string

	mu        sync.Mutex
	title     string // these two start the row of a fork
	parent    string
	number    int64 // its row; 0 until something is saved
	lock      *lock
	streaming *streamingReply
	closed    bool
}

// New starts a conversation in a folder. Nothing is written until something is saved.
func (db *DB) New(dir string) *Conversation {
	var id [6]byte
	rand.Read(id[:])
	return &Conversation{db: db, id: hex.EncodeToString(id[:]), dir: dir}
}

// Resume takes the conversation with this id, or the only one whose id starts so.
// It fails with [ErrNotFound], or [ErrInUse] while another has it.
func (db *DB) Resume(id string) (*Conversation, []session.Message, error) {
	c := &Conversation{db: db}
	var err error
	if c.id, c.lock, err = db.take(id); err != nil {
		return nil, nil, err
	}
	var messages []session.Message
	// Only what is read after the lock was taken holds its last owner's last save.
	err = db.read(func(tx *sql.Tx) error {
		found, err := find(tx, c.id)
		if err != nil {
			return err
		}
		c.number, c.dir = found.number, found.Dir
		messages, c.streaming, err = load(tx, found)
		return err
	})
	if err != nil {
		c.lock.release()
		return nil, nil, err
	}
	return c, messages, nil
}

// take locks the conversation that a prefix names.
func (db *DB) take(prefix string) (id string, l *lock, err error) {
	err = db.read(func(tx *sql.Tx) error {
		found, err := find(tx, prefix)
		id = found.ID
		return err
	})
	if err != nil {
		return "", nil, err
	}
	l, err = db.lockConversation(id)
	return id, l, db.explain(err)
}

// Fork starts a conversation with the messages of another before the index
// upTo, or all of them if that is negative. The other may be in use. Its keyed
// state stays behind, so that nothing queued runs twice.
func (db *DB) Fork(id string, upTo int) (*Conversation, []session.Message, error) {
	source, messages, err := db.Read(id)
	if err != nil {
		return nil, nil, err
	}
	if upTo >= 0 && upTo < len(messages) {
		messages = messages[:upTo]
	}
	c := db.New(source.Dir)
	c.parent = source.ID
	if len(messages) > 0 {
		c.title = source.Title
	}
	byIndex := make(map[int]session.Message, len(messages))
	for i, m := range messages {
		byIndex[i] = m
	}
	if err := c.Save(byIndex, len(messages)); err != nil {
		return nil, nil, errors.Join(err, c.Close())
	}
	return c, messages, nil
}

// ID names the conversation from the start, before anything is saved.
func (c *Conversation) ID() string { return c.id }

// Dir is the folder that the conversation was started in.
func (c *Conversation) Dir() string { return c.dir }

// Put sets keyed state, such as the draft: all of it or nothing. A nil value
// deletes its key. Any state makes the conversation count for [DB.Latest].
func (c *Conversation) Put(values map[string]json.RawMessage) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	adds := false
	for key, value := range values {
		if value != nil && !json.Valid(value) {
			return errors.New("the value of " + key + " is not JSON")
		}
		adds = adds || value != nil
	}
	if len(values) == 0 || !adds && c.number == 0 {
		return nil
	}
	return c.change(func(tx *sql.Tx, number int64) error {
		for key, value := range values {
			var err error
			if value == nil {
				_, err = tx.Exec(`DELETE FROM state WHERE conversation = ? AND key = ?`, number, key)
			} else {
				_, err = tx.Exec(`REPLACE INTO state VALUES (?, ?, ?)`, number, key, string(value))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// State returns what was put, without any value that has been damaged since.
func (c *Conversation) State() (map[string]json.RawMessage, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := map[string]json.RawMessage{}
	if c.number == 0 {
		return state, nil
	}
	err := c.db.read(func(tx *sql.Tx) error {
		return each(tx, func(rows *sql.Rows) error {
			var key string
			var value []byte
			err := rows.Scan(&key, &value)
			if json.Valid(value) {
				state[key] = value
			}
			return err
		}, `SELECT key, value FROM state WHERE conversation = ?`, c.number)
	})
	return state, err
}

// change runs fn in a transaction, with the conversation's row made or marked
// as updated. The caller holds c.mu.
func (c *Conversation) change(fn func(tx *sql.Tx, number int64) error) (err error) {
	if c.closed {
		return errClosed
	}
	if c.lock == nil {
		if c.lock, err = c.db.lockConversation(c.id); err != nil {
			return c.db.explain(err)
		}
	}
	var number int64
	err = c.db.write(func(tx *sql.Tx) error {
		err := tx.QueryRow(`
			INSERT INTO conversations (id, dir, title, parent, created, updated) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
			ON CONFLICT (id) DO UPDATE SET updated = ?5 RETURNING number`,
			c.id, c.dir, c.title, c.parent, time.Now().UnixNano()).Scan(&number)
		if err != nil {
			return err
		}
		return fn(tx, number)
	})
	if err == nil {
		c.number = number
	}
	return err
}

// Close lets other processes take the conversation.
func (c *Conversation) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	if c.lock == nil {
		return nil
	}
	defer c.lock.release()
	if c.streaming == nil {
		return nil
	}
	return c.db.write(func(tx *sql.Tx) error {
		return writeMessages(tx, c.number, map[int]session.Message{c.streaming.position: c.streaming.message}, noPosition)
	})
}
