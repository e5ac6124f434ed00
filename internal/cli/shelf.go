package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

const mostHits = 100

// catchUp saves, unless the store is known to refuse. A failure is on the
// status line, and is no reason not to read.
func (c *conversation) catchUp() {
	if c.SaveError() == nil {
		_ = c.flush()
	}
}

func (c *conversation) Find(query string) ([]backend.Listing, error) {
	c.catchUp()
	listing := func(id, title, dir string) backend.Listing {
		l := backend.Listing{ID: id, Title: export.Title(store.Summary{Title: title}), Current: id == c.id()}
		if dir != c.desk.Workspace.Dir {
			l.Elsewhere = dir
		}
		return l
	}
	var found []backend.Listing
	if query == "" {
		summaries, err := c.db.List(c.desk.Workspace.Dir)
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
	hits, err := c.db.Search(query, mostHits)
	for _, hit := range hits {
		l := listing(hit.ID, hit.Title, hit.Dir)
		l.Snippet, l.Hit = hit.Snippet, max(hit.Index, 0)
		found = append(found, l)
	}
	return found, err
}

func (c *conversation) Rename(id, title string) error { return c.db.Rename(id, title) }

func (c *conversation) Delete(id string) error {
	if id == c.id() {
		return errors.New("this conversation is open; leave it with /new, then delete it")
	}
	return c.db.Delete(id)
}

// Export writes Markdown, or JSON if the name says so. It replaces no file.
func (c *conversation) Export(name string) (string, error) {
	// From memory: it is needed most while the store refuses writes.
	messages := make([]session.Message, c.desk.Session.Len())
	for i := range messages {
		messages[i] = c.desk.Session.At(i)
	}
	c.catchUp() // for its title
	summary, err := c.db.Find(c.id())
	if err != nil {
		summary = store.Summary{ID: c.id(), Dir: c.desk.Workspace.Dir, Created: time.Now(), Updated: time.Now()}
	}
	if name = strings.Trim(name, `"'`); name == "" {
		name = "copane-" + summary.ID + ".md"
	}
	path, err := c.desk.Workspace.Resolve(name)
	data := []byte(export.Markdown(summary, messages))
	if err == nil && strings.EqualFold(filepath.Ext(name), ".json") {
		data, err = export.JSON(summary, messages)
	}
	if err != nil {
		return "", err
	}
	if err := writeNew(path.Abs, data); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists; name another file: /export NAME.md", path.Name)
	} else if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", path.Name, workspace.Cause(err))
	}
	return path.Name, nil
}
