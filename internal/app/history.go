package app

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

const maxHits = 100

// A Listing is a conversation, or a message of one that a search found.
type Listing struct {
	ID, Title string
	Updated   time.Time
	Messages  int
	Current   bool
	Fork      bool
	Elsewhere string // its folder, if that is not this one

	Snippet string
	Hit     int // the index of the message that Snippet is from
}

// saveBeforeReading saves, unless the store is known to refuse. A failure is on the
// status line, and is no reason not to read.
func (c *Chat) saveBeforeReading() {
	if c.SaveError() == nil {
		_ = c.Save()
	}
}

// Find lists this folder's conversations, or with a query searches all.
func (c *Chat) Find(query string) ([]Listing, error) {
	c.saveBeforeReading()
	listing := func(id, title, dir string) Listing {
		l := Listing{ID: id, Title: export.Title(store.Summary{Title: title}), Current: id == c.ID()}
		if dir != c.Workspace.Dir {
			l.Elsewhere = dir
		}
		return l
	}
	var found []Listing
	if query == "" {
		summaries, err := c.Project.app.DB.List(c.Workspace.Dir)
		for _, s := range summaries {
			if s.Aside {
				continue // a workflow may have dozens, which its pane and a search reach
			}
			l := listing(s.ID, s.Title, s.Dir)
			l.Updated, l.Messages, l.Fork = s.Updated, s.Messages, s.Parent != ""
			found = append(found, l)
		}
		return found, err
	}
	hits, err := c.Project.app.DB.Search("", query, maxHits)
	for _, hit := range hits {
		l := listing(hit.ID, hit.Title, hit.Dir)
		l.Snippet, l.Hit = hit.Snippet, max(hit.Index, 0)
		found = append(found, l)
	}
	return found, err
}

// Rename gives a stored conversation a title.
func (c *Chat) Rename(id, title string) error { return c.Project.app.DB.Rename(id, title) }

// Delete deletes another conversation.
func (c *Chat) Delete(id string) error {
	if id == c.ID() {
		return errors.New("this conversation is open; leave it with /new, then delete it")
	}
	return c.Project.app.DB.Delete(id)
}

// Export writes Markdown, or JSON if the name says so. It replaces no file.
func (c *Chat) Export(name string) (string, error) {
	// From memory: it is needed most while the store refuses writes.
	messages := c.messages()
	c.saveBeforeReading() // for its title
	summary, err := c.Project.app.DB.Find(c.ID())
	if err != nil {
		summary = store.Summary{ID: c.ID(), Dir: c.Workspace.Dir, Created: time.Now(), Updated: time.Now()}
	}
	name = strings.Trim(name, `"'`)
	if name == "" {
		name = "copane-" + summary.ID + ".md"
	}
	path, err := c.Workspace.Resolve(name)
	data := []byte(export.Markdown(summary, messages))
	if err == nil && strings.EqualFold(filepath.Ext(name), ".json") {
		data, err = export.JSON(summary, messages)
	}
	if err != nil {
		return "", err
	}
	if err := textfile.Create(path.Abs, data); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; name another file: /export NAME.md", path.Name)
	} else if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path.Name, workspace.Cause(err))
	}
	return path.Name, nil
}

func (c *Chat) messages() []session.Message {
	messages := make([]session.Message, c.Session.Len())
	for i := range messages {
		messages[i] = c.Session.At(i)
	}
	return messages
}
