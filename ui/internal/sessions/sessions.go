// Package sessions is the list of stored conversations: open, search, rename, delete.
package sessions

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
)

type list struct {
	host   dialog.Host
	chat   *app.Chat
	open   func(app.Listing)
	picker *dialog.Picker
	shown  []app.Listing
	query  string
	asked  int // counts searches, so that a slow one cannot replace a newer

	searching bool
	waiting   func() // a command for the search's result
}

// Show opens the list. open is called with the user's pick.
func Show(host dialog.Host, chat *app.Chat, query string, open func(app.Listing)) {
	l := &list{host: host, chat: chat, open: open, picker: dialog.NewPicker("Conversations · type to search what was said", nil)}
	l.picker.Verb, l.picker.Extra, l.picker.Search = "open", l.commands(), l.find
	l.picker.Widen()
	host.Open(l.picker)
	l.picker.Paste(query)
}

// Commands lists the list's own keys, for help and for rebinding.
func Commands() []pane.Command { return new(list).commands() }

func (l *list) commands() []pane.Command {
	chosen := func() bool { return len(l.shown) > 0 || l.searching }
	return []pane.Command{
		{ID: "sessions.rename", Title: "Rename the conversation", Keys: []string{"ctrl+r"}, Hint: "rename", Enabled: chosen, Run: l.afterSearch(l.rename)},
		{ID: "sessions.delete", Title: "Delete the conversation", Keys: []string{"ctrl+x"}, Hint: "delete", Enabled: chosen, Run: l.afterSearch(l.delete)},
	}
}

// afterSearch makes a key that is pressed during a search act on what that finds.
func (l *list) afterSearch(run func()) func() {
	return func() {
		if l.searching {
			l.waiting = run
		} else {
			run()
		}
	}
}

func (l *list) find(query string) {
	l.asked++
	asked := l.asked
	l.query, l.searching, l.waiting = query, true, nil
	l.picker.Load("Looking")
	l.host.Go(func() func() {
		found, err := l.chat.Find(query)
		return func() {
			if asked != l.asked {
				return
			}
			l.searching = false
			l.show(found)
			l.picker.Fail(err)
			if l.waiting != nil && len(found) > 0 && !l.picker.Closed() {
				l.waiting()
			}
		}
	})
}

func (l *list) show(found []app.Listing) {
	var items []dialog.Item
	for _, c := range found {
		item := dialog.Item{Text: c.Title, Held: c.Current && l.query == "", Pick: func() { l.open(c) }}
		if c.Snippet != "" {
			item.Text, item.Detail, item.Key = termtext.Truncate(termtext.Line(c.Title), 24), c.Snippet, termtext.TruncateLeft(termtext.Line(c.Elsewhere), 16)
		} else {
			item.Detail, item.Key = c.Elsewhere, fmt.Sprintf("%d messages · %s", c.Messages, humanize.Time(c.Updated))
			if c.Fork { // it has the title of its original
				item.Detail = "fork"
			}
		}
		items = append(items, item)
	}
	l.shown, l.picker.Empty = found, "Nothing that was said has those words."
	if l.query == "" {
		l.picker.Empty = "This folder has no conversations yet."
	}
	l.picker.SetItems(items)
}

func (l *list) rename() {
	c := l.shown[l.picker.Cursor()]
	l.host.Ask("Rename the conversation", c.Title, func(title string) {
		l.change(func() error { return l.chat.Rename(c.ID, title) })
	})
}

func (l *list) delete() {
	c := l.shown[l.picker.Cursor()]
	l.host.Confirm("Delete the conversation", "delete", func(width int) []string {
		return termtext.Wrap(termtext.Line(c.Title)+"\n\nIts messages, attachments and undo records are removed for good. Your files stay as they are.", width)
	}, func() { l.change(func() error { return l.chat.Delete(c.ID) }) })
}

func (l *list) change(work func() error) {
	l.picker.Load("Saving")
	l.host.Go(func() func() {
		if err := work(); err != nil {
			return func() { l.picker.Fail(err) }
		}
		return func() { l.find(l.query) }
	})
}
