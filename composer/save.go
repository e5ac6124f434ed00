package composer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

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
	// Messages is how long the transcript was.
	Messages int `json:"messages,omitempty"`
}

// dropSent takes out what went between this save and a kill, so that it
// does not go twice. The match is by text and could err, so history keeps it.
func (state *savedState) dropSent(s *session.Session) {
	for i := state.Messages; i < s.Len(); i++ {
		m := s.At(i)
		went := func(saved savedContent) bool {
			text := strings.TrimSpace(saved.Text)
			if at := strings.IndexByte(text, '@'); at >= 0 {
				text = text[:at+1] // a typed path went as a token
			}
			return m.Role == session.User && !m.Local && !m.Summary && text != "" && strings.HasPrefix(m.Text, text) && len(m.Attachments) >= len(saved.Attachments)
		}
		if at := slices.IndexFunc(state.Queue, went); at >= 0 {
			state.Aside = append(state.Aside, state.Queue[at])
			state.Queue = slices.Delete(state.Queue, at, at+1)
		} else if went(state.Draft) {
			state.Aside, state.Draft = append(state.Aside, state.Draft), savedContent{}
		}
	}
}

type savedContent struct {
	Text        string                `json:"text,omitempty"`
	Caret       int                   `json:"caret,omitempty"`
	Marks       []buffer.Mark         `json:"marks,omitempty"`
	Staged      []reference.Reference `json:"staged,omitempty"`
	Attachments []string              `json:"attachments,omitempty"` // by id
	Spoken      bool                  `json:"spoken,omitempty"`
	// Before is set on the entry being edited.
	Before *savedContent `json:"before,omitempty"`
}

// Saved is everything that was written and not sent.
type Saved struct {
	// State is nil when there is nothing.
	State json.RawMessage
	// Files holds the attachments that State names, by id. They are apart from
	// it because they are large, and do not change as the user types.
	Files map[string]session.Attachment
}

func (t content) saved(files map[string]session.Attachment) savedContent {
	saved := savedContent{Text: t.doc.Text(), Caret: t.doc.Caret(), Marks: t.doc.Marks(), Staged: t.snapshots(), Spoken: t.spoken}
	for _, file := range t.attachments {
		files[file.ID], saved.Attachments = file, append(saved.Attachments, file.ID)
	}
	return saved
}

// Save returns what Load needs to bring the composer back.
func (c *Composer) Save() Saved {
	files := map[string]session.Attachment{}
	state := savedState{Version: saveVersion, Draft: c.draft.saved(files), Messages: c.options.Session.Len()}
	for _, e := range c.queue.entries {
		if e.steering != nil && e.steering.Delivered() {
			continue
		}
		saved := e.saved(files)
		if e == c.queue.editing {
			saved.Before = new(e.before.saved(files))
		}
		state.Queue = append(state.Queue, saved)
	}
	for _, item := range c.history.items {
		if item.aside {
			state.Aside = append(state.Aside, item.saved(files))
		}
	}
	if !c.history.unsent.blank() {
		state.Aside = append(state.Aside, c.history.unsent.saved(files))
	}
	state.Aside = state.Aside[max(len(state.Aside)-savedAside, 0):]
	if state.Draft.Text == "" && len(state.Draft.Attachments)+len(state.Queue)+len(state.Aside) == 0 {
		return Saved{}
	}
	data, _ := json.Marshal(state) // strings and numbers always encode
	return Saved{data, files}
}

// Load gives an empty composer what Save returned, which may be empty too. The
// queue comes back paused. After an error nothing has changed.
func (c *Composer) Load(from Saved) error {
	data, files := from.State, from.Files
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
	state.dropSent(c.options.Session)
	c.draft.content = c.restore(state.Draft, files)
	for _, saved := range state.Queue {
		e := &entry{editor: editor{content: c.restore(saved, files)}}
		if saved.Before != nil && c.queue.editing == nil {
			e.held, e.before, c.queue.editing = true, c.restore(*saved.Before, files), e
		}
		if e.held || !e.blank() {
			c.queue.entries = append(c.queue.entries, e)
		}
	}
	c.queue.pause()
	for _, saved := range state.Aside {
		c.history.add(past{content: c.restore(saved, files), aside: true})
	}
	return nil
}

func (c *Composer) restore(saved savedContent, files map[string]session.Attachment) content {
	staged := map[string]*snapshot{}
	for _, ref := range saved.Staged {
		s := &snapshot{Reference: ref}
		if staged[ref.Key()] = s; ref.Value == nil {
			c.read(s)
		}
	}
	var attachments []session.Attachment
	for _, id := range saved.Attachments {
		if file, ok := files[id]; ok {
			attachments = append(attachments, file)
		} else {
			c.notice = "An attachment of the saved draft was damaged; attach it again."
		}
	}
	return content{buffer.Restore(saved.Text, saved.Caret, saved.Marks), attachments, staged, saved.Spoken}
}
