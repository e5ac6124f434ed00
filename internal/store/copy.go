package store

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/copane/copane/session"
)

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
	origin := Summary{Parent: source.ID}
	if len(messages) > 0 {
		origin.Title = source.Title
	}
	c := db.New(source.Dir)
	if err := c.fill(origin, messages); err != nil {
		return nil, nil, errors.Join(err, c.Close())
	}
	return c, messages, nil
}

// Import stores messages from elsewhere as a new conversation of a folder, and
// returns its id. Of the summary it takes only the title and when it was created.
func (db *DB) Import(dir string, summary Summary, messages []session.Message) (id string, err error) {
	c := db.New(dir)
	err = c.fill(Summary{Title: asTitle(summary.Title), Created: summary.Created}, messages)
	return c.id, errors.Join(err, c.Close())
}

// fill is the first save of a conversation that nobody else holds yet.
func (c *Conversation) fill(origin Summary, messages []session.Message) error {
	byIndex := maps.Collect(slices.All(messages))
	c.origin, c.named = origin, origin.Title != titleOf(byIndex)
	err := c.Save(byIndex, len(messages))
	c.origin.Updated = time.Time{} // later saves use the current time
	return err
}
