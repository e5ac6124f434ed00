// Package changes is how the agent changes files, and how the user takes that back.
//
// Each file has a history: a chain of records, and a weave (as in SCCS) that says who added and who removed each line.
// Whatever differs between the weave and the disk is the user's work. So the pane can show the agent's part alone, and
// an undo can remove that part alone, or say where the two conflict.
package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/copane/copane/internal/panes/seen"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// Options connects the pane to the conversation. Any function may be nil.
// Notice, OnRecord and Flush are called one at a time under the pane's lock, so
// they must not run its actions, Load, Refresh or an undo.
type Options struct {
	// Notice tells the model of something that the user did, such as an undo.
	Notice func(text string)
	// OnRecord receives each record to keep for Load. A nil value deletes it.
	OnRecord func(key string, value json.RawMessage)
	// Flush returns once all that OnRecord has received is stored. It is called before each change on disk.
	Flush func() error
	// Journal is a private folder, from which [Recover] learns what a kill left half done.
	Journal string
	// Seen returns what the model behind a call has seen of the files, or nil for any other caller.
	Seen func(ctx context.Context) *seen.Files
}

// Changes is the state of the Changes pane.
type Changes struct {
	ws      *workspace.Workspace
	options Options
	listing atomic.Pointer[Listing]

	mu        sync.Mutex // held from reading a file until its change is recorded
	closed    bool
	histories []*history
	seq       int
	turns     map[string]Turn
	follow    Spot
	// revised holds, by their params, the files that revisions were made from.
	revised map[string]*baseFile
}

// A Turn identifies the changes of one reply. Zero is none.
type Turn int

// A Listing is the pane's content at one moment. Nothing alters it.
type Listing struct {
	Files []*File // by name
	// Follow is the newest change that was made while the pane was not in use.
	Follow Spot
	// LastTurn is the agent's newest turn that has something left to undo.
	LastTurn Turn
}

// A Spot is where a change landed. Seq tells two changes to one place apart.
type Spot struct{ Seq, File, Hunk int }

// New returns a pane with no changes.
func New(ws *workspace.Workspace, options Options) *Changes {
	if options.Notice == nil {
		options.Notice = func(string) {}
	}
	if options.OnRecord == nil {
		options.OnRecord = func(string, json.RawMessage) {}
	}
	if options.Flush == nil {
		options.Flush = func() error { return nil }
	}
	if options.Seen == nil {
		options.Seen = func(context.Context) *seen.Files { return nil }
	}
	c := &Changes{ws: ws, options: options, turns: map[string]Turn{}, revised: map[string]*baseFile{}}
	c.listing.Store(&Listing{})
	return c
}

// Close waits for the change under way, and refuses later ones, as their records could not be stored.
func (c *Changes) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
}

// Listing returns what the pane shows. It never waits.
func (c *Changes) Listing() *Listing { return c.listing.Load() }

// Refresh reads the listed files that have changed on disk, so that line
// numbers and warnings of a clash are current.
func (c *Changes) Refresh() {
	c.mu.Lock()
	defer c.mu.Unlock()
	stale := false
	for _, h := range c.histories {
		if h.deletion() == nil && h.hasLines() && !unchangedSince(c.path(h.name).Abs, h.seen) {
			now, err := c.read(h) // what cannot be read is shown as the agent left it
			c.describe(h, now)
			if h.file != nil && now == nil && err == nil {
				h.file.Note = "It has since been moved or deleted by something else."
			}
			stale = true
		}
	}
	if stale {
		c.publish()
	}
}

func (c *Changes) publish() {
	listing := &Listing{Follow: c.follow}
	newest := 0
	for _, h := range c.histories {
		if h.file != nil {
			listing.Files = append(listing.Files, h.file)
		}
		for _, r := range h.changes {
			if !r.ByUser && r.Seq > newest {
				newest, listing.LastTurn = r.Seq, r.Turn
			}
		}
	}
	slices.SortFunc(listing.Files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(a.Path.Name, b.Path.Name), cmp.Compare(a.ID, b.ID))
	})
	c.listing.Store(listing)
	c.ws.Changed()
}

// path is the reverse of Path.Name.
func (c *Changes) path(name string) workspace.Path {
	if filepath.IsAbs(name) {
		return c.ws.At(name)
	}
	return c.ws.At(filepath.Join(c.ws.Dir, filepath.FromSlash(name)))
}

// currentHistory returns the history of the file that is now at name, or a new one.
func (c *Changes) currentHistory(name string) *history {
	for _, h := range c.histories {
		if h.name == name && h.deletion() == nil {
			return h
		}
	}
	return &history{name: name}
}

// newTurn returns the turn that a call belongs to. Turn ids may repeat after a
// restart, so a turn goes by the number of its first record instead.
func (c *Changes) newTurn(call *surfaces.Call) Turn {
	turn := Turn(c.seq + 1)
	if call.ByUser || call.TurnID == "" {
		return turn
	}
	if _, known := c.turns[call.TurnID]; !known {
		c.turns[call.TurnID] = turn
	}
	return c.turns[call.TurnID]
}

func (c *Changes) forget(h *history) {
	c.histories = slices.DeleteFunc(c.histories, func(other *history) bool { return other == h })
	for _, seq := range h.seqs {
		c.options.OnRecord(recordKey(seq), nil)
	}
}

// show publishes a change that a call has made to h.
func (c *Changes) show(call *surfaces.Call, h *history) {
	if !call.ByUser {
		c.ws.Touch(c.path(h.name), workspace.Written)
		if h.file != nil && !c.ws.InUse(workspace.Changes) {
			c.follow = Spot{Seq: c.seq, File: h.file.ID, Hunk: h.file.newestHunk()}
		}
	}
	c.publish()
	if !call.ByUser {
		c.ws.Reveal(workspace.Changes)
	}
}
