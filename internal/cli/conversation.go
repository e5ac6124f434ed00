package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/app/keeper"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/session"
)

// The keys of a conversation's state, beside those of the panes.
const (
	draftKey     = "draft"
	rulesKey     = "rules"
	modelKey     = "model"
	filePrefix   = "file/"
	recordPrefix = "record/"
)

const (
	// paneDelay is how often the panes' places are saved while they change.
	paneDelay = time.Second
	// settleTime is longer than a stubborn command takes to be killed.
	settleTime = proc.Grace + 500*time.Millisecond
)

// conversation ties the desk to one stored conversation at a time. It implements backend.Conversation.
type conversation struct {
	*app
	stored atomic.Pointer[store.Conversation]
	state  keeper.Keeper
	panes  keeper.Debounce
	draft  composer.Saved

	// remarks are what the user should hear at the start, and held is the
	// conversation that they asked for if another copane has it.
	remarks []string
	held    string
}

func (c *conversation) id() string { return c.stored.Load().ID() }

// begin opens the conversation that the flags ask for.
func (c *conversation) begin(f flags) (err error) {
	if notice := c.db.Notice(); notice != "" {
		c.remarks = append(c.remarks, notice)
	}
	c.state.Before, c.state.OnError = c.desk.Session.Flush, c.desk.Workspace.Changed
	id := f.resume
	if f.latest {
		if id, err = c.latest(f.headless); err != nil {
			return err
		}
	}
	switch {
	case id == "":
		return c.New()
	case f.fork:
		err = c.Fork(id, -1)
	default:
		err = c.Resume(id)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return usagef("%w; see copane sessions list", err)
	case errors.Is(err, backend.ErrInUse) && f.headless:
		return fmt.Errorf("%w; add --fork to go on with a copy", err)
	case errors.Is(err, backend.ErrInUse):
		c.held = id
		return c.New()
	}
	return err
}

// latest returns the folder's newest conversation, or "". One that is only a
// draft is where the user left off, but nothing for a script to continue.
func (c *conversation) latest(headless bool) (string, error) {
	all, err := c.db.List(c.desk.Workspace.Dir)
	all = slices.DeleteFunc(all, func(s store.Summary) bool { return s.Aside })
	said := slices.IndexFunc(all, func(s store.Summary) bool { return s.Messages > 0 })
	switch {
	case err != nil:
		return "", err
	case len(all) == 0 || headless && said < 0:
		c.remarks = append(c.remarks, "This folder has no earlier conversation, so this is a new one.")
		return "", nil
	case headless:
		return all[said].ID, nil
	case said > 0:
		c.remarks = append(c.remarks, fmt.Sprintf("You left off at a draft. The conversation before it, %q, is under /sessions.", all[said].Title))
	}
	return all[0].ID, nil
}

func (c *conversation) New() error { return c.enter(c.db.New(c.desk.Workspace.Dir), nil) }

// Resume copies a conversation of another folder: its undo records and rules hold only there.
func (c *conversation) Resume(id string) error {
	stored, history, err := c.db.Resume(id)
	switch {
	case errors.Is(err, store.ErrInUse):
		return backend.ErrInUse
	case err != nil:
		return err
	case stored.Dir() != c.desk.Workspace.Dir:
		c.remarks = append(c.remarks, "That conversation belongs to "+stored.Dir()+", so this is a copy of it.")
		return errors.Join(stored.Close(), c.copyHere(stored.ID(), history))
	}
	return c.enter(stored, history)
}

func (c *conversation) copyHere(id string, history []session.Message) error {
	saved, err := c.db.Lookup(id, agentKey)
	if err != nil {
		return err
	}
	stored := c.db.New(c.desk.Workspace.Dir)
	err = stored.Save(maps.Collect(slices.All(history)), len(history))
	var agent choice
	if err == nil && json.Unmarshal(saved, &agent) == nil && agent.Ref != "" {
		err = c.carryAgent(agent.Ref, stored)
	}
	if err != nil {
		return errors.Join(err, stored.Close())
	}
	return c.enter(stored, history)
}

// carryAgent gives a copy the user's own agent. A project's stays behind, as its name may be another's here.
func (c *conversation) carryAgent(ref string, stored *store.Conversation) error {
	if b, err := c.cast.library.Find(ref); err != nil || !b.Own {
		c.remarks = append(c.remarks, "The copy does not have the agent "+ref+", so that agent's limits do not hold.")
		return nil
	}
	saved, _ := json.Marshal(choice{Ref: ref}) // strings always encode
	return stored.Put(map[string]json.RawMessage{agentKey: saved})
}

// Fork of the open conversation takes the panes, the undo records and the rules
// along. No fork takes the queue, so that nothing runs twice.
func (c *conversation) Fork(id string, n int) error {
	err := c.settle() // first, or a failure would leave a copy behind
	if err != nil {
		return err
	}
	var state map[string]json.RawMessage
	if id == "" {
		if state, err = c.stored.Load().State(); err != nil {
			return err
		}
		id = c.id()
		maps.DeleteFunc(state, func(key string, _ json.RawMessage) bool {
			return key == draftKey || strings.HasPrefix(key, filePrefix) || strings.HasPrefix(key, jobPrefix)
		})
	} else if summary, history, err := c.db.Read(id); err != nil {
		return err
	} else if summary.Dir != c.desk.Workspace.Dir {
		return c.copyHere(summary.ID, history)
	} else if agent, err := c.db.Lookup(summary.ID, agentKey); err != nil {
		return err
	} else if agent != nil {
		state = map[string]json.RawMessage{agentKey: agent}
	}
	stored, history, err := c.db.Fork(id, n)
	if err != nil {
		return err
	}
	if len(state) > 0 {
		if err := stored.Put(state); err != nil {
			return errors.Join(err, stored.Close())
		}
	}
	return c.enter(stored, history)
}

// settle ends the turn and saves all of the conversation. The screen waits for
// it, so it gives up on a store that is slow or locked; the saving goes on.
func (c *conversation) settle() error {
	if c.stored.Load() == nil {
		return nil
	}
	c.desk.Session.Stop()
	saved := make(chan error, 1)
	crash.Go(func() {
		c.desk.Session.Wait()
		err := c.flush()
		if err == nil { // with nothing to save, a lock would first meet the write of a fork
			err = c.db.AwaitWritable()
		}
		saved <- err
	})
	select {
	case err := <-saved:
		return err
	case <-time.After(settleTime):
		return errors.New("this conversation cannot be left yet, as it is still being stopped or saved; try again in a moment")
	}
}

// enter saves the present conversation and goes on with another. If that save fails, nothing changes.
func (c *conversation) enter(stored *store.Conversation, history []session.Message) error {
	if err := c.settle(); err != nil {
		return errors.Join(err, stored.Close())
	}
	state, err := stored.State()
	if err == nil && state[store.AsideKey] != nil { // the user has made it their own
		err = stored.Put(map[string]json.RawMessage{store.AsideKey: nil})
	}
	if err != nil {
		return errors.Join(err, stored.Close())
	}
	c.panes.Hold(func() {
		if err = c.desk.Session.Open(history, stored); err != nil {
			err = errors.Join(err, stored.Close())
			return
		}
		c.draft = draftOf(state)
		records := under(recordPrefix, state)
		maps.DeleteFunc(state, func(key string, _ json.RawMessage) bool { return strings.Contains(key, "/") })
		c.state.Open(stored, state)
		if old := c.stored.Swap(stored); old != nil {
			err = old.Close()
		}
		if err := errors.Join(c.desk.Load(state, records), c.policy.Load(state[rulesKey]), c.models.fallBackOn(state[modelKey]), c.cast.enter(state)); err != nil {
			c.desk.Session.Note("Part of the panes' state was not restored: " + err.Error())
		}
	})
	if c.stored.Load() == stored {
		c.models.agents.moveTo(stored.ID())
	}
	return err
}

// under returns the entries whose keys have a prefix, without it.
func under(prefix string, state map[string]json.RawMessage) map[string]json.RawMessage {
	entries := map[string]json.RawMessage{}
	for key, value := range state {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			entries[name] = value
		}
	}
	return entries
}

func (c *conversation) SaveError() error {
	return cmp.Or(c.desk.Session.Status().SaveError, c.state.Err())
}

func (c *conversation) keepRecord(key string, value json.RawMessage) {
	c.state.Write(recordPrefix+key, value)
}

func (c *conversation) panesChanged() { c.panes.After(paneDelay, c.keepPanes) }

// keepPanes saves nothing for a conversation in which nothing was said: it
// would hide the last real one from -c.
func (c *conversation) keepPanes() {
	if c.desk.Session.Len() == 0 {
		return
	}
	for key, value := range c.desk.Save() {
		c.state.Set(key, value)
	}
	c.state.Set(rulesKey, c.policy.Save())
	c.state.Set(modelKey, c.models.save())
}

func (c *conversation) flush() error {
	c.panes.Hold(c.keepPanes)
	err := c.desk.Session.Flush()
	if err == nil { // each write waits for a lock anew
		err = c.state.Flush()
	}
	if err != nil {
		return fmt.Errorf("the end of the conversation is not saved: %w", err)
	}
	return nil
}

func (c *conversation) close() error {
	c.desk.Workspace.OnChange(nil)
	return errors.Join(c.flush(), c.stored.Load().Close())
}
