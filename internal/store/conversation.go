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
	origin    Summary // what the row of a copy starts with
	named     bool    // that title was given, and not taken from a message
	number    int64   // its row; 0 until something is saved
	lock      *lock
	streaming *streamingReply
	closed    bool
	aside     bool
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
	if c.id, c.lock, err = db.lockByPrefix(id); err != nil {
		return nil, nil, err
	}
	var messages []session.Message
	// Read after taking the lock, or the previous owner's last save could be missed.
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

func (db *DB) lockByPrefix(prefix string) (id string, l *lock, err error) {
	found, err := db.Find(prefix)
	if err != nil {
		return "", nil, err
	}
	l, err = db.lockConversation(found.ID)
	return found.ID, l, db.explain(err)
}

// ID names the conversation from the start, before anything is saved.
func (c *Conversation) ID() string { return c.id }

// Dir is the folder that the conversation was started in.
func (c *Conversation) Dir() string { return c.dir }

// Put sets keyed state, such as the draft: all of it or nothing. A nil value
// deletes its key. Any state makes the conversation show in [DB.List].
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
	if c.number == 0 {
		return map[string]json.RawMessage{}, nil
	}
	state, err := c.db.state(c.number)
	return state, c.db.explain(err)
}

func (db *DB) state(conversation int64) (map[string]json.RawMessage, error) {
	state := map[string]json.RawMessage{}
	err := db.readRaw(func(tx *sql.Tx) error {
		return each(tx, func(rows *sql.Rows) error {
			var key string
			var value []byte
			err := rows.Scan(&key, &value)
			if json.Valid(value) {
				state[key] = value
			}
			return err
		}, `SELECT key, value FROM state WHERE conversation = ?`, conversation)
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
		now := time.Now()
		err := tx.QueryRow(`
			INSERT INTO conversations (id, dir, title, parent, created, updated) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET updated = excluded.updated RETURNING number`,
			c.id, c.dir, c.origin.Title, c.origin.Parent, stamp(c.origin.Created, now), stamp(c.origin.Updated, now)).Scan(&number)
		if err == nil && c.number == 0 && c.named {
			err = indexTitle(tx, number, c.origin.Title)
		}
		if err == nil && c.number == 0 && c.aside {
			_, err = tx.Exec(`REPLACE INTO state VALUES (?, ?, 'true')`, number, AsideKey)
		}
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

// stamp returns t for a column, or now if t is not set or cannot be true.
func stamp(t, now time.Time) int64 {
	if t.Unix() <= 0 || t.After(now) {
		t = now
	}
	return t.UnixNano()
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
	return c.flushStreaming()
}

// flushStreaming rewrites a reply that was left streaming as one record, so that it is indexed for search.
func (c *Conversation) flushStreaming() error {
	if c.streaming == nil {
		return nil
	}
	return c.db.write(func(tx *sql.Tx) error {
		return writeMessages(tx, c.number, map[int]session.Message{c.streaming.position: c.streaming.message}, noPosition)
	})
}

// AsideKey is the state key that marks a conversation that the user did not start, such as that of a workflow's agent.
// Such a conversation is never taken as a folder's latest.
const AsideKey = "aside"

const isAside = ` EXISTS (SELECT 1 FROM state WHERE conversation = conversations.number AND key = '` + AsideKey + `')`

// NewAside is New for such a conversation.
func (db *DB) NewAside(dir, title string) *Conversation {
	c := db.New(dir)
	c.origin.Title, c.named, c.aside = asTitle(title), true, true
	return c
}
