package composer

import (
	"encoding/json"
	"fmt"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const (
	saveVersion = 1
	// savedAside is how many drafts that gave way to a recalled message are kept.
	savedAside = 10
)

type savedState struct {
	Version int            `json:"version"`
	Draft   savedContent   `json:"draft,omitzero"`
	Queue   []savedContent `json:"queue,omitempty"`
	Aside   []savedContent `json:"aside,omitempty"`
}

type savedContent struct {
	Text        string                `json:"text,omitempty"`
	Caret       int                   `json:"caret,omitempty"`
	Marks       []buffer.Mark         `json:"marks,omitempty"`
	Staged      []reference.Reference `json:"staged,omitempty"`
	Attachments []session.Attachment  `json:"attachments,omitempty"`
	// Before is set on the entry being edited.
	Before *savedContent `json:"before,omitempty"`
}

func (t content) saved() savedContent {
	return savedContent{
		Text: t.doc.Text(), Caret: t.doc.Caret(), Marks: t.doc.Marks(),
		Staged: t.snapshots(), Attachments: t.attachments,
	}
}

// Save returns everything that was written and not sent, for Load, or nil if there is nothing.
func (c *Composer) Save() json.RawMessage {
	state := savedState{Version: saveVersion, Draft: c.draft.saved()}
	for _, e := range c.queue.entries {
		if e.steering != nil && e.steering.Delivered() {
			continue
		}
		saved := e.saved()
		if e == c.queue.editing {
			saved.Before = new(e.before.saved())
		}
		state.Queue = append(state.Queue, saved)
	}
	for _, item := range c.history.items {
		if item.aside {
			state.Aside = append(state.Aside, item.saved())
		}
	}
	if !c.history.unsent.blank() {
		state.Aside = append(state.Aside, c.history.unsent.saved())
	}
	state.Aside = state.Aside[max(len(state.Aside)-savedAside, 0):]
	if state.Draft.Text == "" && len(state.Draft.Attachments)+len(state.Queue)+len(state.Aside) == 0 {
		return nil
	}
	data, _ := json.Marshal(state) // strings and numbers always encode
	return data
}

// Load replaces all that the composer holds with what Save returned, or with
// nothing if data is empty, and reads history from the session anew. The queue
// comes back paused. After an error nothing has changed.
func (c *Composer) Load(data json.RawMessage) error {
	state := savedState{Version: saveVersion}
	var err error
	if len(data) > 0 {
		err = json.Unmarshal(data, &state)
	}
	if state.Version > saveVersion {
		return fmt.Errorf("the saved draft has format %d, from a newer copane; upgrade to read it", state.Version)
	}
	if err != nil {
		return fmt.Errorf("the saved draft is damaged: %w", err)
	}
	c.reset()
	c.draft.content = c.restore(state.Draft)
	for _, saved := range state.Queue {
		e := &entry{editor: editor{content: c.restore(saved)}}
		if saved.Before != nil && c.queue.editing == nil {
			e.held, e.before, c.queue.editing = true, c.restore(*saved.Before), e
		}
		if e.held || !e.blank() {
			c.queue.entries = append(c.queue.entries, e)
		}
	}
	c.queue.pause()
	for _, saved := range state.Aside {
		c.history.add(past{content: c.restore(saved), aside: true})
	}
	return nil
}

func (c *Composer) restore(saved savedContent) content {
	staged := map[string]*snapshot{}
	for _, ref := range saved.Staged {
		s := &snapshot{Reference: ref}
		if staged[ref.Key()] = s; !wasRead(ref) {
			c.read(s)
		}
	}
	return content{buffer.Restore(saved.Text, saved.Caret, saved.Marks), saved.Attachments, staged}
}
