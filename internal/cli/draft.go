package cli

import (
	"encoding/json"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/session"
)

func (c *conversation) Draft() composer.Saved { return c.draft }

// KeepDraft writes each attachment once, when it joins the draft or the queue.
func (c *conversation) KeepDraft(saved composer.Saved) {
	for id, file := range saved.Files {
		if _, kept := c.draft.Files[id]; !kept {
			data, _ := json.Marshal(file) // strings and bytes always encode
			c.state.Write(filePrefix+id, data)
		}
	}
	c.state.Set(draftKey, saved.State)
	for id := range c.draft.Files {
		if _, wanted := saved.Files[id]; !wanted {
			c.state.Write(filePrefix+id, nil)
		}
	}
	c.draft = saved
}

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
