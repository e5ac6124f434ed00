package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/store/autosave"
	"github.com/copane/copane/session"
)

// The keys of a conversation's state, beside those of the panes.
const (
	agentKey     = "agent"
	draftKey     = "draft"
	modelKey     = "model"
	proposalsKey = "proposals"
	rulesKey     = "rules"
	filePrefix   = "file/"
	recordPrefix = "record/"
)

// These bound what a kill can lose.
const (
	recordDelay = 100 * time.Millisecond
	textDelay   = 250 * time.Millisecond // the transcript and the draft
	panesDelay  = time.Second
)

// storage writes all of a chat through one saver.
type storage struct {
	*autosave.Saver
	chat    *Chat
	pending *autosave.Pending

	draftChanged, panesChanged atomic.Bool

	collecting sync.Mutex
	files      map[string]session.Attachment // of the draft, as stored
}

func newStorage(c *Chat, state map[string]json.RawMessage, draft composer.Saved) *storage {
	small := maps.Clone(state)
	maps.DeleteFunc(small, func(key string, _ json.RawMessage) bool { return strings.Contains(key, "/") })
	s := &storage{chat: c, pending: autosave.NewPending(small), files: draft.Files}
	s.Saver = autosave.New(autosave.Options{Collect: s.collect, Write: s.write, OnError: c.Workspace.Changed})
	return s
}

func (s *storage) changed(event Event) {
	switch {
	case event.Panes:
		s.panesChanged.Store(true)
		if s.chat.Session.Len() > 0 { // else nothing would be written, so nothing need wake
			s.Within(panesDelay)
		}
	case event.Draft && s.chat.Project.app.Unattended: // a script's failed message is no draft of the user's
	case event.Draft:
		s.draftChanged.Store(true)
		fallthrough
	default:
		s.Within(textDelay)
	}
}

func (s *storage) setProposals(value json.RawMessage) {
	s.pending.Set(proposalsKey, value)
	s.Within(recordDelay)
}

func (s *storage) putRecord(key string, value json.RawMessage) {
	s.pending.Put(recordPrefix+key, value)
	s.Within(recordDelay)
}

// collect reads the draft and the panes, which are too costly to hand over at each change.
func (s *storage) collect() {
	s.collecting.Lock()
	defer s.collecting.Unlock()
	c := s.chat
	if s.draftChanged.Swap(false) {
		var draft composer.Saved
		c.withComposer(func() { draft = c.Composer.Save() })
		s.putDraft(draft)
	}
	// Panes alone do not make a conversation, which would hide the last real one from -c.
	if s.panesChanged.Swap(false) && c.Session.Len() > 0 {
		for key, value := range c.Panes.Save() {
			s.pending.Set(key, value)
		}
		s.pending.Set(rulesKey, c.Policy.Save())
		s.pending.Set(modelKey, c.Models.Current().Record())
	}
}

// putDraft writes each attachment once, when it joins the draft or the queue.
func (s *storage) putDraft(draft composer.Saved) {
	for id, file := range draft.Files {
		if _, stored := s.files[id]; !stored {
			data, _ := json.Marshal(file) // strings and bytes always encode
			s.pending.Put(filePrefix+id, data)
		}
	}
	s.pending.Set(draftKey, draft.State)
	for id := range s.files {
		if _, wanted := draft.Files[id]; !wanted {
			s.pending.Put(filePrefix+id, nil)
		}
	}
	s.files = draft.Files
}

// write saves the transcript first, so that a kill between the two leaves a
// sent message in the draft as well, and never in neither.
func (s *storage) write() error {
	return s.pending.Write(func(state map[string]json.RawMessage) error {
		if err := s.chat.Session.Flush(); err != nil {
			return err
		}
		return s.chat.stored.Put(state)
	})
}

// writeAll collects, and writes with Flush or Close.
func (s *storage) writeAll(write func() error) error {
	s.panesChanged.Store(true)
	s.collect()
	if err := write(); err != nil {
		return fmt.Errorf("the end of the conversation is not saved: %w", err)
	}
	return nil
}

func (s *storage) close() error { return s.writeAll(s.Close) }

// Save writes all of the chat now. The caller must not hold the ComposerLock.
func (c *Chat) Save() error { return c.storage.writeAll(c.storage.Flush) }

// SaveError is set while the store refuses writes. They are tried again.
func (c *Chat) SaveError() error { return cmp.Or(c.Session.Status().SaveError, c.storage.Err()) }

// draftOf leaves out a file that does not decode, which the composer then reports.
func draftOf(state map[string]json.RawMessage) composer.Saved {
	saved := composer.Saved{State: state[draftKey], Files: map[string]session.Attachment{}}
	for id, data := range under(filePrefix, state) {
		var file session.Attachment
		if json.Unmarshal(data, &file) == nil {
			saved.Files[id] = file
		}
	}
	return saved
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
