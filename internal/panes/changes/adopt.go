package changes

import (
	"bytes"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// An Expected is a write that an outside agent is allowed to make by itself.
type Expected struct {
	changes *Changes
	call    *surfaces.Call
	path    workspace.Path
	text    string
	was     *entry
	made    string
	since   int // the newest record at the time

	// The pane's lock guards these.
	over, adopted bool
}

// Expect records a file's content before an agent writes text, which has LF line endings, to it.
func (c *Changes) Expect(turnID string, path workspace.Path, text string) *Expected {
	c.mu.Lock()
	defer c.mu.Unlock()
	was, err := readFile(path.Abs)
	return &Expected{
		changes: c, call: &surfaces.Call{TurnID: turnID}, path: path, text: text,
		was: was, made: c.madeFor(path), since: c.seq, over: err != nil,
	}
}

// Adopt records the write as the agent's once the file holds just that text,
// and reports whether it has. Any other text could be the user's work.
func (e *Expected) Adopt() bool {
	c := e.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	if seqs := c.currentHistory(e.path.Name).seqs; len(seqs) > 0 && seqs[len(seqs)-1] > e.since {
		e.over = true // the pane has recorded this write, or a later one
	}
	if e.over || c.sameEntry(e.path.Abs) != nil {
		return e.adopted
	}
	now, _ := readFile(e.path.Abs) // what cannot be read is not adopted
	if now == nil || now.equal(e.was) || decode(now.Data).text() != e.text {
		return false
	}
	r, whole := &record{Kind: kindCreate, Path: e.path.Name, Made: e.made}, false
	if e.was != nil {
		kept, _ := decode(e.was.Data).withText(e.text).encode()
		r.Kind, r.Made, whole = kindEdit, "", !bytes.Equal(kept, now.Data)
	}
	h := c.describeWrite(e.call, r, e.was, now.Data, whole)
	c.number(h, r)
	c.store(r)
	c.addRecord(h, r)
	c.show(e.call, h)
	e.over, e.adopted = true, true
	return true
}
