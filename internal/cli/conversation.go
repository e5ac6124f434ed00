package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/session"
)

// The keys of a conversation's state, beside those of the panes.
const (
	draftKey     = "draft"
	rulesKey     = "rules"
	recordPrefix = "change/"
)

// paneDelay is how often the panes' places are saved while they change.
const paneDelay = time.Second

// conversation ties the desk to one stored conversation at a time. It implements ui.Conversation.
type conversation struct {
	*app
	stored *store.Conversation
	state  keeper
	panes  debounce
	// remarks are what the user should hear at the start.
	remarks []string
}

// begin opens the conversation that the flags ask for.
func (c *conversation) begin(f flags) error {
	if notice := c.db.Notice(); notice != "" {
		c.remarks = append(c.remarks, notice)
	}
	c.state.before, c.state.onError = c.desk.Session.Flush, c.desk.Workspace.Changed
	id := f.resume
	if f.latest {
		var err error
		if id, err = c.db.Latest(c.desk.Workspace.Dir); errors.Is(err, store.ErrNotFound) {
			c.remarks = append(c.remarks, "This folder has no earlier conversation, so this is a new one.")
		} else if err != nil {
			return err
		}
	}
	if id == "" {
		return c.New()
	}
	stored, history, err := c.db.Resume(id)
	if errors.Is(err, store.ErrNotFound) {
		return usage(err)
	} else if err != nil {
		return err
	}
	return c.enter(stored, history)
}

func (c *conversation) New() error { return c.enter(c.db.New(c.desk.Workspace.Dir), nil) }

// enter saves the present conversation and goes on with another. If that save fails, nothing changes.
func (c *conversation) enter(stored *store.Conversation, history []session.Message) error {
	state, err := stored.State()
	if err == nil && c.stored != nil {
		c.desk.Session.Stop()
		c.desk.Session.Wait()
		err = c.flush()
	}
	if err == nil {
		err = c.desk.Session.Open(history, stored)
	}
	if err != nil {
		return errors.Join(err, stored.Close())
	}
	c.panes.hold(func() {
		c.state.open(stored, state)
		if c.stored != nil {
			err = c.stored.Close()
		}
		c.stored = stored
		records := map[string]json.RawMessage{}
		for key, value := range state {
			if name, ok := strings.CutPrefix(key, recordPrefix); ok {
				records[name] = value
				c.state.forget(key)
			}
		}
		if err := errors.Join(c.desk.Load(state, records), c.policy.Load(state[rulesKey])); err != nil {
			c.desk.Session.Note("Part of the panes' state was not restored: " + err.Error())
		}
	})
	return err
}

func (c *conversation) Draft() json.RawMessage { return c.state.get(draftKey) }

func (c *conversation) KeepDraft(draft json.RawMessage) { c.state.set(draftKey, draft) }

func (c *conversation) SaveError() error { return c.state.failure() }

func (c *conversation) keepRecord(key string, value json.RawMessage) {
	c.state.write(recordPrefix+key, value)
}

func (c *conversation) panesChanged() { c.panes.after(paneDelay, c.keepPanes) }

// keepPanes saves nothing for a conversation in which nothing was said: it
// would hide the last real one from -c.
func (c *conversation) keepPanes() {
	if c.desk.Session.Len() == 0 {
		return
	}
	for key, value := range c.desk.Save() {
		c.state.set(key, value)
	}
	c.state.set(rulesKey, c.policy.Save())
}

func (c *conversation) flush() error {
	c.panes.hold(c.keepPanes)
	if err := errors.Join(c.desk.Session.Flush(), c.state.flush()); err != nil {
		return fmt.Errorf("the end of the conversation is not saved: %w", err)
	}
	return nil
}

func (c *conversation) close() error {
	c.desk.Workspace.OnChange(nil)
	return errors.Join(c.flush(), c.stored.Close())
}
