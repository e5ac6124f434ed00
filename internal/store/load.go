package store

import (
	"database/sql"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/session"
)

const (
	// decodeBatch is how many records a worker takes at a time.
	decodeBatch = 128
	// maxTrustedLength is the largest stored message count that is trusted without counting the rows.
	maxTrustedLength = 1_000_000
)

type record struct {
	position int
	body     []byte
}

// Read returns a conversation as it stands, even one that is in use.
func (db *DB) Read(id string) (Summary, []session.Message, error) {
	var found row
	var messages []session.Message
	err := db.read(func(tx *sql.Tx) (err error) {
		if found, err = find(tx, id); err == nil {
			messages, _, err = load(tx, found)
		}
		return err
	})
	return found.Summary, messages, err
}

// load returns every message at its index, with a note in place of any that
// cannot be read, and the reply that was still streaming.
func load(tx *sql.Tx, c row) ([]session.Message, *streamingReply, error) {
	if c.Messages > maxTrustedLength { // one wrong bit could ask for more memory than there is
		if err := tx.QueryRow(`SELECT count(*) FROM messages WHERE conversation = ?`, c.number).Scan(&c.Messages); err != nil {
			return nil, nil, err
		}
	}
	messages := make([]session.Message, max(c.Messages, 0))
	streaming, err := readRecords(tx, c.number, messages)
	if err != nil {
		return nil, nil, err
	}
	noteDamage(messages)
	if streaming == noPosition || !messages[streaming].Partial {
		return messages, nil, nil
	}
	err = appendGrowth(tx, c.number, streaming, &messages[streaming])
	return messages, &streamingReply{streaming, messages[streaming]}, err
}

func noteDamage(messages []session.Message) {
	for i := range messages {
		if role := messages[i].Role; role != session.User && role != session.Assistant && role != session.Tool {
			messages[i] = session.Message{Role: session.Assistant, Local: true,
				Text: fmt.Sprintf("Message %d was damaged on disk and could not be loaded.", i+1)}
		}
	}
}

// readRecords fills messages. Decoding runs on every core while
// the rows are read.
func readRecords(tx *sql.Tx, conversation int64, messages []session.Message) (streaming int, err error) {
	batches := make(chan []record)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(messages)/decodeBatch) {
		crash.GoIn(&workers, func() {
			for batch := range batches {
				decode(batch, messages)
			}
		})
	}
	defer workers.Wait()
	defer close(batches)

	streaming, last := noPosition, noPosition
	var batch []record
	err = each(tx, func(rows *sql.Rows) error {
		var r record
		var isStreaming bool
		if err := rows.Scan(&r.position, &isStreaming, &r.body); err != nil {
			return err
		}
		if r.position <= last || r.position >= len(messages) {
			return errDamaged // a damaged index returned rows out of order or range
		}
		last = r.position
		if isStreaming {
			streaming = r.position
		}
		batch = append(batch, r)
		if len(batch) == decodeBatch {
			batches <- batch
			batch = nil
		}
		return nil
	}, `SELECT position, streaming = 1, body FROM messages
		WHERE conversation = ? AND position >= 0 AND position < ? ORDER BY position`, conversation, len(messages))
	decode(batch, messages)
	return streaming, err
}

// decode does not use encoding/json, which takes several times as long. The
// messages share the memory of the records.
func decode(batch []record, messages []session.Message) {
	for _, r := range batch {
		if rest, err := json.Parse(r.body, &messages[r.position], json.DontCopyString|json.DontCopyRawMessage); err != nil || len(rest) > 0 {
			messages[r.position] = session.Message{}
		}
	}
}

// appendGrowth adds to a streaming reply what was appended after its record was written.
func appendGrowth(tx *sql.Tx, conversation int64, position int, m *session.Message) error {
	var text, reasoning strings.Builder
	err := each(tx, func(rows *sql.Rows) error {
		var moreText, moreReasoning string
		err := rows.Scan(&moreText, &moreReasoning)
		text.WriteString(moreText)
		reasoning.WriteString(moreReasoning)
		return err
	}, `SELECT text, reasoning FROM growth
		WHERE message = (SELECT number FROM messages WHERE conversation = ? AND position = ?) ORDER BY number`, conversation, position)
	m.Text += text.String()
	m.Reasoning += reasoning.String()
	return err
}
