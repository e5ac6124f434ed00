package store

import (
	"database/sql"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/session"
)

const noPosition = -1

// A streamingReply is the partial message saved last. While it only grows, a
// save appends what is new to the table growth. It is written whole, and
// indexed, once it has ended or another message is saved without it.
type streamingReply struct {
	position int
	message  session.Message
}

// grownBy returns what m adds to the reply, if it changes nothing else.
func (s *streamingReply) grownBy(m session.Message) (text, reasoning string, ok bool) {
	text, sameText := strings.CutPrefix(m.Text, s.message.Text)
	reasoning, sameReasoning := strings.CutPrefix(m.Reasoning, s.message.Reasoning)
	m.Text, m.Reasoning = s.message.Text, s.message.Reasoning
	// The caller may change what a call or a usage points to, which comparing would miss.
	plain := m.ToolCalls == nil && m.Usage == nil
	return text, reasoning, sameText && sameReasoning && plain && reflect.DeepEqual(m, s.message)
}

// Save implements [session.Store].
func (c *Conversation) Save(messages map[int]session.Message, length int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if length == 0 && c.number == 0 {
		return nil
	}
	whole := make(map[int]session.Message, len(messages))
	var next *streamingReply
	for position, m := range messages {
		if position < 0 || position >= length {
			continue
		}
		whole[position] = m
		if m.Partial && (next == nil || position > next.position) {
			next = &streamingReply{position, m}
		}
	}
	err := c.change(func(tx *sql.Tx, number int64) error {
		if err := resize(tx, number, length, titleOf(whole)); err != nil {
			return err
		}
		if err := c.continueReply(tx, whole, next, length); err != nil {
			return err
		}
		if next == nil {
			return writeMessages(tx, number, whole, noPosition)
		}
		return writeMessages(tx, number, whole, next.position)
	})
	if err == nil {
		c.streaming = next
	}
	return err
}

func resize(tx *sql.Tx, conversation int64, length int, title string) error {
	_, err := tx.Exec(`UPDATE conversations SET length = ?, title = iif(title = '', ?, title) WHERE number = ?`, length, title, conversation)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`DELETE FROM messages WHERE conversation = ? AND position >= ?`, conversation, length)
	return err
}

// continueReply deals with the reply that was streaming at the last save. It
// takes it out of whole if it has only grown, and adds it if it was left behind.
func (c *Conversation) continueReply(tx *sql.Tx, whole map[int]session.Message, next *streamingReply, length int) error {
	last := c.streaming
	if last == nil || last.position >= length {
		return nil
	}
	if _, saved := whole[last.position]; !saved {
		whole[last.position] = last.message
		return nil
	}
	if next == nil || next.position != last.position {
		return nil
	}
	text, reasoning, ok := last.grownBy(next.message)
	if !ok {
		return nil
	}
	delete(whole, last.position)
	_, err := tx.Exec(`
		INSERT INTO growth (message, text, reasoning)
		SELECT number, ?, ? FROM messages WHERE conversation = ? AND position = ?`, text, reasoning, c.number, last.position)
	return err
}

// writeMessages replaces messages, and indexes all but the one that is streaming.
func writeMessages(tx *sql.Tx, conversation int64, messages map[int]session.Message, streaming int) error {
	if len(messages) == 0 {
		return nil
	}
	positions := slices.Sorted(maps.Keys(messages))
	list, _ := json.Marshal(positions) // numbers always encode
	_, err := tx.Exec(`DELETE FROM messages WHERE conversation = ? AND position IN (SELECT value FROM json_each(?))`, conversation, string(list))
	if err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT INTO messages (conversation, position, streaming, body) VALUES (?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	var entries []searchEntry
	for _, position := range positions {
		m := messages[position]
		number, err := insertMessage(insert, conversation, position, position == streaming, m)
		if err != nil {
			return err
		}
		if position != streaming {
			entries = append(entries, searchEntry{number, searchText(m)})
		}
	}
	return index(tx, entries)
}

func insertMessage(insert *sql.Stmt, conversation int64, position int, streaming bool, m session.Message) (number int64, err error) {
	body, err := jsonfmt.Marshal(m)
	if err != nil {
		return 0, err
	}
	result, err := insert.Exec(conversation, position, streaming, string(body)+"\n")
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
